package terraform

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/liftoff/liftoff/internal/author/embedded"
)

func change(address, change string) string {
	parts := strings.Split(address, ".")
	return fmt.Sprintf(`{"address": %q, "mode": "managed", "type": %q, "change": {%s}}`, address, parts[len(parts)-2], change)
}

func plan(rest string, changes ...string) string {
	return `{"format_version": "1.2", "resource_changes": [` + "\n" + strings.Join(changes, ",\n") + "\n]" + rest + "}"
}

func describe(v embedded.Value) string {
	text := string(v.Data) + v.Unknown
	if v.Absent {
		text = "none"
	}
	if v.Sensitive {
		text += " (sensitive)"
	}
	return text
}

const state = `{"values": {"root_module": {"child_modules": [{"child_modules": [{"resources": [
	{"address": "module.a.module.b.data.cloudinit_config.c", "mode": "data", "type": "cloudinit_config",
	 "values": {"rendered": "IyE="}, "sensitive_values": {"part": [{}, {"content": true}]}},
	{"address": "data.aws_instance.theirs", "mode": "data", "type": "aws_instance", "values": {"user_data": "#!theirs"}},
	{"address": "aws_instance.a", "mode": "managed", "type": "aws_instance", "values": {"user_data": "#!stored"}}]}]}]}}}`

var cases = map[string]struct{ file, want string }{
	"encodings": {
		plan("", change("aws_instance.a", `"after": {"user_data": "#!a", "user_data_base64": null}`),
			change("aws_launch_configuration.b", `"after": {"user_data_base64": "IyFi"}`),
			change("aws_iam_role.c", `"after": {"user_data": "#!c"}`)),
		"aws_instance.a: #!a\naws_launch_configuration.b: #!b\n",
	},
	"hashes": {
		plan("", change("aws_instance.a", `"after": {"user_data": "`+strings.Repeat("1a", 20)+`"}`),
			change("aws_instance.empty", `"after": {"user_data": "`+digestOfNothing+`"}`)),
		"aws_instance.a: stored only as a hash, which user_data_base64 avoids\n",
	},
	"unknown only if it is set": {
		plan(`, "configuration": {"root_module": {"module_calls": {"m": {"module": {"resources": [
			{"address": "aws_instance.bare", "expressions": {}}, {"address": "aws_instance.set", "expressions": {"user_data": {}}}]}}}}}`,
			change(`module.m["a]"].aws_instance.bare[0]`, `"after": {}, "after_unknown": {"user_data": true}`),
			change("module.m[1].aws_instance.set", `"after": {}, "after_unknown": {"user_data": true}`)),
		"module.m[1].aws_instance.set: known only after apply\n",
	},
	"before and after": {
		plan("", change("aws_instance.a", `"before": {"user_data": "#!a"}, "after": null`),
			change("aws_instance.b", `"before": {"user_data": "#!a"}, "after": {"user_data": "#!b"}, "after_sensitive": {"user_data": true}`),
			`{"address": "aws_instance.b", "type": "aws_instance", "deposed": "1", "change": {"before": {"user_data": "#!old"}}}`),
		"aws_instance.a: #!a -> none\naws_instance.b: #!a (sensitive) -> #!b (sensitive)\n",
	},
	"a data source in the prior state, and a copy of its secret": {
		plan(`, "prior_state": `+state, change("aws_launch_template.a", `"after": {"user_data": "IyE="}`)),
		"aws_launch_template.a: #! (sensitive)\nmodule.a.module.b.data.cloudinit_config.c: #! (sensitive)\n",
	},
	"a sensitive variable whose mark was lost": {
		plan(`, "variables": {"db": {"value": {"keys": ["swordfish"]}}, "env": {"value": "prod"}, "name": {"value": "website"}},
			"configuration": {"root_module": {"variables": {"db": {"sensitive": true}, "env": {"sensitive": true}, "name": {}}}}`,
			change("aws_instance.a", `"after": {"user_data": "#!a swordfish"}`),
			change("aws_instance.b", `"before": {"user_data": "#!b swordfish"}, "after": {"user_data": "#!b prod website"}`)),
		"aws_instance.a: #!a swordfish (sensitive)\naws_instance.b: #!b swordfish (sensitive) -> #!b prod website\n",
	},
	"state": {state, "module.a.module.b.data.cloudinit_config.c: #! (sensitive)\naws_instance.a: #!stored\n"},
	"a state file": {
		`{"version": 4, "resources": [{"module": "module.m", "mode": "managed", "type": "aws_instance", "name": "a", "instances": [
			{"index_key": 0, "attributes": {"user_data": "#!a"}},
			{"index_key": "k", "attributes": {"user_data": "#!b"}, "sensitive_attributes": [[{"type": "get_attr", "value": "user_data"}]]}]}]}`,
		"module.m.aws_instance.a[0]: #!a\nmodule.m.aws_instance.a[\"k\"]: #!b (sensitive)\n",
	},
}

func TestRead(t *testing.T) {
	for name, c := range cases {
		all, findings := Read("p.json", []byte(c.file))
		var got strings.Builder
		for _, u := range all {
			if got.WriteString(u.Name + ": "); u.Before != nil {
				got.WriteString(describe(*u.Before) + " -> ")
			}
			got.WriteString(describe(u.Value) + "\n")
		}
		if got.String() != c.want || len(findings) > 0 {
			t.Errorf("%s: got\n%swant\n%s%s", name, &got, c.want, findings)
		}
		saved, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(c.file, "\n", "\r\n"))
		if again, _ := Read("p.json", []byte(saved)); !reflect.DeepEqual(again, all) {
			t.Errorf("%s: as PowerShell saves it, got %+v", name, again)
		}
	}
}

func TestCompressedCopyIsSensitive(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte("#!"))
	_ = w.Close()
	all, _ := Read("p.json", []byte(plan(`, "prior_state": `+state,
		change("aws_launch_template.a", `"after": {"user_data": "`+base64.StdEncoding.EncodeToString(packed.Bytes())+`"}`))))
	if !all[0].Sensitive {
		t.Errorf("got %+v", all[0])
	}
}

func TestPosition(t *testing.T) {
	file := strings.ReplaceAll(cases["encodings"].file, "\n", "")
	all, _ := Read("p.json", []byte(file))
	if at := all[1].At; at.Line != 1 || at.Column != 1+strings.Index(file, `"IyFi"`) {
		t.Errorf("the value is not at %v", at)
	}
}

func TestLaunch(t *testing.T) {
	all, _ := Read("p.json", []byte(plan(`, "configuration": {"root_module": {"resources": [{"address": "aws_launch_template.a"},
		{"address": "aws_eks_node_group.g", "type": "aws_eks_node_group", "expressions": {"launch_template": [{"id": {"references": ["aws_launch_template.a"]}}]}}]}}`,
		change("aws_launch_template.a", `"after": {"user_data": "IyE=", "image_id": "resolve:ssm:/p", "metadata_options": [{"http_tokens": "required"}]}`),
		change("aws_launch_template.b", `"after": {"user_data": "IyE="}`))))
	if a, b := all[0], all[1]; !a.Launch.IsNode() || !a.Launch.CustomImage || a.Image != "/p" || a.Tokens != "required" || b.Launch.IsNode() {
		t.Errorf("got %+v", all)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ file, want string }{
		{"{\n\"format_version\": ", "p.json:2:18: error: invalid JSON"},
		{`{"format_version": "2.0"}`, "not a version"},
		{`{"version": 3, "terraform_version": "0.11.0"}`, "not a version"},
		{`{"encrypted_data": "a"}`, "encrypted"},
		{`{"resource_changes": [1]}`, "not a resource"},
		{state, "state and not a plan"},
		{plan("", change("aws_launch_template.a", `"after": {"user_data": "#!/bin/sh"}`)), "base64encode()"},
		{strings.Repeat(" ", MaxBytes+1), "input-limit"},
		{strings.Repeat(`{"values":`, 20_000), "invalid JSON"},
	} {
		if _, findings := ReadPlan("p.json", []byte(c.file)); !strings.Contains(findings.String(), c.want) {
			t.Errorf("%.40q: want %q, got %s", c.file, c.want, findings)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range cases {
		f.Add(c.file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		all, _ := Read("p.json", []byte(file))
		for _, u := range all {
			if u.At.Line < 1 || len(u.Data) > 0 && (u.Absent || u.Unknown != "") {
				t.Fatalf("got %+v", u)
			}
		}
	})
}
