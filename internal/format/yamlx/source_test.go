package yamlx

import (
	"encoding/json"
	"strings"
	"testing"
)

var roomy = Limits{Bytes: MaxBytes, Nodes: MaxNodes, ExpandedBytes: MaxExpandedBytes}

func TestSourceFindsACharacterInEveryStyle(t *testing.T) {
	for _, text := range []string{
		"k: a  b X",
		"k: a\n  b\n\n  X",
		"k: !Sub &a | # why\n  # a\n\n    b X\n",
		"k: !Sub\n  |2-\n     a\n  X\n",
		"k: >\n  a\n  b\n\n   c\n  X\n",
		"k: 'it''s\n  한글 X'",
		`k: "\ta\n\"\x41\u00e9\\ \` + "\n" + `   \ X"`,
		"k: [\"a\", \"é\\nX\"]",
		`{"é":1,"k":"\/\ud83d\ude00\n\n  X"}`,
	} {
		parse := roomy.Parse
		if text[0] == '{' {
			parse = roomy.ParseJSON
		}
		root, findings := parse([]byte(text), InFile(""))
		if root == nil {
			t.Fatalf("%q: %v", text, findings)
		}
		scalar := root.Get("k")
		if scalar.Kind == Sequence {
			scalar = scalar.Items[1]
		}
		at := NewSource([]byte(text)).At(scalar, strings.Index(scalar.Text, "X"))
		if line := []rune(strings.Split(text, "\n")[at.Line-1]); at.Column > len(line) || line[at.Column-1] != 'X' {
			t.Errorf("%q: X is not at %v", text, at)
		}
	}
}

func TestParseJSONRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"{\"a\": 1,\n \"b\": [1,]}": "2:10: error: invalid JSON",
		"{\"a\": 1,\n \"a\": 2}":    "2:2: error: the key \"a\" is already on line 1",
		"":                          "1:1: error: invalid JSON",
		strings.Repeat("[", 99) + strings.Repeat("]", 99): "nested more than",
	} {
		if _, findings := roomy.ParseJSON([]byte(text), InFile("")); !strings.Contains(findings.String(), want) {
			t.Errorf("%q: got %v, want %s", text, findings, want)
		}
	}
}

func FuzzParseJSON(f *testing.F) {
	f.Add(`{"a": [1, true, null, "\u00e9\n"], "<<": {}}`)
	f.Fuzz(func(t *testing.T, text string) {
		root, findings := roomy.ParseJSON([]byte(text), InFile(""))
		if root == nil && !findings.HasErrors() || root != nil && !json.Valid([]byte(text)) {
			t.Errorf("tree %v, findings %v", root, findings)
		}
	})
}
