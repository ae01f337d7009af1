package diag_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/diag"
)

func ExampleFinding() {
	finding := diag.Finding{
		Rule: "unknown-key", Severity: diag.Error, Position: diag.Position{File: "web.yaml", Line: 3, Column: 1},
		Message: "unknown key singal", Hint: "did you mean signal?",
	}
	encoded, _ := json.Marshal(finding)
	fmt.Printf("%s\n%s\n", finding, encoded)
	// Output:
	// web.yaml:3:1: error: unknown key singal [unknown-key]
	//   hint: did you mean signal?
	// {"rule":"unknown-key","severity":"error","file":"web.yaml","line":3,"column":1,"message":"unknown key singal","hint":"did you mean signal?"}
}

func TestErrHoldsOnlyErrorsAndNoControlCharacters(t *testing.T) {
	findings := diag.Findings{{Severity: diag.Warning, Message: "mild"}}
	if findings.HasErrors() || findings.Err() != nil {
		t.Error("a warning counts as an error")
	}
	findings = append(findings, diag.Finding{Severity: diag.Error, Position: diag.Position{File: "a\nb"}, Message: "\x1b[2J"})
	if text := findings.Err().Error(); !findings.HasErrors() || strings.Contains(text, "mild") || strings.ContainsAny(text, "\x1b\n") {
		t.Errorf("got %q", text)
	}
}
