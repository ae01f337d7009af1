package eks_test

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
	"github.com/liftoff/liftoff/internal/testkit/oracle"
	"github.com/liftoff/liftoff/mime"
)

//go:embed testdata/run.py
var runScript string

// awkwardParts show how they were started, and end in text that never runs.
func awkwardParts() (parts []mime.Part) {
	random := rand.New(rand.NewPCG(6, 1))
	pieces := []string{"한글", "é", "🚀", "\n--//\n", "\n--//--\n", "\n--BOUNDARY\n", "\r\n", "\r", "\x1b[0m", "\x7f", "'", `"`, `\`, `\101`, `\c`,
		"%", "%s", "$(date)", "`", "=\n", "=41", " \n", "\t", "7", "\nFrom x\n", "\x00", strings.Repeat("가", 70), strings.Repeat("long", 300)}
	const report = "\necho \"$0 $INSTANCE_ID $- $(umask) $(cat)\"; ls /proc/self/fd; exit %d\n"
	for i := range 36 {
		var text strings.Builder
		for range random.IntN(9) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		body := fmt.Sprintf("#!/bin/sh"+report+"%s", i, &text)
		switch i % 5 {
		case 1:
			body = fmt.Sprintf("#!/bin/bash -ex\necho 안녕 \"$0\"; (exit %d); echo not reached\n", i)
		case 2:
			body = fmt.Sprintf("#!/usr/bin/env python3\nimport sys\nprint('안녕', __file__, input())\nsys.exit(%d)\n", i)
		}
		mediaType := []string{mime.TypeScript, mime.TypeScript, mime.TypeBoothook, mime.TypeScriptPerBoot}[i%4]
		parts = append(parts, mime.Part{Type: mediaType, Name: fmt.Sprintf("%02d-x", i), Body: []byte(body)})
	}
	return parts
}

// inRunOrder has the stored files.
func inRunOrder(r oracle.Consumed) (files [][]byte) {
	for _, name := range r.BoothookOrder {
		files = append(files, r.Boothooks[name])
	}
	for _, folder := range []map[string][]byte{r.PerBoot, r.Scripts} {
		for _, name := range slices.Sorted(maps.Keys(folder)) {
			files = append(files, folder[name])
		}
	}
	return files
}

func TestRealCloudInitDoesTheSameAfterARewrite(t *testing.T) {
	parts := append(awkwardParts(),
		part(mime.TypeCloudConfig, "#cloud-config\n--//: 1\nruncmd: [echo 한]\n"),
		merging(mime.TypeJinja, jinja+"#cloud-config\n---\nruncmd:\n- echo {{ v1.instance_id }}\n"),
		merging(mime.TypeCloudConfig, "runcmd: [last]\n"))
	ordinary := must(mime.Write(parts))
	inputs := append([][]byte{ordinary, oracle.Karpenter(t, ordinary)}, andRewritten(t, shaped(t, parts...))...)
	guesttest.EachImage(t, func(t *testing.T, image container.Image) {
		results := oracle.CloudInit(t, image, inputs...)
		want, spoilt, before := results[0], results[1], inRunOrder(results[2])
		if len(inRunOrder(want)) != len(awkwardParts()) || !strings.Contains(want.Config, "- echo i-1\n- last") {
			t.Fatalf("the ordinary archive gives %d files and\n%s", len(inRunOrder(want)), want.Config)
		}
		if spoilt.Config == want.Config || slices.EqualFunc(inRunOrder(spoilt), inRunOrder(want), bytes.Equal) {
			t.Error("the rewrite does no harm to an ordinary archive")
		}
		for i, got := range results[2:] {
			got.Warnings = slices.DeleteFunc(got.Warnings, func(w string) bool { return strings.Contains(w, mime.TypeNodeConfig) })
			if got.Config != want.Config || len(got.Warnings) > 0 || !slices.EqualFunc(inRunOrder(got), before, bytes.Equal) {
				t.Errorf("input %d stores other files, or warns %q, or has the config\n%s", i, got.Warnings, got.Config)
			}
			if last := slices.Max(slices.Collect(maps.Keys(got.Scripts))); last >= "runcmd" {
				t.Errorf("%s runs after runcmd", last)
			}
		}
		wantSameRuns(t, image, inRunOrder(want), before)
	})
}

func wantSameRuns(t *testing.T, image container.Image, scripts, stored [][]byte) {
	t.Helper()
	cmd := guesttest.Command(t, image, "python3", "-c", runScript)
	cmd.Stdin = bytes.NewReader(must(json.Marshal([][][]byte{scripts, stored})))
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
