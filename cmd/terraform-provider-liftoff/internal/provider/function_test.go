package provider

import (
	"encoding/json"
	"math/big"
	"os"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/mime"
)

func hclText(s string) tftypes.Value {
	if s == later {
		return tftypes.NewValue(tftypes.String, tftypes.UnknownValue)
	}
	return tftypes.NewValue(tftypes.String, s)
}

// hclOf reads JSON as jsondecode does.
func hclOf(t *testing.T, source string) tftypes.Value {
	t.Helper()
	var decoded any
	if err := json.Unmarshal([]byte(source), &decoded); err != nil {
		t.Fatal(err)
	}
	return hclValue(decoded)
}

func hclValue(decoded any) tftypes.Value {
	switch decoded := decoded.(type) {
	case string:
		return hclText(decoded)
	case bool:
		return tftypes.NewValue(tftypes.Bool, decoded)
	case float64:
		return tftypes.NewValue(tftypes.Number, big.NewFloat(decoded))
	case []any:
		shape, items := tftypes.Tuple{ElementTypes: []tftypes.Type{}}, []tftypes.Value{}
		for i, item := range decoded {
			items = append(items, hclValue(item))
			shape.ElementTypes = append(shape.ElementTypes, items[i].Type())
		}
		return tftypes.NewValue(shape, items)
	case map[string]any:
		shape, entries := map[string]tftypes.Type{}, map[string]tftypes.Value{}
		for key, entry := range decoded {
			entries[key] = hclValue(entry)
			shape[key] = entries[key].Type()
		}
		return tftypes.NewValue(tftypes.Object{AttributeTypes: shape}, entries)
	}
	return tftypes.NewValue(tftypes.DynamicPseudoType, nil)
}

func TestCalls(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("web", 0o755); err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string]string{"a.sh": script, "large": strings.Repeat("x", maxAssets+1)} {
		if err := os.WriteFile(name, []byte(data), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	const labels = `"version: 1\ntarget: karpenter\neks: {labels: {ref: L}}"`
	scripts := strings.Repeat(`"a.sh",`, orderedParts)
	for name, test := range map[string]struct{ spec, options, want string }{
		"a path":          {`"web.yaml"`, `null`, "file(PATH)"},
		"a list":          {`[]`, `null`, "must be an object"},
		"no version":      {`{}`, `null`, "[spec-version]"},
		"too deep":        {`{"env":` + strings.Repeat("[", 70) + strings.Repeat("]", 70) + "}", `null`, "nested more than"},
		"misspelt option": {`{}`, `{"foldr": "."}`, `did you mean "folder"?`},
		"option's type":   {`{}`, `{"allow": "run-order"}`, "must be a list"},
		"options' type":   {`{}`, `"."`, "must be an object"},
		"line in content": {`{"version": 1, "parts": [{"content": "#cloud-config\npackges: [a]\n"}]}`, `null`, "spec.parts[0].content:2…[misspelt-key]"},
		"a warning":       {`{"version": 1}`, `{"allow": ["run-ordr"]}`, `"warnings":["liftoff warning…run-order`},
		"redacted":        {`{"version": 1, "report": {"log_group": "a b"}}`, `{"redact": true}`, "withheld"},

		"a map":           {labels, `{"values": {"L": {"tier": "web"}}}`, "tier=web"},
		"a hidden entry":  {labels, `{"values": {"L": {"tier": "hunter 2"}}}`, `values.L.tier: …***`},
		"an unused map":   {labels, `{"values": {"M": {}}}`, "no {ref: M}"},
		"unused number":   {`{"version": 1}`, `{"values": {"N": 1}}`, "[unused-set]"},
		"number in a sub": {`{"version": 1, "env": {"A": {"sub": "port-${N}"}, "B": {"ref": "N"}}}`, `{"values": {"N": 80}}`, "port-80"},

		"unknown in the spec": {`{"version": 1, "env": {"A": "(later)"}}`, `null`, "<unknown>"},
		"unknown in a map":    {labels, `{"values": {"L": {"tier": "(later)"}}}`, "<unknown>"},
		"unknown option":      {`{"version": 1}`, `{"target": "(later)"}`, "<unknown>"},
		"sure to fail":        {`{"version": 1, "env": {"A": {"ref": "A"}, "B": {"ref": "B"}}}`, `{"values": {"A": "(later)"}}`, `reference "B"`},

		"above the folder": {`{"version": 1, "parts": ["../a.sh"]}`, `{"folder": "web"}`, "outside…with base_dir"},
		"base_dir":         {`{"version": 1, "parts": ["../a.sh"]}`, `{"folder": "web", "base_dir": "."}`, "echo hello"},
		"base_dir below":   {`{"version": 1}`, `{"folder": ".", "base_dir": "web"}`, "does not hold"},
		"base_dir alone":   {`{"version": 1}`, `{"base_dir": "."}`, "set folder"},

		"assets_url":     {`{"version": 1, "parts": ["a.sh"]}`, `{"folder": ".", "assets_url": "s3://boot/web"}`, `"key":"web/` + plan.Digest([]byte(script))},
		"bad assets_url": {`{"version": 1}`, `{"assets_url": "boot"}`, "Invalid assets_url"},
		"large assets":   {`{"version": 1, "assets": "s3://boot/web", "files": [{"source": "large", "path": "/large"}]}`, `{"folder": "."}`, "at most 16 MiB"},
		"many parts":     {`{"version": 1, "parts": [` + scripts + `"a.sh"]}`, `{"folder": "."}`, "parts has 11 entries"},
		"bottlerocket":   {`{"version": 1, "target": "karpenter", "eks": {"family": "bottlerocket", "labels": {"a": "b"}}}`, `null`, `"notes":[],"parts":<null>`},
	} {
		t.Run(name, func(t *testing.T) {
			built, err := call(t.Context(), hclOf(t, test.spec), hclOf(t, test.options))
			got := built.String()
			if err != nil {
				got = err.Error()
			}
			if !holdsInOrder(got, strings.Split(test.want, "…")) || strings.Contains(got, "hunter") {
				t.Errorf("want %s, got %.1500s", test.want, got)
			}
		})
	}
}

func TestAnObjectsTextStaysText(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		value := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"null", "no", "010", "~", "{ref: A}", "${A}", "!Ref ", "#", ": ", "\n", `"`, "é"}), 1, 3).Draw(r, "value"), "")
		c, _, err := configOf(hclValue(map[string]any{"version": 1.0, "env": map[string]any{"A": value}}), hclValue(nil))
		built, diagnostics := c.build(t.Context())
		document, _ := mime.Read(built.userData)
		if err != nil || len(document.Parts) == 0 {
			r.Fatal(err, show(diagnostics))
		}
		if carried, err := plan.FromBoothook(document.Parts[0].Body); err != nil || carried.Env["A"].Text != value {
			r.Fatalf("%q became %v, %v", value, carried.Env, err)
		}
	})
}

func TestPartsBesideASpec(t *testing.T) {
	for name, test := range map[string]struct {
		config
		want string
	}{
		"a fault in a block": {config{Spec: specOf(""), Folder: text(".."), Parts: partsOf(block{"packges: [a]\n", mime.TypeCloudConfig, "a", ""})}, "Error at part[0].content: part[0]/a:1:1"},
		"all empty":          {config{Spec: specOf(""), Parts: partsOf(block{})}, ""},
		"a block may mend":   {config{Spec: specOf("target: eks-self-managed"), Parts: partsOf(block{content: later})}, ""},
		"no block can mend":  {config{Spec: specOf("prts: []"), Parts: partsOf(block{content: later})}, "Error at spec: "},
		"unknown base_dir":   {config{Spec: specOf("parts: [../a.sh]"), Folder: text("."), BaseDir: text(later)}, ""},
		"sensitive":          {config{Spec: specOf("report: {log_group: a b}"), sensitive: true}, "withheld"},
	} {
		_, diagnostics := test.build(t.Context())
		if got := strings.Join(show(diagnostics), "\n"); !strings.Contains(got, test.want) || test.want == "" && got != "" {
			t.Errorf("%s: want %q, got %s", name, test.want, got)
		}
	}
}
