package spec_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf16"

	"github.com/liftoff/liftoff/internal/author/spec"
)

var valuesFiles = []string{
	"A: 1.10\nB: [x, y]\n",
	"{\n\t\"A\": 1.10,\n\t\"B\": \"x,y\"\n}\n",
	`["A=1.10", "B=x,y"]`,
	`{"Parameters": {"A": "1.10", "B": "x,y"}, "Tags": {"C": "d"}}`,
	"template-file-path: stack.yaml\nparameters:\n  A: 1.10\n  B: x,y\n",
	`[{"ParameterKey": "A", "ParameterValue": "1.10"}, {"parameterKey": "B", "parameterValue": "x,y"}, {"ParameterKey": "C", "UsePreviousValue": true}]`,
	`{"Stacks": [{"Parameters": [{"ParameterKey": "A", "ParameterValue": "/a", "ResolvedValue": "1.10"},
		{"ParameterKey": "B", "ParameterValue": "x,y"}, {"ParameterKey": "C", "ParameterValue": "****"}]}]}`,
}

func TestValuesAsPeopleSaveThem(t *testing.T) {
	for _, text := range valuesFiles {
		windows := "\ufeff\r\n" + strings.ReplaceAll(text, "\n", "\r\n")
		var wide []byte
		for _, unit := range utf16.Encode([]rune(windows)) {
			wide = append(wide, byte(unit), byte(unit>>8))
		}
		for _, data := range [][]byte{[]byte(text), []byte(windows), wide} {
			if got, findings := spec.ReadValues("values", data); findings != nil || !maps.Equal(got, map[string]string{"A": "1.10", "B": "x,y"}) {
				t.Errorf("%q gave %q %s", data, got, findings)
			}
		}
	}
}

func TestFaultyValuesAreRefusedUnquoted(t *testing.T) {
	for _, text := range []string{"", "A=hunter2", "A:\n", "A: {b: hunter2}", "A: !Ref hunter2", "A: hunter2\nA: b", "[hunter2]", `[{"ParameterKey": "A"}]`, "[A=hunter2, A=b]"} {
		if _, findings := spec.ReadValues("values", []byte(text)); !findings.HasErrors() || strings.Contains(findings.String(), "hunter2") {
			t.Errorf("%q gave %s", text, findings)
		}
	}
}

func FuzzReadValues(f *testing.F) {
	for _, text := range valuesFiles {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, findings := spec.ReadValues("values", data)
		for _, finding := range findings {
			if finding.File != "values" {
				t.Errorf("%s names no file", finding)
			}
		}
	})
}

func TestExtendsGoesSixteenDeep(t *testing.T) {
	folder := fstest.MapFS{"17.yaml": {Data: []byte("parts: [a.sh]")}}
	for i := range 17 {
		folder[fmt.Sprint(i, ".yaml")] = &fstest.MapFile{Data: fmt.Appendf(nil, "version: 1\nextends: %d.yaml", i+1)}
	}
	if s := spec.Load("1.yaml", folder["1.yaml"].Data).In(folder, "."); len(s.Findings) > 0 || len(s.Parts) != 1 {
		t.Errorf("16 deep gave %v %s", s.Parts, s.Findings)
	}
	if s := spec.Load("0.yaml", folder["0.yaml"].Data).In(folder, "."); !strings.Contains(s.Findings.String(), "more than 16 specs deep") {
		t.Errorf("17 deep gave %s", s.Findings)
	}
}
