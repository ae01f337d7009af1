package compose_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
	"github.com/liftoff/liftoff/internal/testkit/oracle"
	"github.com/liftoff/liftoff/mime"
)

// pair is built user data, and other user data that cloud-init must find the same.
type pair struct {
	name             string
	built, reference []byte
}

func inRunOrder(files map[string][]byte) [][]byte {
	var bodies [][]byte
	for _, name := range slices.Sorted(maps.Keys(files)) {
		bodies = append(bodies, files[name])
	}
	return bodies
}

func checkSameToCloudInit(t *testing.T, pairs []pair) {
	var inputs [][]byte
	for _, p := range pairs {
		inputs = append(inputs, p.built, p.reference)
	}
	guesttest.EachImage(t, func(t *testing.T, image container.Image) {
		results := oracle.CloudInit(t, image, inputs...)
		for i, p := range pairs {
			got, want := results[2*i], results[2*i+1]
			if want.Config == "" && len(want.Scripts) == 0 {
				t.Errorf("%s: the reference holds nothing to compare: %q", p.name, want.Warnings)
			}
			if got.Config != want.Config || !slices.Equal(got.Warnings, want.Warnings) ||
				!slices.EqualFunc(inRunOrder(got.Scripts), inRunOrder(want.Scripts), bytes.Equal) ||
				!slices.EqualFunc(inRunOrder(got.Boothooks), inRunOrder(want.Boothooks), bytes.Equal) {
				t.Errorf("%s:\n got %q\nwant %q", p.name, got, want)
			}
		}
	})
}

func selfPair(t *testing.T, name, text string) pair {
	return pair{name, mustBuild(t, text), []byte(text)}
}

func folderPairs(t *testing.T, pattern string) []pair {
	names, _ := filepath.Glob(pattern)
	var pairs []pair
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		p := selfPair(t, name, string(data))
		// Build spells out the condition that such a power_state has on these images.
		if config, _ := ccdoc.Parse(ccdoc.Source{Text: data}); bytes.HasPrefix(data, []byte("#cloud-config")) {
			if _, open := config.OpenPowerState(); open {
				p.reference = regexp.MustCompile(`(?m)^power_state: \{|^power_state:\n( +)`).ReplaceAllFunc(data, func(start []byte) []byte {
					_, indent, isBlock := bytes.Cut(start, []byte("\n"))
					return fmt.Appendf(nil, "%scondition: true%s%s", start, map[bool]string{true: "\n", false: ", "}[isBlock], indent)
				})
			}
		}
		pairs = append(pairs, p)
	}
	return pairs
}

func TestHealthyUserDataKeepsItsMeaning(t *testing.T) {
	pairs := folderPairs(t, "../testdata/faults/healthy/*")
	if len(pairs) == 0 {
		t.Fatal("no files")
	}
	checkSameToCloudInit(t, pairs)
}

func TestPublishedExamplesKeepTheirMeaning(t *testing.T) {
	pairs := folderPairs(t, "../../shared/corpus/cloud-config/*")
	if len(pairs) == 0 {
		t.Skip("the corpus of published examples is not beside this checkout")
	}
	checkSameToCloudInit(t, pairs)
}

var awkwardText = rapid.Custom(func(t *rapid.T) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{
		"a", " ", "\t", "\n", "\n", "\r", "\r\n", "=", "#", ": ", "- ", "'", `"`, `\`, "yes", "0644", "1:30", "é", "한글", "🚀",
		"\u0085", "\u2028", "\ufeff", "\x7f", "\n--BOUNDARY\n", strings.Repeat("long ", 15),
	}), 0, 12).Draw(t, "fragments"), "")
})

func TestScriptsArriveByteForByteAndInOrder(t *testing.T) {
	scripts := []string{"#!/bin/sh\necho 한글 🚀 café\n", "#!/bin/sh\n" + strings.Repeat("echo 'this needs gzip: é'\n", 1000)}
	for seed := range 110 {
		scripts = append(scripts, "#!/bin/sh\n"+awkwardText.Example(seed))
	}
	built, findings := build(compose.Options{Allow: []string{"shell-syntax"}}, scripts...)
	if built == nil {
		t.Fatal(findings)
	}
	guesttest.EachImage(t, func(t *testing.T, image container.Image) {
		result := oracle.CloudInit(t, image, built)[0]
		stored := inRunOrder(result.Scripts)
		if len(stored) != len(scripts) || len(result.Warnings) > 0 {
			t.Fatalf("%d scripts of %d, warnings %q", len(stored), len(scripts), result.Warnings)
		}
		for i, body := range stored {
			if string(body) != scripts[i] {
				t.Errorf("script %d is %q, want %q", i, body, scripts[i])
			}
		}
	})
}

func TestValuesMeanTheSameToPyYAML(t *testing.T) {
	pairs := []pair{selfPair(t, "scalars", `#cloud-config
plain: [0644, 644, 0o644, 089, 1e3, 1.10, 1.0e+3, yes, "yes", y, Off, 22:22, "22:22", 80:80, 2024-01-02, ~, "", .inf, -a, 1_0, é]
on: {empty: , 1: a, "1": b, "<<": c}
tagged: [!!str 1, !!binary aGk=, !!float 1, !!set {a, b}]
base: &base {a: 1, b: 2}
derived: {b: 3, <<: [*base, {a: 4, c: 5}]}
folded: >
  one
    two

  three
kept: |+
  text

`)}
	for seed := range 300 {
		text := awkwardText.Example(seed)
		pairs = append(pairs, selfPair(t, fmt.Sprintf("%q", text), fmt.Sprintf("#cloud-config\n%+q: [%+[1]q]\nz: %+[1]q\n", text)))
	}
	checkSameToCloudInit(t, pairs)
}

func TestExplicitMergeRulesMeanWhatTheyDoInCloudInit(t *testing.T) {
	var pairs []pair
	for _, dict := range []string{"", "replace", "recurse_list", "recurse_array,recurse_str,allow_delete"} {
		for _, rest := range []string{"", "+list(append)+str()", "+list(prepend)+str(append)", "+list()", "+list(no_replace)", "+list(recurse_dict,recurse_list,recurse_str)+str(append)"} {
			rule := "dict(" + dict + ")" + rest
			later := "{l: [3, {b: 2}, [5], t, 9], d: {y: 2, z: 2, l: [2]}, s: b, n: 2, gone: null, mixed: {a: 1}"
			for _, part := range []mime.Part{{Body: []byte(later + "}"), MergeType: rule}, {Body: []byte(later + ", merge_how: '" + rule + "'}")}} {
				part.Type = mime.TypeCloudConfig
				archive, err := mime.Write([]mime.Part{
					{Type: mime.TypeCloudConfig, Body: []byte("{l: [1, {a: 1}, [4, 4], s], d: {x: 1, y: 1, l: [1]}, s: a, n: 1, gone: 1, mixed: 1}")}, part,
				})
				if err != nil {
					t.Fatal(err)
				}
				pairs = append(pairs, selfPair(t, rule, string(archive)))
			}
		}
	}
	checkSameToCloudInit(t, pairs)
}

func TestSpecFilesArriveAsTheyAre(t *testing.T) {
	text, binary := " indented\r\n한글\t\n\n", []byte{0, 0xff, 1}
	built, findings := compose.Spec(specFile("files: [{source: etc, path: /etc/app, mode: 600}]"),
		fstest.MapFS{"etc/a.txt": {Data: []byte(text)}, "etc/sub/b.bin": {Data: binary}}, compose.Options{})
	if len(findings) > 0 {
		t.Fatal(findings)
	}
	quoted, _ := json.Marshal(text)
	checkSameToCloudInit(t, []pair{{"files", built, fmt.Appendf(nil, `#cloud-config
write_files:
- {path: /etc/app/a.txt, permissions: "0600", content: %s}
- {path: /etc/app/sub/b.bin, permissions: "0600", encoding: b64, content: %s}`, quoted, base64.StdEncoding.EncodeToString(binary))}})
}
