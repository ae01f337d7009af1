package lint_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const jinja = "## template: jinja\n"

func TestTemplates(t *testing.T) {
	const sh, config = "#!/bin/bash -e\n", "#cloud-config\n"
	for text, want := range map[string]string{
		sh + "echo ${#a[@]} {{ v1.region }}":                     "unclosed-jinja-tag@3",
		sh + "{% if a %}\necho {{ b\n{% endif %}":                "unclosed-jinja-tag@4",
		sh + "{% raw %}echo ${#a[@]}{% endraw %} {# it's so #}":  "",
		sh + "echo {{ v1.region }}\ncloud-init status --wait":    "waits-for-cloud-init@4",
		sh + "{% if a %}\ncloud-init status --wait\n{% endif %}": "",
		config + "runcmd:\n- echo a: b\nhostname: {{ v1.id }}":   "command-not-text@4",
		config + "packages: {{ list }}\n{{ key }}: 1":            "",
		config + "hostname: a\n{{ more }}":                       "",
		config + "password: hunter2":                             "plain-password@3",
	} {
		if got := check(jinja + text + "\n"); brief(got) != want {
			t.Errorf("%q: want %q, got\n%s", text, want, got)
		}
	}
}

func TestAnyTemplateIsSurvived(t *testing.T) {
	piece := rapid.SampledFrom(strings.Split("{{,}},{%,%},{#,#},{,-,raw,endraw,a: ,\n,'", ","))
	rapid.Check(t, func(t *rapid.T) {
		checkAnything(t, jinja+"#cloud-config\n"+strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), ""))
	})
}

func FuzzTemplate(f *testing.F) {
	f.Add("#!/bin/sh\n{% raw %}${#a}{% endraw %} {{ a }} {# b #}")
	f.Fuzz(func(t *testing.T, text string) { checkAnything(t, jinja+text) })
}
