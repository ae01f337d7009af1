package lint_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/lint"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// graded lists findings as severity rule.
func graded(findings diag.Findings) string {
	var listed []string
	for _, f := range findings {
		listed = append(listed, fmt.Sprint(f.Severity, " ", f.Rule))
	}
	return strings.Join(listed, ", ")
}

func TestIgnoredKeysInFiles(t *testing.T) {
	for name, want := range map[string]string{"final-modules-replaced.mime": "module-not-run@10", "key-indented-too-far.yaml": "misplaced-key@5"} {
		text, err := os.ReadFile("testdata/mistakes/" + name)
		if found := check(string(text)); err != nil || brief(found) != want || !found.HasErrors() {
			t.Errorf("%s: want the error %s, got %v\n%s", name, want, err, found)
		}
	}
}

func TestWorkThatIsNotDone(t *testing.T) {
	const (
		config    = "Content-Type: text/cloud-config\n\n#cloud-config\n"
		script    = "Content-Type: text/x-shellscript\n\n#!/bin/sh -e\n"
		template  = "Content-Type: text/jinja2\n\n## template: jinja\n#cloud-config\n"
		everyBoot = config + "cloud_final_modules: [[scripts-user, always]]"
		packages  = config + "packages: [jq]"
		reboot    = "power_state: {mode: reboot}"
	)
	var anywhere nodeconfig.Launch
	managed := nodeconfig.Launch{Target: nodeconfig.Managed}
	for _, c := range []struct {
		launch nodeconfig.Launch
		parts  []string
		want   string
	}{
		{anywhere, []string{everyBoot, script + "true", config + "runcmd: [ls]\nwrite_files: [{path: /a}]"}, ""},
		{anywhere, []string{everyBoot, packages}, "error module-not-run"},
		{anywhere, []string{everyBoot, packages, "Content-Type: text/x-include-url\n\nhttps://example.com/a"}, "warning module-not-run"},
		{anywhere, []string{everyBoot, "Content-Type: text/x-shellscript-per-boot\n\n#!/bin/sh -e\ntrue"}, "error script-not-run"},
		{anywhere, []string{config + "cloud_final_modules: [phone-home]", script + "true", script + "ls"}, "error script-not-run"},
		{anywhere, []string{config + "cloud_final_modules: []\ncloud_config_modules: [scripts-user]", script + "true"}, ""},
		{anywhere, []string{packages}, ""},
		{anywhere, []string{config + reboot}, "warning power-state-cancelled"},
		{anywhere, []string{template + reboot}, "warning power-state-cancelled"},
		{anywhere, []string{config + "power_state: {mode: reboot, condition: true}"}, ""},

		{managed, []string{packages}, "error module-not-run"},
		{managed, []string{everyBoot, packages}, "error module-not-run"},
		{managed, []string{config + "packages: []\npackage_update: false\nyum_repos: {a: {baseurl: b}}"}, ""},
		{managed, []string{packages + "\ncloud_final_modules: [package-update-upgrade-install]"}, ""},
		{managed, []string{packages + "\nbootcmd: [sed -i s/^#// /etc/cloud/cloud.cfg]"}, "warning module-not-run"},
		{managed, []string{config + reboot}, "error power-state-cancelled"},
	} {
		text := "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=B\n\n--B\n" + strings.Join(c.parts, "\n--B\n") + "\n--B--\n"
		if found := lint.UserDataFor([]byte(text), yamlx.InFile("f"), c.launch); graded(found) != c.want {
			t.Errorf("%q for %q: want %q, got\n%s", c.parts, c.launch.Target, c.want, found)
		}
	}
}
