package compose_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/internal/testkit/specschema"
)

const schemaFile = "../schema/liftoff.schema.json"

var updateSchema = flag.Bool("update-schema", false, "write the spec's JSON Schema")

func TestSchemaIsCurrent(t *testing.T) {
	schema, undescribed := specschema.Generate(reflect.TypeFor[spec.Spec]())
	want, err := json.MarshalIndent(schema, "", "  ")
	if want = append(want, '\n'); err != nil || len(undescribed) > 0 {
		t.Fatalf("internal/testkit/specschema lacks %q: %v", undescribed, err)
	}
	if *updateSchema {
		err = os.WriteFile(schemaFile, want, 0o644)
	}
	if got, _ := os.ReadFile(schemaFile); err != nil || !bytes.Equal(got, want) {
		t.Errorf("the schema is out of date: run go test ./compose -run Schema -update-schema (%v)", err)
	}
}

// validateAsEditor holds a spec against the published file.
func validateAsEditor(t *testing.T, spec []byte) error {
	t.Helper()
	var schema jsonschema.Schema
	published, _ := os.ReadFile(schemaFile)
	if err := json.Unmarshal(published, &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	root, findings := yamlx.Parse(spec, yamlx.InFile("spec"))
	if err != nil || root == nil {
		t.Fatal(err, findings)
	}
	var value any
	if err := json.Unmarshal(root.JSON(), &value); err != nil {
		t.Fatal(err)
	}
	return resolved.Validate(value)
}

func TestSchemaTakesEverySpecThatWeShow(t *testing.T) {
	examples, _ := filepath.Glob("../examples/*/liftoff.yaml")
	pages, _ := filepath.Glob("../docs/*.md")
	shown, checked := regexp.MustCompile("(?s)```yaml\n(version: 1\n.*?)```"), 0
	for _, name := range append(examples, pages...) {
		text, _ := os.ReadFile(name)
		specs := [][][]byte{{nil, text}}
		if filepath.Ext(name) == ".md" {
			specs = shown.FindAllSubmatch(text, -1)
		}
		for _, spec := range specs {
			checked++
			if err := validateAsEditor(t, spec[1]); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
	if checked <= len(examples) || len(examples) == 0 {
		t.Errorf("found only %d specs", checked)
	}
}

func TestSchemaRefusesWhatBuildDoes(t *testing.T) {
	for _, body := range []string{
		"prats: []", "parts: a.sh", "parts: [{fiel: a.sh}]", "target: gce", "env: {A: {REF: B}}", "strict: maybe",
		"steps: [{run: a}]", "steps: [{name: a, script: b}]", "steps: [{name: a, run: b, timeout: 30}]", "sources: {}", "files: [{source: a}]",
	} {
		spec := specFile(body)
		if err := validateAsEditor(t, spec.Data); err == nil || !compose.Check(spec, nil, compose.Options{}).HasErrors() {
			t.Errorf("%s: the schema (%v) or build takes it", body, err)
		}
	}
}
