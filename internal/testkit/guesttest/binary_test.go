package guesttest

import (
	"debug/buildinfo"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

func TestBinaryIsAStaticLiftoff(t *testing.T) {
	info, err := buildinfo.ReadFile(Binary(t))
	if err != nil {
		t.Fatal(err)
	}
	if !strings.HasSuffix(info.Path, "/cmd/liftoff") || !slices.Contains(info.Settings, debug.BuildSetting{Key: "CGO_ENABLED", Value: "0"}) {
		t.Errorf("built %s with %v", info.Path, info.Settings)
	}
}
