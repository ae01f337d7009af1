package yamlx_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

type inner struct {
	Name   string `json:"name"`
	Hidden string `json:"hidden" spec:"-"`
}

type settings struct {
	inner
	Count   int8                  `json:"count"`
	On      *bool                 `json:"on"`
	Timeout plan.Duration         `json:"timeout"`
	Env     map[string]plan.Value `json:"env"`
	Items   []inner               `json:"items"`
}

const sample = `name: 0644
count: 7
on: yes
timeout: 90s
env: {A: 1.10, B: {ref: Bucket}, C: null, D: }
items:
  - &first {name: one}
  - <<: *first
`

func TestDecodeHoweverTheFileWasSaved(t *testing.T) {
	want := settings{
		inner: inner{Name: "0644"}, Count: 7, On: new(true), Timeout: plan.Duration(90 * time.Second),
		Env:   map[string]plan.Value{"A": {Text: "1.10"}, "B": {Ref: "Bucket"}, "C": {Text: "null"}, "D": {}},
		Items: []inner{{Name: "one"}, {Name: "one"}},
	}
	crlf := strings.ReplaceAll(sample, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for _, text := range []string{sample, crlf, "\ufeff" + sample, utf16} {
		var got settings
		positions, findings := yamlx.Decode("f", []byte(text), &got)
		if len(findings) > 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v\n%s", text, got, findings)
		}
		for path, at := range map[string]string{"items[0].name": "f:7:19", "env.B.nothing[3]": "f:5:16", "absent": "f:1:1"} {
			if got := positions.At(path).String(); got != at {
				t.Errorf("%s is at %s, want %s", path, got, at)
			}
		}
	}
}

func TestDecodeRefuses(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for text, want := range map[string]string{
		"items:\n- Nane: x":                `f:2:3: error: unknown key "Nane" in items[0] [unknown-key]` + "\n" + `  hint: did you mean "name"?`,
		"hidden: x":                        `unknown key "hidden"`,
		"count: 300\non: maybe":            "f:2:5: error: on is neither",
		"count: 300":                       "f:1:8: error: count must be a whole number",
		"timeout: 5":                       "not a length of time",
		"name: {ref: X}":                   "cannot be a reference",
		"env: {A: !Rfe X}":                 "{ref: NAME}",
		"env: {A: {rfe: X}}":               "must be text or {ref: NAME}",
		"items: x":                         "must be a list",
		"- x":                              "the file must be a mapping",
		"name: a\nname: b":                 `f:2:1: error: the key "name" is already on line 1`,
		"items: &a [*a]":                   "refers to itself",
		"name: a\n---\nname: b":            "f:2:1: error: a second YAML document",
		"name: a\nitems:\n  - a\n - b\n#c": "f:4:2: error: invalid YAML",
		"name: \"a\ncount: 1\n":            "f:1:1: error: invalid YAML",
		"env:\n\tA: b":                     "not tabs",
		"count: 1\nname: caf\xe9\non: no":  "f:2:1: error: invalid YAML",
		bomb:                               "expands to more than",
		strings.Repeat("[", 99) + strings.Repeat("]", 99): "nested more than",
		strings.Repeat("#", yamlx.MaxBytes+1):             "larger than",
	} {
		if _, findings := yamlx.Decode("f", []byte(text), new(settings)); !strings.Contains(findings.String(), want) {
			t.Errorf("%.40q gave\n%swant %s", text, findings, want)
		}
	}
}

func TestPlainScalarsHaveYAML11Types(t *testing.T) {
	for tag, texts := range map[string]string{
		yamlx.Bool: "yes Off", yamlx.Int: "0644 22:22 1_000 0x1F", yamlx.Float: "1.10 .5 1.0e+3",
		yamlx.Timestamp: "2024-01-02", yamlx.Str: "y 0o644 089 1e3 80:80 2024-13-45 =",
	} {
		for text := range strings.FieldsSeq(texts) {
			if got := (&yamlx.Node{Text: text, Plain: true}).Type(); got != tag {
				t.Errorf("%s is %s, want %s", text, got, tag)
			}
		}
	}
}

func checkRoundTrip(t interface{ Fatalf(string, ...any) }, root *yamlx.Node) {
	text, err := yamlx.Write(root)
	if err != nil || strings.ContainsFunc(string(text), func(r rune) bool { return r > '~' }) {
		t.Fatalf("wrote %q, %v", text, err)
	}
	if again, findings := yamlx.Parse(text, yamlx.InFile("")); !root.Equal(again) {
		t.Fatalf("%q changed meaning\n%s", text, findings)
	}
}

func TestAnyStringSurvivesWriting(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("a \t\n\r#:-'\"\\é\u0085\ufeff🚀"))))
	rapid.Check(t, func(t *rapid.T) {
		key, value := yamlx.String(text.Draw(t, "key"), diag.Position{}), yamlx.String(text.Draw(t, "value"), diag.Position{})
		checkRoundTrip(t, &yamlx.Node{Kind: yamlx.Mapping, Pairs: []yamlx.Pair{{Key: key, Value: value}}})
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte("a: |+\n  x\n\nb: !!binary aGk=\n? c\n: [=, 1:30, \"\\u00e9\"]\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		yamlx.Decode("f", data, new(settings))
		root, findings := yamlx.Parse(data, yamlx.InFile("f"))
		if root == nil && !findings.HasErrors() {
			t.Fatal("no tree and no error")
		}
		if root != nil && root.Kind == yamlx.Mapping && !strings.Contains(string(data), "!") {
			checkRoundTrip(t, root)
		}
	})
}
