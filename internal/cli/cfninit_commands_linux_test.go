package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func (t *initTrial) await(name, text string) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		if data, _ := os.ReadFile(t.path(name)); strings.Contains(string(data), text) {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%s never had %q", name, text)
		}
	}
}

// untilReleased is shell that waits for the file release, but not for ever.
const untilReleased = `timeout 60 sh -c 'until [ -e release ]; do sleep 0.01; done'`

func TestCFNInitCommandsRunInCodePointOrder(test *testing.T) {
	t := newInitTrial(test)
	t.succeeds(t.config(`"commands": {"a": {"command": "echo a >> order"}, "B": {"command": "echo B >> order"},
		"2": {"command": "echo 2 >> order", "waitAfterCompletion": "forever"}, "10": {"command": "echo 10 >> order"}}`))
	t.holds("order", "10\n2\nB\na\n")
}

func TestCFNInitCommandKeys(test *testing.T) {
	t := newInitTrial(test)
	t.env = append(t.env, "HOME=/home/me", "INHERITED=yes")
	t.put("home/me/bin/tool", "#!/bin/sh\necho own > ran\n", 0o755)
	t.succeeds(t.config(`"commands": {
		"argv": {"command": ["touch", "$HOME; x"]},
		"cwd": {"command": ["tool"], "cwd": "~/bin", "env": {"PATH": "."}, "test": "test -x tool && test $PATH = ."},
		"defaults": {"defaults": "echo '{\"command\": \"echo $A > defaults\", \"env\": {\"A\": \"lost\"}}'", "env": {"A": "own"}},
		"empty": {"command": "echo $INHERITED > empty", "env": {}},
		"replaced": {"command": "echo $A-$HOME-$INHERITED > replaced", "env": {"A": 1}, "test": ["true"]},
		"skipped": {"command": "touch skipped", "test": ["false"]}}`))
	t.holds("$HOME; x", "")
	t.holds("home/me/bin/ran", "own\n")
	t.holds("defaults", "own\n")
	t.holds("empty", "yes\n")
	t.holds("replaced", "1--\n")
	t.lacks("skipped")

	t.ends(t.config(`"commands": {"a": {"cwd": "/"}}`), 1, "config.commands.a")
	t.ends(t.config(`"commands": {"a": {"command": ["no-such-program"]}}`), 1, "Command a failed")
	t.ends(t.config(`"commands": {"a": {"command": "true", "test": "true", "cwd": "/absent"}}`), 1, "/absent, is not a folder")
	t.ends(t.config(`"commands": {"a": {"defaults": "echo words"}}`), 1, "did not print a JSON object")
}

func TestCFNInitRunAsGoesThroughSu(test *testing.T) {
	t := newInitTrial(test)
	t.put("bin/su", "#!/bin/sh\nprintf '[%s]' \"$@\" >> su.calls\n", 0o755)
	t.env = append(t.env, "PATH="+t.path("bin"))
	t.succeeds(t.config(`"commands": {"a": {"command": "'id -u' more", "runas": "app"}, "b": {"command": ["echo", "a b"], "runas": "app"}}`))
	t.holds("su.calls", "[app][-c][id -u][more][app][-c]['echo' 'a b']")
}

func TestCFNInitBooleans(test *testing.T) {
	t := newInitTrial(test)
	for value, status := range map[string]int{`true`: 0, `1`: 0, `" Yes "`: 0, `"y"`: 0, `"1"`: 0, `"TRUE"`: 0, `"on"`: 1, `false`: 1} {
		if got := t.config(`"commands": {"a": {"command": "false", "ignoreErrors": %s}}`, value); got.status != status {
			t.Errorf("ignoreErrors: %s gave %+v", value, got)
		}
	}
}

func TestCFNInitLogsOutputAsItComes(test *testing.T) {
	t := newInitTrial(test)
	t.stdin = initOf(`"config": {"commands": {"a": {"test": "echo tested", "command": "echo out; echo err >&2; ` + untilReleased + `"}}}`)
	cmd := t.command("cfn-init", "-")
	t.must(cmd.Start())
	t.await("var/log/cfn-init-cmd.log", "[INFO] err\n")
	t.mentions("var/log/cfn-init-cmd.log", "[INFO] tested\n", "[INFO] out\n")
	t.put("release", "", 0o644)
	t.must(cmd.Wait())
}

func TestCFNInitNeitherAwaitsNorKillsABackgroundChild(test *testing.T) {
	t := newInitTrial(test)
	t.succeeds(t.config(`"commands": {"a": {"command": "(` + untilReleased + ` && head -c 200000 /dev/zero && echo alive > child) & echo started"}}`))
	t.mentions("var/log/cfn-init-cmd.log", "[INFO] started\n")
	t.put("release", "", 0o644)
	t.await("child", "alive")
}

func TestCFNInitMasksSecrets(test *testing.T) {
	t := newInitTrial(test)
	got := t.apply(`{"AWS::CloudFormation::Authentication": {"a": {"type": "basic", "username": "me", "password": "hush-one", "uris": "example.com"}},
		"AWS::CloudFormation::Init": {"config": {
		"files": {"/conf": {"content": "{{db.password}} hush-one\n", "context": {"db": {"password": "hush-two"}}}, "/quiet": {"content": "hush-three"}},
		"commands": {"a": {"env": {"API_TOKEN": "hush-four"},
			"command": ": hush-five; set -x; cat conf; echo $API_TOKEN 'https://me:hush-six@example.com/?Signature=hush-seven'; false"}}}}}`, "-v")
	t.ends(got, 1, "Command a failed")
	t.mentions("var/log/cfn-init-cmd.log", "*** ***\n", "*** https://***@example.com/?***")
	for _, folder := range []string{"var/log", "run"} {
		t.must(filepath.WalkDir(t.path(folder), func(name string, _ fs.DirEntry, err error) error {
			if data, _ := os.ReadFile(name); strings.Contains(string(data), "hush") {
				t.Errorf("%s has a secret:\n%s", name, data)
			}
			return err
		}))
	}

	t.ends(t.config(`"commands": {"a": {"command": "echo password=unmarked; false"}}`), 1, "Command a failed")
	if log := t.read("var/log/cfn-init.log"); strings.Contains(log, "unmarked") {
		t.Errorf("the log that anyone may read has a password:\n%s", log)
	}
}
