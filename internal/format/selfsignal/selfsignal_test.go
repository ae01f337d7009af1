package selfsignal_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/mime"
)

// calls gives the line of each script's one call.
var calls = map[string]int{
	"/opt/aws/bin/cfn-signal -e $? --stack ${AWS::StackName}":     1,
	"true\nsudo -u root env A=b timeout 9 cfn-signal -e 0":        2,
	"exec liftoff signal --stack s":                               1,
	"/usr/bin/liftoff exec --stack s -- ls --help":                1,
	"trap '/opt/aws/bin/cfn-signal -e $?' EXIT":                   1,
	"done_() {\n  \"$S\" -e 1\n}\nS=/opt/aws/bin/cfn-signal":      2,
	"S=$(command -v cfn-signal)\n$S -e 0":                         2,
	"export S='liftoff signal'\n$S -e 0":                          2,
	"c=(cfn-signal -e 0)\n\"${c[@]}\"":                            2,
	"\"$BIN/cfn-signal\" url":                                     1,
	"${S:-cfn-signal} url":                                        1,
	"sudo bash -ec \"make && cfn-signal -e 0\"":                   1,
	"su -c 'cfn-signal -e 0' root":                                1,
	"out=$(cfn-signal -e 0)":                                      1,
	"again 3 cfn-signal --stack s":                                1,
	"bash <<EOF\ntrue\ncfn-signal -e 0\nEOF":                      3,
	"cat >u <<'EOF'\n[Service]\nExecStart=-/bin/cfn-signal\nEOF":  3,
	"#!/usr/bin/python3\n# cfn-signal\nrun(['cfn-signal', '-e'])": 3,
	"if then (\necho cfn-signal\ncfn-signal -e 0":                 3,
}

var mentions = []string{
	"aws cloudformation signal-resource help", "echo aws cloudformation signal-resource", "curl -T f https://example.com/UniqueId",
	"# cfn-signal -e 0", "true # cfn-signal", "echo cfn-signal -e 0", "sudo echo 'cfn-signal -e 0'", "which cfn-signal",
	"command -v cfn-signal", "sudo ln -s /usr/local/bin/cfn-signal /opt/aws/bin/cfn-signal", "yum install -y /opt/aws/bin/cfn-signal",
	"cfn-signal --help", "liftoff signal -h", "liftoff status", "S=/opt/aws/bin/cfn-signal", "[ -e /opt/aws/bin/cfn-signal ]",
	"sh -c 'echo cfn-signal'", "cat >notes <<EOF\ncfn-signal -e 0\nEOF", "./cfn-signal-check.sh", "#!/usr/bin/python3\nprint('cfn-signal')",
	"for f in cfn-signal cfn-init; do ln -s /usr/bin/$f /opt/; done",
}

func TestCallsAreFoundAtTheirLines(t *testing.T) {
	for script, line := range calls {
		if got := selfsignal.CallsIn([]byte(script)); !slices.Equal(got, []selfsignal.Call{{Line: line}}) {
			t.Errorf("%q: got %v, want line %d", script, got, line)
		}
	}
}

func TestMentionsAreNotCalls(t *testing.T) {
	for _, script := range mentions {
		if got := selfsignal.CallsIn([]byte(script)); got != nil {
			t.Errorf("%q: got %v", script, got)
		}
	}
}

func TestParts(t *testing.T) {
	const config = `#cloud-config
packages: [cfn-signal]
runcmd:
  - S=cfn-signal
  - [sh, -c, "cfn-signal -e 0"]
  - |
    true
    $S -e 0
  - [echo, cfn-signal]
bootcmd:
  - [liftoff, signal]
write_files:
  - {path: /notes, content: cfn-signal -e 0}
  - {path: /done, content: "#!/bin/sh\ncfn-signal -e 0"}
`
	got := selfsignal.Calls([]mime.Part{
		{Type: mime.TypeScript, Body: []byte("cfn-signal"), Dropped: true},
		{Type: mime.TypeCloudConfig, Body: []byte(config)},
		{Type: mime.TypeJinja, Body: []byte("## template: jinja\n#!/bin/sh\ncfn-signal --region {{ v1.region }}\n")},
		{Type: mime.TypeNodeConfig, Body: []byte("cfn-signal")},
	})
	if want := []selfsignal.Call{{Part: 1, Line: 5}, {Part: 1, Line: 8}, {Part: 1, Line: 11}, {Part: 1, Line: 14}, {Part: 2, Line: 3}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDeepNestingIsMatchedAsText(t *testing.T) {
	if got := selfsignal.CallsIn([]byte(strings.Repeat("( ", 1<<20) + "cfn-signal")); len(got) != 1 {
		t.Errorf("got %v", got)
	}
}

func TestACommentIsNeverACall(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		script := "# " + rapid.StringMatching(`[ -~]*`).Draw(t, "text") + " cfn-signal -e 0\n"
		if got := selfsignal.CallsIn([]byte(script)); got != nil {
			t.Fatalf("got %v", got)
		}
	})
}

func FuzzCallsIn(f *testing.F) {
	for script := range calls {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		for _, call := range selfsignal.CallsIn([]byte(script)) {
			if call.Line < 1 || call.Line > strings.Count(script, "\n")+1 {
				t.Errorf("line %d is outside the script", call.Line)
			}
		}
		for _, command := range selfsignal.CommandsIn([]byte(script)) {
			if misuse := command.Misuse(); (misuse.Problem == "") != (misuse.Fix == "") || misuse.Problem != "" && command.LacksRegion() {
				t.Errorf("%q: %+v", command.Words, misuse)
			}
		}
	})
}
