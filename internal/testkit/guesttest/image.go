// Package guesttest runs tests on real systemd and cloud-init.
package guesttest

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/container"
)

// EachImage runs test as a subtest on each Debian, named debian12 and debian13.
func EachImage(t *testing.T, test func(t *testing.T, image container.Image)) {
	t.Helper()
	EachOf(t, container.ImageNames(), test)
}

// EachOf runs test as a subtest on each named image. The quick tier takes only the first.
func EachOf(t *testing.T, names []string, test func(t *testing.T, image container.Image)) {
	t.Helper()
	Require(t)
	for i, name := range names {
		t.Run(strings.ReplaceAll(name, ":", ""), func(t *testing.T) {
			if i > 0 {
				Slow(t)
			}
			test(t, Image(t, name))
		})
	}
}

// Image returns one image, building it if it is not cached.
func Image(tb testing.TB, name string) container.Image {
	tb.Helper()
	Require(tb)
	image, err := container.LoadImage(tb.Context(), name, io.Discard)
	if err != nil {
		tb.Fatal(err)
	}
	return image
}

// Command returns a command that runs a program in a throwaway view of the
// image, with no network. Pass data through its standard input and output.
func Command(tb testing.TB, image container.Image, name string, args ...string) *exec.Cmd {
	tb.Helper()
	return image.Command(tb.Context(), name, args...)
}

// Require leaves a test to the full tier unless it has called Quick, and calls Skip
// unless real boots can run.
func Require(tb testing.TB) {
	tb.Helper()
	if !isQuick(tb.Name()) {
		Slow(tb)
	}
	if err := container.Available(); err != nil {
		Skip(tb, err.Error())
	}
}

// Skip skips a test that this machine cannot run; `make test` ends by listing it
// with the reason. Under CI=true, where everything must run, it fails the test.
func Skip(tb testing.TB, reason string) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatalf("cannot skip under CI=true: %s", reason)
	}
	tb.Skip(reason)
}
