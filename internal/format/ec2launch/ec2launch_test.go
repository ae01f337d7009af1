package ec2launch_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/ec2launch"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

const (
	tagged = "<powershell>\ndir\n</powershell>\n"
	tasks  = "version: 1.1\ntasks:\n"
	task   = "- task: executeScript\n  inputs:\n  - frequency: once\n    type: batch\n    content: |\n      dir\n"
)

// cases gives, for each input, where its scripts start and then its findings.
var cases = map[string]string{
	tagged: "PowerShell:1",
	"\n# Web\n<script>a</script>\n" + tagged + "<persist> True </persist>": "cmd:3 PowerShell:4",
	"<powershell>\n'<script>a</script>' > b\n</POWERSHELL>":                "PowerShell:1",
	tagged + "# <persist>true</persist>\n<!-- end -->\n":                   "PowerShell:1",
	tagged + "<persist>" + ref.Unknown + "</persist>":                      "PowerShell:1",
	"<powershell>\n" + ref.Unknown + "\n":                                  "PowerShell:1",
	base64.StdEncoding.EncodeToString([]byte(tagged)):                      "PowerShell:1",
	"MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=B\n\n--B\nContent-Type: text/x-shellscript\n\n" + tagged + "--B--\n": "PowerShell:7",

	"<powershell>\ndir\n<powershell>":    "PowerShell:1 error windows-tag:1",
	"<powershell>\ndir\n</script>":       "PowerShell:1 error windows-tag:1",
	"<powershel>\ndir\n</powershel>":     "error windows-tag:1",
	"dir\n</powershell>\n":               "error windows-tag:2",
	tagged + tagged:                      "PowerShell:1 PowerShell:4 warning windows-tag:4",
	tagged + "\nRestart-Computer\n":      "PowerShell:1 warning windows-tag:5",
	tagged + "<persist>yes</persist>":    "PowerShell:1 warning windows-tag:4",
	tagged + "<persist>true":             "PowerShell:1 warning windows-tag:4",
	tagged + "<persists>true</persists>": "PowerShell:1 warning windows-tag:4",

	tasks + task:                                            "cmd:8",
	"# Web\n---\n" + tasks + task:                           "cmd:10",
	"version: 1.1\ntasks: []\n":                             "",
	tasks + "- task: " + ref.Unknown:                        "",
	"tasks:\n" + task:                                       "cmd:7 warning windows-task:1",
	tasks + task + task:                                     "cmd:8 cmd:14 warning windows-task:9",
	tasks + "- task: executeScript\n":                       "warning windows-task:3",
	tasks + "  task: startSsm\n":                            "warning windows-task:3",
	tasks + "- task: startSsm\n- a: b":                      "warning windows-task:4",
	tasks + "- task: startSsm\n a: [":                       "error invalid-yaml:4",
	tasks + strings.Replace(task, "once", "daily", 1):       "cmd:8 warning windows-task:5",
	tasks + strings.Replace(task, "content", "contents", 1): "warning windows-task:5",
}

func TestRead(t *testing.T) {
	for input, want := range cases {
		for _, saved := range []string{input, "\ufeff" + strings.ReplaceAll(input, "\n", "\r\n")} {
			document, findings := ec2launch.Read([]byte(saved), yamlx.InFile("f"))
			var said []string
			for _, script := range document.Scripts {
				said = append(said, fmt.Sprintf("%s:%d", script.Shell, script.LineAt(1).Line))
			}
			for _, f := range findings {
				said = append(said, fmt.Sprintf("%s %s:%d", f.Severity, f.Rule, f.Line))
			}
			if got, is := strings.Join(said, " "), ec2launch.Is([]byte(saved)); got != want || !is {
				t.Errorf("%q: got %q, want %q; Is: %t", saved, got, want, is)
			}
		}
	}
}

func TestOtherFilesAreNotForWindows(t *testing.T) {
	for _, input := range []string{
		"",
		"#!/bin/sh\ncat <<E\n" + tagged,
		"#cloud-config\n" + tasks + task,
		"version: 1\nparts:\n- content: |\n    tasks:\n    - task: executeScript\n",
		"version: '3'\ntasks:\n  all:\n    cmds:\n      - task: build\n",
		`{"version": "2.0.0", "tasks": [{"type": "gulp", "task": "build"}]}`,
		"Resources:\n  A:\n    UserData: |\n      <powershell>\n      </powershell>\n",
		"<html>\n<script>a</script>\n",
		"MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=B\n\n--B\n\n#!/bin/sh\necho '<script></script>'\n--B--\n",
	} {
		if ec2launch.Is([]byte(input)) {
			t.Errorf("%q is taken for Windows user data", input)
		}
	}
}

func TestReadIsBounded(t *testing.T) {
	_, findings := ec2launch.Read([]byte(tagged+strings.Repeat(" ", mime.MaxInput)), yamlx.InFile("f"))
	if len(findings) != 1 || findings[0].Rule != "input-limit" {
		t.Errorf("past the limit: %v", findings)
	}
	if _, findings = ec2launch.Read([]byte(strings.Repeat("</script>", 10_000)), yamlx.InFile("f")); len(findings) != 100 {
		t.Errorf("%d findings, want 100", len(findings))
	}
}

func FuzzRead(f *testing.F) {
	for input := range cases {
		f.Add([]byte(input))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		ec2launch.Is(data)
		_, findings := ec2launch.Read(data, yamlx.InFile("f"))
		for _, finding := range findings {
			if finding.File != "f" || finding.Line < 1 {
				t.Fatalf("%+v points nowhere", finding)
			}
		}
	})
}
