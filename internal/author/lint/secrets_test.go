package lint_test

import (
	"strings"
	"testing"
)

func TestPasswordsInCommandsAndFiles(t *testing.T) {
	const sh, file = "#!/bin/bash\n", "#cloud-config\nwrite_files:\n- path: /a\n  content: |\n    a: b\n    "
	for text, want := range map[string]string{
		sh + "DB_PASS=hunter2":                    "plain-password@2",
		sh + "BYPASS=always":                      "",
		sh + "chpasswd <<< 'root:hunter2'":        "plain-password@2",
		sh + `chpasswd <<< "root:$A"`:             "",
		sh + "echo hunter2 | passwd --stdin root": "plain-password@2",
		sh + "passwd --stdin root <<< hunter2":    "plain-password@2",
		sh + `echo "$A" | passwd --stdin root`:    "",
		file + "password: hunter2":                "plain-password@6",
		file + "db_password = hunter2":            "plain-password@6",
		file + "PASSWORD=hunter2":                 "plain-password@6",
		file + `{"password": "hunter2"}`:          "plain-password@6",
		file + "password: ${A}":                   "",
		file + "ask_password: false":              "",
		"#cloud-config\npassword: *hunter2":       "invalid-yaml@2",
	} {
		if got := check(text + "\n"); brief(got) != want || strings.Contains(got.String(), "hunter2") {
			t.Errorf("%q: want %q, got\n%s", text, want, got)
		}
	}
}
