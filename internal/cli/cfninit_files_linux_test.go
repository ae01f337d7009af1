package cli

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestCFNInitFileContent(test *testing.T) {
	t := newInitTrial(test)
	t.put("private", "from the disk", 0o600)
	t.succeeds(t.config(`"files": {
		"/new/folders/text": {"content": "é {{x}}"},
		"/json": {"content": {"b": "é", "a": [1, true]}},
		"/base64": {"content": "AP8K", "encoding": "base64"},
		"/download": {"source": "%s", "context": {"x": "there"}},
		"/mustache": {"content": "{{x}} {{{x}}} {{a.b}} {{#list}}{{.}},{{/list}} {{yes}}{{#no}}?{{/no}}{{^zero}}!{{/zero}}{{absent}}{{> %s}}",
			"context": {"x": "<'&\">", "a": {"b": 1.5}, "list": [1, "two"], "yes": true, "no": false, "zero": 0}}}`, serveText(t, "hi {{x}}"), t.path("private")))
	t.holds("new/folders/text", "é {{x}}")
	t.hasMode("new/folders", 0o755)
	t.holds("json", `{"b": "\u00e9", "a": [1, true]}`)
	t.holds("base64", "\x00\xff\n")
	t.holds("download", "hi there")
	t.holds("mustache", `&lt;&#x27;&amp;&quot;&gt; <'&"> 1.5 1,two, True!`)

	t.ends(t.config(`"files": {
		"/both": {"content": "wins", "source": "%s"}, "/empty": {"content": "", "source": "%[1]s", "encoding": "base64"},
		"/plain": {"content": "AP8K", "encoding": "BASE64"}, "/raw": {"content": "e3t4fX0=", "encoding": "base64", "context": {"x": 1}}}`, serveText(t, "AP8K")), 0, "Warning: ")
	for name, want := range map[string]string{"both": "wins", "empty": "AP8K", "plain": "AP8K", "raw": "{{x}}"} {
		t.holds(name, want)
	}

	t.ends(t.config(`"files": {"/a": {"content": ""}}`), 1, "neither content nor source")
	t.ends(t.config(`"files": {"a": {"content": "x"}}`), 1, "not an absolute path")
	t.ends(t.config(`"files": {"/new": {"content": "x"}}`), 1, "a folder has that path")
	t.ends(t.config(`"files": {"/both": {"content": "\n{{#open}}", "context": {"a": 1}}}`), 1, "File /both: could not be rendered: line 2")
	t.holds("both", "wins")
}

func TestCFNInitFileModes(test *testing.T) {
	t := newInitTrial(test)
	t.put("old", "old", 0o751)
	t.succeeds(t.config(`"files": {"/six": {"content": "x", "mode": "000640"}, "/three": {"content": "x", "mode": "600"},
		"/number": {"content": "x", "mode": 400}, "/setuid": {"content": "x", "mode": "004755"}, "/old": {"content": "x"}}`))
	for name, mode := range map[string]uint32{"six": 0o640, "three": 0o600, "number": 0o400, "setuid": 0o4755, "old": 0o751} {
		t.hasMode(name, mode)
	}
	for umask, mode := range map[string]uint32{"000": 0o664, "027": 0o640} {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", `umask $0; liftoff cfn-init --root "$1" -`, umask, t.root)
		cmd.Env, cmd.Stdin = t.env, strings.NewReader(initOf(`"config": {"files": {"/`+umask+`": {"content": "x"}}}`))
		t.must(cmd.Run())
		t.hasMode(umask, mode)
	}
}

func TestCFNInitFileOwners(test *testing.T) {
	t := newInitTrial(test)
	t.withAccounts()
	t.put("theirs", "old", 0o644)
	t.must(os.Chown(t.path("theirs"), 1234, 2345))
	t.succeeds(t.config(`"files": {"/given": {"content": "x", "owner": "app", "group": "staff"}, "/theirs": {"content": "x"},
		"/to-theirs": {"content": "theirs", "mode": "120644", "owner": "app"}}`))
	t.hasOwner("given", 1234, 2345)
	t.hasOwner("theirs", 0, 0)
	t.hasOwner("to-theirs", 1234, 0)
	t.ends(t.config(`"files": {"/given": {"content": "y", "owner": "absent"}}`), 1, `there is no user "absent"`)
	t.ends(t.config(`"files": {"/given": {"content": "y", "group": "absent"}}`), 1, `there is no group "absent"`)
	t.ends(t.config(`"files": {"/to-theirs/below": {"content": "y"}}`), 1, "does not belong to root")
	t.holds("given", "x")
}

func TestCFNInitLinks(test *testing.T) {
	t := newInitTrial(test)
	// In the order of paths, the target comes first.
	t.succeeds(t.config(`"files": {"/z/link": {"content": "../target", "mode": "120600"}, "/target": {"content": "kept"}}`))
	t.holds("z/link", "kept")
	t.hasMode("target", 0o600)
	t.succeeds(t.config(`"files": {"/z/link": {"content": "../target", "mode": "120777"}}`))
	t.hasMode("target", 0o600)
	t.lacks("z/link.bak")
	t.ends(t.config(`"files": {"/dangling": {"content": "/absent", "mode": "120644"}}`), 1, "the link's target")
	t.lacks("dangling")

	t.succeeds(t.config(`"files": {"/z/link": {"content": "a file now"}}`))
	t.holds("z/link", "a file now")
	t.holds("target", "kept")
	t.holds("z/link.bak", "kept")
}

func TestCFNInitReplacesAFileWholeAndKeepsABackup(test *testing.T) {
	t := newInitTrial(test)
	const secret = `"files": {"/etc/key": {"content": "%s", "mode": "%s"}}`
	t.succeeds(t.config(secret, "public", "644"))
	t.succeeds(t.config(secret, "public", "644"))
	t.lacks("etc/key.bak")

	reader, err := os.Open(t.path("etc/key"))
	t.must(err)
	defer reader.Close()
	t.succeeds(t.config(secret, "private", "600"))
	if seen, _ := io.ReadAll(reader); string(seen) != "public" {
		t.Errorf("one who had the old file open read %q", seen)
	}
	t.must(os.Remove(t.path("var/log/cfn-init.log")))
	t.succeeds(t.config(secret, "private", "400"))
	t.hasMode("etc/key", 0o400)
	t.holds("etc/key.bak", "public")
	if log := t.read("var/log/cfn-init.log"); strings.Contains(log, "has changed") {
		t.Errorf("a new mode counted as a change:\n%s", log)
	}
	if entries, _ := os.ReadDir(t.path("etc")); len(entries) != 2 {
		t.Errorf("the folder has %v", entries)
	}
}

// A trial root has no service manager, so a run fails exactly when a trigger asks for a restart.
func TestCFNInitTriggers(test *testing.T) {
	t := newInitTrial(test)
	t.put("app.tar", tarOf(t, regular("a", "x")), 0o644)
	const file, ran = `"files": {"/f": {"content": "x"}}`, `"commands": {"c": {"command": "false", "ignoreErrors": true}}`
	for _, c := range []struct {
		sections, trigger string
		fires             bool
	}{
		{file, `"files": ["/f"]`, true},
		{file, `"files": ["/f"]`, false},
		{`"files": {"/f": {"content": "y"}}`, `"files": ["/f"]`, true},
		{`"sources": {"/app": "/app.tar"}`, `"sources": ["/app"]`, true},
		{`"sources": {"/app": "/app.tar"}`, `"sources": ["/app"]`, true},
		{ran, `"commands": ["c"]`, true},
		{`"commands": {"c": {"command": "true", "test": "false"}}`, `"commands": ["c"]`, false},
	} {
		got := t.config(`%s, "services": {"systemd": {"app": {%s}}}`, c.sections, c.trigger)
		if fired := strings.Contains(got.stderr, "could not restart"); fired != c.fires || !fired && got.status != 0 {
			t.Errorf("%s gave %+v", c.sections, got)
		}
	}
	if got := t.apply(initOf(`"configSets": {"default": ["a", "b"]}, "a": {` + ran + `}, "b": {"services": {"systemd": {"app": {"commands": ["c"]}}}}`)); got.status != 0 {
		t.Errorf("another config's command gave %+v", got)
	}
}
