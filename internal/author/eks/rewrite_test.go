package eks_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/author/diff"
	"github.com/liftoff/liftoff/internal/author/eks"
	"github.com/liftoff/liftoff/internal/author/inspect"
	"github.com/liftoff/liftoff/internal/author/lint"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/internal/testkit/oracle"
	"github.com/liftoff/liftoff/mime"
)

const jinja = "## template: jinja\n"

func part(mediaType, body string) mime.Part { return mime.Part{Type: mediaType, Body: []byte(body)} }

func merging(mediaType, body string) mime.Part {
	return mime.Part{Type: mediaType, Body: []byte(body), MergeType: "list(append)+dict(no_replace,recurse_list)+str()"}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// shaped also checks what must hold of every archive.
func shaped(t *testing.T, parts ...mime.Part) []byte {
	t.Helper()
	parts, refusals := eks.Shape(parts)
	if refusals != nil {
		t.Fatalf("refused: %+v", refusals)
	}
	archive := must(mime.Write(parts))
	if bytes.Contains(archive, []byte("\n--//")) || bytes.ContainsFunc(archive, func(r rune) bool { return r > '~' || r == '\r' }) {
		t.Errorf("the archive has a boundary line, a CR or non-ASCII text:\n%s", archive)
	}
	for _, p := range parts {
		if !bytes.Contains(archive, fmt.Appendf(nil, "\nContent-Type: %s\n\n%s\n--", p.Type, p.Body)) {
			t.Errorf("a part of type %s has another header:\n%s", p.Type, archive)
		}
	}
	return archive
}

func andRewritten(t *testing.T, archive []byte) [][]byte {
	t.Helper()
	return [][]byte{archive, oracle.Karpenter(t, archive), oracle.EKS(t, archive)}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		part mime.Part
		want string
	}{
		{mime.Part{Type: mime.TypeScript, Body: []byte("#!/bin/sh\n"), LaunchIndex: "1"}, "launch index"},
		{part(mime.TypeJinja, jinja+"#!/bin/sh\necho 한\n"), "line 3 of the part holds non-ASCII"},
		{part(mime.TypeJinja, jinja+"#!/bin/sh\n--//x\n"), "line 3 of the part starts with --//"},
		{part("text/x-other", "a\r\n"), "carriage return"},
		{part(mime.TypeInclude, "\x1b"), "control character"},
		{part(mime.TypeScript, "echo 한\n"), "#! line"},
		{part(mime.TypeScript, "#!/bin/sh\n\xff"), "UTF-8"},
		{part(mime.TypeNodeConfig, "a: 한\n---\nb: c\n"), "one valid YAML document"},
		{merging(mime.TypeJinja, jinja+"#cloud-config\n{% if a %}\na: b\n{% endif %}\n"), "Merge-Type"},
		{merging(mime.TypeJinja, jinja+"{{ a }}\n"), "Merge-Type"},
		{merging(mime.TypeCloudConfig, "a: b\nmerge_how: list()\n"), "Merge-Type"},
	} {
		parts, got := eks.Shape([]mime.Part{merging(mime.TypeScript, "#!/bin/sh\n"), c.part})
		if parts != nil || len(got) != 1 || got[0].Part != 1 || got[0].Hint == "" || !strings.Contains(got[0].Message+got[0].Hint, c.want) {
			t.Errorf("%q: got %+v, want %q", c.part.Body, got, c.want)
		}
	}
}

func TestYAMLKeepsItsMeaning(t *testing.T) {
	for _, text := range []string{"# 한\na: é\n", "--//: |\n  x\n\n   \n  --//\nb: [1]\n", "a: \"x\n--//\n y\"\n", "a: 1\nb: 2\r\n"} {
		want, _ := yamlx.Parse([]byte(text), yamlx.InFile(""))
		got := must(mime.Read(oracle.Karpenter(t, shaped(t, part(mime.TypeNodeConfig, text))))).Parts[0].Body
		if root, _ := yamlx.Parse(got, yamlx.InFile("")); want == nil || !want.Equal(root) {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestReadersSeeTheAuthorsScript(t *testing.T) {
	// So much Korean that the wrapper holds base64, in which no search finds a word.
	text := "#!/bin/bash\n# " + strings.Repeat("설치", 60) + "\ncloud-init status --wait\ncfn-signal --stack web --resource Group\n"
	script := mime.Part{Type: mime.TypeScript, Name: "01-install.sh", Body: []byte(text)}
	archive := shaped(t, script)
	if bytes.Contains(archive, []byte("cfn-signal")) {
		t.Fatal("the script is not hidden")
	}
	rules := func(userData []byte) (rules []string) {
		for _, finding := range lint.UserDataFor(userData, yamlx.InFile(""), nodeconfig.Launch{}) {
			rules = append(rules, finding.Rule)
		}
		return rules
	}
	if got, want := rules(archive), rules(must(mime.Write([]mime.Part{script}))); len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("lint finds %q, and unwrapped %q", got, want)
	}
	edited := shaped(t, part(mime.TypeScript, text+"echo 끝\n"))
	changes := diff.Compare(must(diff.Read(archive)), must(diff.Read(edited))).Changes
	if len(changes) != 1 || !strings.Contains(fmt.Sprint(changes[0].Diff), "+echo 끝") {
		t.Errorf("diff has %+v", changes)
	}

	carried := plan.Plan{Version: 1, Sources: map[string]string{plan.SourceKey(script.Body): "setup/install.sh"}}
	for _, userData := range andRewritten(t, shaped(t, mime.Part{Type: mime.TypeBoothook, Body: must(carried.Boothook())}, script)) {
		parts := must(mime.Read(userData)).Parts
		if calls := selfsignal.Calls(parts); len(calls) != 1 {
			t.Errorf("the calls of cfn-signal are %+v", calls)
		}
		first := parts[slices.IndexFunc(parts, func(p mime.Part) bool { return p.Type != mime.TypeNodeConfig })]
		if got := must(plan.FromBoothook(first.Body)); got.Sources[plan.SourceKey(script.Body)] == "" {
			t.Errorf("the plan is %+v", got)
		}
		files := must(inspect.Unpack(userData, nodeconfig.Launch{}))
		if !slices.ContainsFunc(files, func(f inspect.File) bool { return f.Name == "install.sh" && string(f.Data) == text }) {
			t.Errorf("unpacked %q", files)
		}
	}
}
