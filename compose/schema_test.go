package compose_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/diag"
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
		t.Fatalf("internal/testkit/specschema lacks, or has a rule for no key, at %q: %v", undescribed, err)
	}
	if *updateSchema {
		err = os.WriteFile(schemaFile, want, 0o644)
	}
	if got, _ := os.ReadFile(schemaFile); err != nil || !bytes.Equal(got, want) {
		t.Errorf("the schema is out of date: run go test ./compose -run Schema -update-schema (%v)", err)
	}
}

var publishedSchema = sync.OnceValues(func() (*jsonschema.Resolved, error) {
	var schema jsonschema.Schema
	published, _ := os.ReadFile(schemaFile)
	if err := json.Unmarshal(published, &schema); err != nil {
		return nil, err
	}
	return schema.Resolve(nil)
})

// validateAsEditor holds a spec against the published file.
func validateAsEditor(t *testing.T, spec []byte) error {
	t.Helper()
	resolved, err := publishedSchema()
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
	pages, _ := filepath.Glob("../docs/*/*.md")
	shown, checked := regexp.MustCompile("(?s)```yaml\n(version: 1\n.*?)```"), 0
	for _, name := range append(examples, pages...) {
		text, _ := os.ReadFile(name)
		specs := [][][]byte{{nil, text}}
		if filepath.Ext(name) == ".md" {
			specs = shown.FindAllSubmatch(text, -1)
		}
		for _, spec := range specs {
			checked++
			written := bytes.ReplaceAll(spec[1], []byte(`sha256: "…"`), []byte("sha256: "+strings.Repeat("ab", 32)))
			if err := validateAsEditor(t, written); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
	if checked <= len(examples) || len(examples) == 0 {
		t.Errorf("found only %d specs", checked)
	}
}

// verdicts gives the schema's and build's for a spec, in which SUM stands for a digest.
func verdicts(t *testing.T, body string) (buildSays diag.Findings, schemaSays error) {
	t.Helper()
	body = strings.ReplaceAll(body, "SUM", strings.Repeat("ab", 32))
	spec := compose.File{Name: "spec.yaml", Data: []byte(strings.TrimPrefix("version: 1\n"+body, "version: 1\n---\n"))}
	folder := fstest.MapFS{
		"a.sh":      {Data: []byte("#!/bin/sh\ntrue\n")},
		"keys":      {Data: []byte(schemaKey)},
		"base.yaml": {Data: []byte("version: 1\nsteps: [{name: a, run: b}]\n")},
	}
	return compose.Check(spec, folder, compose.Options{}), validateAsEditor(t, spec.Data)
}

const schemaKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl"

func TestSchemaRefusesWhatBuildDoes(t *testing.T) {
	const secret = "secrets: {S: {ssm: s}}\n"
	for _, body := range []string{
		"prats: []", "target: gce", "strict: maybe", "sources: {}", "---\nversion: 2", "---\nparts: [a.sh]", "extends: [a]", `extends: ""`,
		"parts: a.sh", "parts: [{fiel: a.sh}]", "parts: [{type: script}]", "parts: [{file: a.sh, content: x}]", `parts: [""]`,
		"env: {A: {REF: B}}", "env: {a-b: c}", `env: {A: {ref: ""}}`, "env: {A: {ref: B, sub: C}}", `env: {A: {sub: "${B"}}`, `env: {A: {sub: "${}"}}`,
		"env: {A: {Fn::Select: [0, [a]]}}", "env: {A: {Fn::If: [C, a]}}", "env: {A: {Fn::Join: [x, y]}}", "env: {A: {Fn::GetAtt: B}}",
		"env: {A: {Fn::FindInMap: [M, K]}}", "env: {A: {Fn::ImportValue: [a]}}", "env: {A: {Fn::If: [C, [a], b]}}",
		"steps: [{run: a}]", "steps: [{name: a}]", "steps: [{name: a, script: b}]", "steps: [{name: a, run: b, timeout: 30}]",
		"steps: [{name: a, run: b, file: a.sh}]", "steps: [{name: a b, run: b}]", "steps: [{name: a, run: b, retries: 101}]", `steps: [{name: a, run: ""}]`,
		"steps: [{name: a, url: 'https://a/b'}]", "steps: [{name: a, run: b, sha256: SUM}]", "steps: [{name: a, url: 'http://a/b', sha256: SUM}]",
		"steps: [{name: a, url: 'https://a/b', sha256: abc}]", "steps: [{name: a, run: b, env: {1a: c}}]", "steps: [{name: {ref: A}, run: b}]",
		"files: [{source: a.sh}]", "files: [{path: /a}]", "files: [{source: a.sh, path: a}]", "files: [{source: a.sh, content: b, path: /a}]",
		"files: [{source: 's3://a/b', path: /a}]", "files: [{content: b, path: /a/}]",
		"files: [{source: a.sh, path: /a, mode: rwx}]", "files: [{url: 's3://a/b', path: /a}]", "files: [{source: a.sh, path: /a, extract: true}]",
		"files: [{url: 's3://a/b', sha256: SUM, path: /a, extract: true, render: true}]",
		secret + "files: [{secret: S, path: /a, render: true}]", secret + "files: [{content: a, path: /a, secrets: [S]}]",
		"ssh_authorized_keys: [nonsense]", "ssh_authorized_keys: [{}]", "ssh_authorized_keys: [{file: keys, ref: A}]",
		"secrets: {S: {key: a}}", "secrets: {S: {ssm: a, secretsmanager: b}}", "secrets: {a-b: {ssm: a}}",
		"checks: [{timeout: 1m}]", "checks: [{unit: a, command: b}]", "checks: [{node_ready: false}]", "checks: [{http: localhost}]",
		"checks: [{tcp: 80}]", "checks: [{unit: a b}]", "checks: [{target_group: web}]", "checks: [{target_group: {ref: T}}]\nsignal: {lifecycle_hook: h}",
		"signal: {stack: web}", "signal: {stack: web, resource: Web-Group}", "signal: {stack: a b, resource: W}", "signal: {handle: x}", `signal: {lifecycle_hook: ""}`,
		"report: {s3: bucket}", "report: {s3: 's3://${Bucket}/a'}", "report: {log_group: a b}", "proxy: {https: 'proxy:3128'}", "assets: bucket",
		"agent: latest", "agent: {url: 'https://a/b'}", "agent: {arm64: {sha256: SUM}}",
		"target: karpenter\neks: {max_pods: 0}", "target: karpenter\neks: {labels: {a: b c}}",
		"target: karpenter\neks: {after_join: [{}]}", "target: karpenter\neks: {after_join: [{file: a.sh, content: b}]}",
		"target: karpenter\neks: {registries: {a/b: {mirrors: ['https://a']}}}", "target: karpenter\neks: {registries: {a: {mirrors: [b]}}}",
	} {
		if findings, err := verdicts(t, body); err == nil || !findings.HasErrors() {
			t.Errorf("%s: the schema refuses it: %t, and build: %t", body, err != nil, findings.HasErrors())
		}
	}
}

func TestSchemaTakesWhatBuildDoes(t *testing.T) {
	for _, body := range []string{
		"parts: [a.sh, {file: a.sh, type: boothook}]", "extends: base.yaml\nsteps: [{name: a, retries: 1}]", "---\nextends: base.yaml",
		`env: {A: 1, B: {Ref: B}, C: {sub: "$$ ${A.B} ${!C} $${AWS::Region}$"}, D: {Fn::Sub: ["${x}", {x: {Fn::ImportValue: {sub: "${E}-db"}}}]}}`,
		"env: {A: {Fn::Join: [x, {Fn::If: [C, {ref: L}, [a, {Fn::GetAtt: [B, Arn]}]]}]}, B: {Fn::FindInMap: [M, {Ref: K}, 1]}}",
		"steps: [{name: 1, url: {sub: 's3://${B}/a'}, sha256: SUM, retries: 100}, {name: b, url: 'http://127.0.0.1:80/a', sha256: {ref: S}}]",
		"secrets: {S: {ssm: s}}\nfiles: [{secret: S, path: /a}, {content: '${S}', path: /b, render: true, secrets: [S], mode: '0o600'}, {content: '', path: /c}]",
		"files: [{url: 's3://a/b.tgz', sha256: SUM, path: /a, extract: true}, {source: a.sh, path: /b, extract: false, mode: 755}]",
		"ssh_authorized_keys: [{file: keys}, {ref: K}, 'no-pty " + schemaKey + " a b']",
		"checks: [{tcp: '[::1]:80'}, {http: 'http://a:80?b'}, {unit: a@b.service, node_ready: false}, {target_group: {ref: T}}]",
		"target: karpenter\neks: {after_join: [a.sh, {file: a.sh}], registries: {'*': {mirrors: ['http://a:5000/v2/b', {ref: M}]}}}",
		"signal: {stack: web, discover: true}\nreport: {s3: 's3://a', log_group: /a/b}\nproxy: {https: 'http://u:p@a:3128'}",
	} {
		if findings, err := verdicts(t, body); err != nil || findings.HasErrors() {
			t.Errorf("%s:\n%v\n%s", body, err, findings)
		}
	}
}
