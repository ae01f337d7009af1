package buildresult

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/mime"
)

func group(attributes string) *Launcher {
	return &Launcher{ID: "Fleet", Resource: json.RawMessage(`{"Type": "AWS::AutoScaling::AutoScalingGroup", "Properties": {"MinSize": "2"}` + attributes + `}`)}
}

// value reads «NAME» as a ref.
func value(text string) (v Value) {
	for i, part := range strings.Split(strings.NewReplacer("«", "\x00", "»", "\x00").Replace(text), "\x00") {
		if i%2 == 0 {
			v = append(v, Piece{Text: part})
		} else {
			v = append(v, Piece{Ref: part})
		}
	}
	return v
}

// filled is what a stack would make of a value, if each ref came to <NAME>.
func filled(v Value) string {
	var text strings.Builder
	for _, piece := range v {
		text.WriteString(piece.Text + string(piece.Function) + base64.StdEncoding.EncodeToString([]byte(filled(piece.Base64))))
		if piece.Ref != "" {
			text.WriteString("<" + piece.Ref + ">")
		}
	}
	return text.String()
}

func commands(text string) []Part {
	return []Part{{Name: "addUserData", Content: value(text), Commands: true}}
}

func resultOf(t *testing.T, specText string, request Request, files fstest.MapFS) Result {
	t.Helper()
	if err := request.check(); err != nil {
		t.Fatal(err)
	}
	loaded := spec.Load("web.yaml", []byte("version: 1\n"+specText))
	result, built, err := Make(Job{
		Request: request, Home: "web.yaml",
		Build: func(o build.Options) (build.Result, error) { return build.Spec(loaded, files, o, build.Defer), nil },
		Agent: func(arch string) ([]byte, error) { return []byte("the agent for " + arch), nil },
	})
	if err != nil || len(built.Objects) != len(result.Assets) {
		t.Fatalf("%d objects for %d assets, error %v", len(built.Objects), len(result.Assets), err)
	}
	return result
}

// partsOf reads the user data as an instance gets it.
func partsOf(t *testing.T, result Result) []mime.Part {
	t.Helper()
	if result.Findings.HasErrors() {
		t.Fatal(result.Findings)
	}
	data, err := base64.StdEncoding.DecodeString(filled(result.UserData))
	if err != nil {
		t.Fatal(err)
	}
	document, err := mime.Read(data)
	if err != nil || len(document.Problems) > 0 {
		t.Fatal(err, document.Problems)
	}
	return document.Parts
}

func lastPart(t *testing.T, result Result) mime.Part {
	t.Helper()
	parts := partsOf(t, result)
	return parts[len(parts)-1]
}

// planOf decodes the plan without checking it, since <NAME> is no valid value.
func planOf(t *testing.T, result Result) (p plan.Plan) {
	t.Helper()
	_, encoded, _ := strings.Cut(string(partsOf(t, result)[0].Body), "\n#liftoff-plan ")
	if err := json.Unmarshal([]byte(encoded), &p); err != nil {
		t.Fatal(err)
	}
	return p
}

func grantsOf(result Result) string {
	var lines []string
	for _, grant := range result.Grants {
		for _, resource := range grant.Resources {
			lines = append(lines, grant.Sid+" "+filled(resource))
		}
	}
	return strings.Join(lines, "\n")
}

func findingsOf(result Result) string {
	var lines []string
	for _, f := range result.Findings {
		lines = append(lines, f.Position.String()+" "+string(f.Severity)+" "+f.Rule)
	}
	return strings.Join(lines, "\n")
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}
