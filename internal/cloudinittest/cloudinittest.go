// Package cloudinittest asks real cloud-init what it makes of user data, without a boot.
package cloudinittest

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse"
	"github.com/liftoff/liftoff/internal/rehearse/rehearsetest"
)

//go:embed consume.py
var consumeScript string

// Result is what cloud-init's own parser and part handlers leave behind.
type Result struct {
	// Scripts and Boothooks are the stored files, by name.
	Scripts   map[string][]byte `json:"scripts"`
	Boothooks map[string][]byte `json:"boothooks"`
	PerBoot   map[string][]byte `json:"per_boot"`
	// BoothookOrder names the boothooks as they would run.
	BoothookOrder []string `json:"boothook_order"`
	// Config is the merged cloud-config in one spelling for each meaning, or "".
	Config   string   `json:"config"`
	Warnings []string `json:"warnings"`
}

// Consume gives each input to the image's cloud-init. It runs none of the parts.
func Consume(tb testing.TB, image rehearse.Image, inputs ...[]byte) []Result {
	tb.Helper()
	request, err := json.Marshal(inputs)
	if err != nil {
		tb.Fatal(err)
	}
	var stderr strings.Builder
	cmd := rehearsetest.Command(tb, image, "python3", "-c", consumeScript)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(request), &stderr
	response, err := cmd.Output()
	if err != nil {
		tb.Fatalf("cloud-init: %v\n%s", err, stderr.String())
	}
	var results []Result
	if err := json.Unmarshal(response, &results); err != nil || len(results) != len(inputs) {
		tb.Fatalf("got %d results for %d inputs: %v", len(results), len(inputs), err)
	}
	return results
}
