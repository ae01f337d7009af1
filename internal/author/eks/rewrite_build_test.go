package eks_test

import (
	"bytes"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/internal/author/inspect"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/mime"
)

func TestBuildingAgainStartsFromTheAuthorsScript(t *testing.T) {
	script := []byte("#!/bin/sh\nset -e\necho 설치\n")
	build := func(options compose.Options, files ...compose.File) []byte {
		userData, findings := compose.Files(files, options)
		if userData == nil {
			t.Fatal(findings)
		}
		return userData
	}
	karpenter := compose.Options{Target: "karpenter", Stack: "web", Resource: "Group"}
	built := compose.File{Name: "built", Data: build(karpenter,
		compose.File{Name: "z.sh", Data: script}, compose.File{Name: "a.sh", Data: []byte("#!/bin/sh\ndate\n")})}
	if again := build(karpenter, built); !bytes.Equal(again, built.Data) {
		t.Errorf("built again:\n%s\nwant\n%s", again, built.Data)
	}

	forEC2 := build(compose.Options{}, built)
	hasScript := slices.ContainsFunc(must(mime.Read(forEC2)).Parts, func(p mime.Part) bool { return bytes.Equal(p.Body, script) })
	if !hasScript || bytes.Contains(forEC2, []byte("#liftoff-wrapped")) {
		t.Errorf("built for ec2:\n%s", forEC2)
	}

	folder := fstest.MapFS{}
	for _, file := range must(inspect.Unpack(built.Data, nodeconfig.Launch{})) {
		folder[file.Name] = &fstest.MapFile{Data: file.Data}
	}
	spec := compose.File{Name: inspect.SpecName, Data: folder[inspect.SpecName].Data}
	if again, findings := compose.Spec(spec, folder, compose.Options{Target: "karpenter"}); !bytes.Equal(again, built.Data) {
		t.Errorf("unpacked and built: %v\n%s\nwant\n%s", findings, again, built.Data)
	}
}
