package terraform

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/tftemplate"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

func TestPlanAndState(t *testing.T) {
	guesttest.Slow(t)
	settings := settingsFor(t, findInstalled(t, "terraform-providers/plugins"))
	for _, name := range []string{"terraform", "tofu"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := tool{findTool(t, name), settings}.open(t, "testdata/fleet")
			m.write("terraform.tfstate", m.read("before.json"))
			m.run(0, "plan", "-refresh=false", "-out=plan")
			m.write("plan.json", m.run(0, "show", "-json", "plan"))
			m.write("state.json", m.run(0, "show", "-json"))

			const module = `module.workers["a.b"].`
			m.expectFindings("plan.json", map[string][]string{
				"misspelt-key": {
					"aws_instance.plain", "aws_instance.zipped", "aws_launch_template.secret", "aws_launch_template.derived",
					"data.cloudinit_config.secret", module + "data.cloudinit_config.this", module + "aws_launch_template.this[0]",
				},
				"not-evaluated":     {"aws_instance.later", "aws_launch_configuration.old"},
				"refused-by-target": {module + "aws_launch_template.this[0]"},
			})
			for _, state := range []string{"state.json", "terraform.tfstate"} {
				m.expectFindings(state, map[string][]string{"misspelt-key": {"aws_instance.plain", "aws_launch_template.secret"}})
			}

			changes := string(m.liftoffExits(1, "diff", "plan.json"))
			for _, want := range []string{
				"httpd -> nginx", "The instance aws_instance.plain is stopped and started",
				"The launch template aws_launch_template.secret gets a new version", "+ aws_instance.zipped",
			} {
				if !strings.Contains(changes, want) {
					t.Errorf("diff does not say %q:\n%s", want, changes)
				}
			}
			m.liftoff("diff", "state.json", "terraform.tfstate")
			shown := changes + string(m.liftoffExits(1, "lint", "plan.json")) + string(m.liftoffExits(1, "diff", "--json", "plan.json"))
			if strings.Contains(shown, "swordfish") || strings.Contains(shown, "marlin") {
				t.Errorf("a sensitive value is shown:\n%s", shown)
			}
		})
	}
}

// expectFindings takes, for each rule, every address that must have it.
func (m module) expectFindings(file string, want map[string][]string) {
	m.t.Helper()
	var got struct{ Findings diag.Findings }
	must(m.t, json.Unmarshal(m.liftoffExits(1, "lint", "--format", "json", file), &got))
	for id, addresses := range want {
		found := slices.DeleteFunc(slices.Clone(got.Findings), func(f diag.Finding) bool { return f.Rule != id })
		lacks := func(address string) bool {
			return !slices.ContainsFunc(found, func(f diag.Finding) bool { return strings.Contains(f.Message, address) })
		}
		if len(found) != len(addresses) || slices.ContainsFunc(addresses, lacks) {
			m.t.Errorf("%s: want %s for %q, got\n%s", file, id, addresses, got.Findings)
		}
	}
}

// TestTemplates holds escapes, the reach of ~ and refusals to what templatefile does.
func TestTemplates(t *testing.T) {
	guesttest.Slow(t)
	sources := []string{
		"$${a} %%{b} $$${c} $$ $v %% ${v}\n",
		"a:\n%{ for p in list ~}\n  - ${p}\n%{ endfor ~}\n\nb: 1\n",
		"a:\n  %{ for p in list ~}\n  - ${p}\n  %{ endfor ~}\nb: 1\n",
		"a \n\n%{~ if yes ~}  \n\n b\n  %{~ else }c%{ endif ~} d ${~ v ~} e\n",
		"a ${lookup({ \"}\" = \"${v}\" }, \"}\")} ${ # }\n v /* \" */ }\n",
		"${v:-b}", "${#list}", "${list[@]}", "${v%.*}", "${v//a/b}", "${v^^}", "%{http_code}", "%{ if yes }", "%{ endfor }", "${v",
	}
	for _, name := range []string{"terraform", "tofu"} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			must(t, os.WriteFile(filepath.Join(dir, "main.tf"),
				[]byte(`output "text" { value = templatefile("t.tftpl", { v = "V", list = ["V"], yes = true }) }`), 0o644))
			m := tool{findTool(t, name), settingsFor(t, t.TempDir())}.open(t, dir)
			for _, source := range sources {
				m.write("t.tftpl", source)
				template, _ := tftemplate.Parse("t.tftpl", []byte(source))
				if template == nil {
					m.run(1, "plan")
					continue
				}
				m.run(0, "apply", "-auto-approve")
				if got, want := ref.Replace(string(template.Fullest().Data), "V"), m.run(0, "output", "-raw", "text"); got != want {
					t.Errorf("%q gives %q, and templatefile %q", source, got, want)
				}
			}
		})
	}
}
