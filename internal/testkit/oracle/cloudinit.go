// Package oracle tells what the consumers of user data make of it, without a boot. It asks
// the real cloud-init and nodeadm, and has a model of Karpenter and EKS.
package oracle

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

//go:embed consume.py
var consumeScript string

// Consumed is what cloud-init's own parser and part handlers leave behind.
type Consumed struct {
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

// CloudInit gives each input to the image's cloud-init. It runs none of the parts.
func CloudInit(tb testing.TB, image container.Image, inputs ...[]byte) []Consumed {
	tb.Helper()
	request, err := json.Marshal(inputs)
	if err != nil {
		tb.Fatal(err)
	}
	var stderr strings.Builder
	cmd := guesttest.Command(tb, image, "python3", "-c", consumeScript)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(request), &stderr
	response, err := cmd.Output()
	if err != nil {
		tb.Fatalf("cloud-init: %v\n%s", err, stderr.String())
	}
	var results []Consumed
	if err := json.Unmarshal(response, &results); err != nil || len(results) != len(inputs) {
		tb.Fatalf("got %d results for %d inputs: %v", len(results), len(inputs), err)
	}
	return results
}
