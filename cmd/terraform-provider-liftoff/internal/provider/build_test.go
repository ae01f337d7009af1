package provider

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/mime"
)

// later stands for a value that is unknown until apply.
const later = "(later)"

func text(s string) types.String {
	if s == later {
		return types.StringUnknown()
	}
	return types.StringValue(s)
}

func valuesOf(pairs ...string) types.Map {
	elements := map[string]attr.Value{}
	for i := 0; i < len(pairs); i += 2 {
		elements[pairs[i]] = text(pairs[i+1])
	}
	return types.MapValueMust(types.StringType, elements)
}

func listOf(id string) types.List {
	return types.ListValueMust(types.StringType, []attr.Value{text(id)})
}

type block struct{ content, contentType, filename, mergeType string }

func partsOf(blocks ...block) types.List {
	shape := map[string]attr.Type{"content": types.StringType, "content_type": types.StringType, "filename": types.StringType, "merge_type": types.StringType}
	var elements []attr.Value
	for _, b := range blocks {
		elements = append(elements, types.ObjectValueMust(shape, map[string]attr.Value{
			"content": text(b.content), "content_type": text(b.contentType), "filename": text(b.filename), "merge_type": text(b.mergeType),
		}))
	}
	return types.ListValueMust(types.ObjectType{AttrTypes: shape}, elements)
}

func specOf(body string) types.String { return text("version: 1\n" + body) }

// show gives a line for each diagnostic.
func show(diagnostics tfdiag.Diagnostics) (lines []string) {
	for _, d := range diagnostics {
		at := ""
		if located, has := d.(tfdiag.DiagnosticWithPath); has {
			at = located.Path().String()
		}
		lines = append(lines, fmt.Sprintf("%s at %s: %s: %s", d.Severity(), at, d.Summary(), strings.ReplaceAll(d.Detail(), "\n\n", " ")))
	}
	return lines
}

const (
	script   = "#!/bin/sh\necho hello\n"
	badShell = "#!/bin/sh\nif true; then\n"
	node     = "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: {cluster: {name: prod}}\n"
)

func TestDiagnostics(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("spec.yaml", []byte("\ufeffversion: 1\r\nchecks:\r\n  - tcp: {ref: Address}\r\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	large := partsOf(block{content: script + strings.Repeat("echo again and again\n", 1000)})
	for name, test := range map[string]struct {
		config
		// want has a line for each diagnostic, in which … stands for any text.
		want string
	}{
		"nothing":             {config{}, "Error at : Nothing to build"},
		"two specs":           {config{Spec: specOf(""), SpecFile: text("spec.yaml")}, "Error at spec: Two specs"},
		"spec and parts":      {config{Spec: specOf(""), Parts: large}, ""},
		"path as spec":        {config{Spec: text("./spec.yaml")}, "Error at spec: …spec_file"},
		"spec as path":        {config{SpecFile: specOf("")}, "Error at spec_file: This is not a path"},
		"misspelt path":       {config{SpecFile: text("spec.yml")}, `Error at spec_file: …did you mean "spec.yaml"?`},
		"folder as path":      {config{SpecFile: text(".")}, "Error at spec_file: …not a regular file"},
		"missing folder":      {config{Spec: specOf(""), Folder: text("absent")}, "Error at folder: …absent"},
		"no folder":           {config{Spec: specOf("parts: [a.sh]")}, "Error at spec: <spec>:2:9…set folder"},
		"outside the folder":  {config{Spec: specOf("parts: [../a.sh]"), Folder: text(".")}, "Error at spec: …outside"},
		"values with parts":   {config{Parts: large, Values: valuesOf("A", "b")}, "Error at values: "},
		"hook with a spec":    {config{Spec: specOf(""), LifecycleHook: text("up")}, "Error at lifecycle_hook: "},
		"empty option":        {config{Parts: large, LifecycleHook: text("")}, "Error at lifecycle_hook: lifecycle_hook is empty"},
		"timeout, no unit":    {config{Parts: large, Timeout: text("900")}, "Error at timeout: "},
		"no digest":           {config{Parts: large, AgentURL: text("s3://a/b")}, "Error at agent_url: …agent_sha256"},
		"short digest":        {config{Parts: large, AgentURL: text("s3://a/b"), AgentSHA256: text("abc")}, "Error at agent_sha256: "},
		"stack alone":         {config{Parts: large, Stack: text("web")}, "Error at : …go together"},
		"misspelt allow":      {config{Parts: large, Allow: listOf("run-ordr")}, `Warning at allow: …"run-order"`},
		"gzip is needed":      {config{Parts: large, Gzip: types.BoolValue(false)}, "Error at gzip: "},
		"bad value":           {config{SpecFile: text("spec.yaml"), Values: valuesOf("Address", "80")}, `Error at values["Address"]: spec.yaml:3:…"***" is not a host`},
		"empty value":         {config{Spec: specOf("signal: {lifecycle_hook: {ref: Hook}}"), Values: valuesOf("Hook", "")}, `Error at values["Hook"]: …unset variable`},
		"value like the spec": {config{Spec: specOf("env: {A: {ref: A}}\nreport: {log_group: web app}"), Values: valuesOf("A", "web app")}, `Error at spec: …"web app"`},

		"unknown values":    {config{Spec: specOf("env: {A: {ref: A}}"), Values: types.MapUnknown(types.StringType)}, ""},
		"unknown address":   {config{SpecFile: text("spec.yaml"), Values: valuesOf("Address", later)}, ""},
		"unknown folder":    {config{Spec: specOf("parts: [a.sh]\nsteps: [{name: a}]"), Folder: text(later)}, "Error at spec: <spec>:3:"},
		"unknown stack":     {config{Parts: large, Stack: text(later), Resource: text("Group")}, ""},
		"unknown digest":    {config{Parts: large, AgentURL: text("s3://a/b"), AgentSHA256: text(later)}, ""},
		"unknown allow":     {config{Parts: partsOf(block{content: badShell}), Allow: listOf(later)}, ""},
		"unknown target":    {config{Parts: partsOf(block{content: node}, block{content: badShell}), Target: text(later)}, "Error at part[1].content: …[shell-syntax]"},
		"unknown node part": {config{Parts: partsOf(block{content: node}, block{content: later}), Target: text("eks-self-managed")}, ""},
		"known node parts":  {config{Parts: partsOf(block{content: node}), Target: text("eks-self-managed")}, "Error at …[missing-cluster]"},
		"unknown filename":  {config{Parts: partsOf(block{content: badShell, filename: later})}, "Error at part[0].content: …[shell-syntax]"},

		"all empty":      {config{Parts: partsOf(block{content: "\n", contentType: mime.TypeScript})}, "Error at part: Every part is empty"},
		"one empty":      {config{Parts: partsOf(block{contentType: mime.TypeScript}, block{content: script})}, ""},
		"no media type":  {config{Parts: partsOf(block{content: script, contentType: "script\nLaunch-Index: 1"})}, "Error at part[0]: Invalid content_type"},
		"bad merge rule": {config{Parts: partsOf(block{"packages: [a]", mime.TypeCloudConfig, "", "lits(append)"})}, "Error at part[0].merge_type: …[invalid-merge-rule]"},
		"second place": {
			config{Parts: partsOf(block{"# 안녕\nhostname: a\n", mime.TypeCloudConfig, "a", ""}, block{"hostname: b\n", mime.TypeCloudConfig, "b", ""})},
			"Warning at part[1].content: part[1]/b:1:…part[0]/a:2:",
		},
		"second line":  {config{Parts: partsOf(block{"hostname: a\nhostname: b\n", mime.TypeCloudConfig, "a", ""})}, "at part[0].content: part[0]/a:2:1…on line 1"},
		"one name":     {config{Parts: partsOf(block{content: script, filename: "a"}, block{content: script, filename: "a"})}, "Warning at part[0].filename: …[duplicate-file-name]"},
		"after runcmd": {config{Parts: partsOf(block{content: "#cloud-config\nruncmd: [ls]\n"}, block{content: script, filename: "setup.sh"})}, "Warning at part[1].filename: …before runcmd"},
		"allowed order": {
			config{Parts: partsOf(block{content: script, filename: "b"}, block{content: script, filename: "a"}), Allow: listOf("run-order")}, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, diagnostics := test.build(t.Context())
			got := show(diagnostics)
			if rest := strings.Join(got, "\n"); len(got) != min(len(test.want), 1) || !holdsInOrder(rest, strings.Split(test.want, "…")) {
				t.Errorf("want %s, got\n%s", test.want, rest)
			}
		})
	}
}

func holdsInOrder(text string, pieces []string) (holds bool) {
	for _, piece := range pieces {
		if _, text, holds = strings.Cut(text, piece); !holds {
			return false
		}
	}
	return true
}

func partsBuilt(t *testing.T, blocks ...block) []mime.Part {
	t.Helper()
	built, diagnostics := config{Parts: partsOf(blocks...)}.build(t.Context())
	document, err := mime.Read(built.userData)
	if err != nil || diagnostics.HasError() {
		t.Fatal(err, show(diagnostics))
	}
	return document.Parts
}

func TestPartsKeepTheirMeaning(t *testing.T) {
	var got []string
	for _, p := range partsBuilt(t,
		block{content: script, filename: "z.sh"},
		block{content: "#!/bin/sh\necho unnamed\n", contentType: `Text/X-Shellscript; charset="us-ascii"`},
		block{content: "\ufeff#!/bin/sh\r\necho café\r\n", contentType: mime.TypeScript, filename: "a.sh"},
		block{content: script, contentType: mime.TypeBoothook, filename: "early"},
		block{content: "packages: [a]\n", contentType: mime.TypeCloudConfig},
		block{content: "packages: [b]\n", contentType: mime.TypeCloudConfig, mergeType: "list(prepend)+dict(recurse_array)\n"},
		block{content: "{}", contentType: "application/x-app", filename: "app.json"},
	) {
		got = append(got, fmt.Sprintf("%s %s %s", p.Type, p.DeclaredName, strings.Join(strings.Fields(string(p.Body)), " ")))
	}
	const want = `text/cloud-config  #cloud-config packages: - b - a
text/x-shellscript 01-a.sh #!/bin/sh echo café
text/x-shellscript 02-part-002 #!/bin/sh echo unnamed
text/x-shellscript 03-z.sh #!/bin/sh echo hello
text/cloud-boothook 01-early #!/bin/sh echo hello
application/x-app app.json {}`
	if got := strings.Join(got, "\n"); got != want {
		t.Errorf("got\n%s", got)
	}
}

// everyRef has a ref wherever a value is checked.
const everyRef = `ssh_authorized_keys: [{ref: V}]
env: {PASSWORD: {ref: V}}
steps: [{name: a, url: {ref: V}, sha256: {ref: V}}]
checks: [{http: {ref: V}}, {tcp: {ref: V}}]
signal: {stack: {ref: V}, resource: {ref: V}, handle: {ref: V}, lifecycle_hook: {ref: V}}
report: {s3: {ref: V}, log_group: {ref: V}}
proxy: {https: {ref: V}}
eks:
  cluster: {name: {ref: V}, endpoint: {ref: V}, certificate_authority: {ref: V}, service_cidr: {ref: V}}
  labels: {tier: {ref: V}}
  taints: [{key: a, value: {ref: V}, effect: NoSchedule}]
`

func TestNoValueShows(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"zq7", "ZQ7", " ", "\n", `"`, `\`, "/", "=", ",", ":", "é", "https://", "ssh-ed25519 ", "\x1b"}), 0, 6)
		value := strings.Join(pieces.Draw(r, "before"), "") + "zq7" + strings.Join(pieces.Draw(r, "after"), "")
		_, diagnostics := config{Spec: specOf(everyRef), Values: valuesOf("V", value)}.build(t.Context())
		got := strings.Join(show(diagnostics), "\n")
		if strings.Contains(strings.ToLower(got), "zq7") || !strings.Contains(got, `Error at values["V"]`) {
			r.Fatalf("%q gives\n%s", value, got)
		}
	})
}

func FuzzParts(f *testing.F) {
	f.Add(script, mime.TypeScript, "a.sh", "")
	f.Add("packages: [é]\r\n", mime.TypeCloudConfig, "../x\"", "list(append)")
	f.Add("{}", "application/x-app", "a\nb", "")
	f.Fuzz(func(t *testing.T, content, contentType, filename, mergeType string) {
		c := config{Parts: partsOf(block{content, contentType, filename, mergeType}, block{content: script})}
		built, diagnostics := c.build(t.Context())
		again, _ := c.build(t.Context())
		if !bytes.Equal(built.userData, again.userData) || built.userData == nil && !diagnostics.HasError() && !strings.Contains(content+contentType+filename+mergeType, later) {
			t.Errorf("built %q and then %q, with %s", built.userData, again.userData, show(diagnostics))
		}
	})
}
