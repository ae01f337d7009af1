//go:build linux

package cloudinit

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

const (
	storedUserData = cloudDir + "/instances/i-1/user-data.txt"
	schemaFile     = "/usr/lib/python3.9/site-packages/cloudinit/config/schemas/schema-cloud-config-v1.json"
)

// findingsFor observes a folder of files, in which i-1 is in mid-boot.
func findingsFor(t *testing.T, config Config, files map[string]string) (failures []report.Finding) {
	t.Helper()
	config.Host, _ = host.At(t.TempDir())
	config.Clock = wait.System{}
	if err := config.Host.WriteFile(instanceIDFile, []byte("i-1"), 0o600); err != nil {
		t.Fatal(err)
	}
	files[cloudDir+"/data/instance-id"] = "i-1"
	files[logFile] = bootOf("i-1") + logOf("start: init-network/consume-user-data: reading") + files[logFile]
	for name, content := range files {
		if err := config.Host.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	w := Watch(t.Context(), config)
	defer w.Close()
	return slices.DeleteFunc(w.Observe(t.Context()).Findings, func(f report.Finding) bool { return f.Harmless })
}

func warningOf(file, message string) string {
	return "2026-01-02 03:04:05,678 - " + file + "[WARNING]: " + message + "\n"
}

func TestUserDataAndWarningsTogether(t *testing.T) {
	const tabbedArchive = "#cloud-config-archive\n- |\n  \t#cloud-config\n"
	unhandled := warningOf("handlers", "Unhandled non-multipart (text/x-not-multipart) userdata: 'b'private'...'")
	encoded := base64.StdEncoding.EncodeToString([]byte("#cloud-config\nruncmd: [a]\n"))
	for name, c := range map[string]struct{ userData, log, schema, want string }{
		"a near miss":                      {userData: "#cloud-config\nntp: {server: a}", want: "misspelt-key"},
		"a key of a newer cloud-init":      {userData: "#cloud-config\nntp: {server: a}", schema: `{"allOf": [{"$ref": "#/$defs/n"}], "$defs": {"n": {"properties": {"ntp": {"properties": {"server": true}}}}}}`},
		"that key in another place":        {userData: "#cloud-config\nntp: {server: a}", schema: `{"properties": {"server": {}}}`, want: "misspelt-key"},
		"a repeated list":                  {userData: "#cloud-config\nruncmd: [a]\nruncmd: [b]", want: "replaced-key"},
		"a repeated single value":          {userData: "#cloud-config\ntimezone: a\ntimezone: b"},
		"an archive that PyYAML loads":     {userData: tabbedArchive},
		"an archive that it does not":      {userData: tabbedArchive, log: warningOf("util.py", unloadableYAML), want: "invalid-yaml"},
		"base64 that the datasource undid": {userData: encoded},
		"base64 that it did not":           {userData: encoded, log: unhandled, want: "part-dropped"},
		"no marker, told once":             {userData: "echo private", log: unhandled, want: "no-marker"},
		"only comments":                    {userData: "# private", log: unhandled},
		"a NodeConfig alone":               {userData: "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig", log: unhandled},
		"an include that only warns":       {userData: "#include\nhttps://a/private", log: warningOf("user_data.py", "403 for url: https://a/private"), want: "part-dropped"},
	} {
		var rules []string
		for _, f := range findingsFor(t, Config{UserData: []byte(c.userData)}, map[string]string{storedUserData: c.userData, logFile: c.log, schemaFile: c.schema}) {
			if rules = append(rules, f.Rule); strings.Contains(f.Summary, "private") {
				t.Errorf("%s: the summary quotes the user data: %s", name, f.Summary)
			}
		}
		if got := strings.Join(rules, " "); got != c.want {
			t.Errorf("%s: fails by %q, want %q", name, got, c.want)
		}
	}
}

func TestRefusedSignalIsExcusedOnlyWhereItEndedTheScript(t *testing.T) {
	const (
		call    = "/opt/aws/bin/cfn-signal -e $? --stack a --resource B"
		refusal = "ValidationError: Stack a is in CREATE_COMPLETE state and cannot be signaled\n"
	)
	for name, c := range map[string]struct {
		script, output  string
		marked, excused bool
	}{
		"AWS's program, last":         {script: call, output: refusal, excused: true},
		"its status passed on":        {script: call + "\nrc=$?\nrm -f a\nexit $rc", output: refusal + "+ exit 1\n", excused: true},
		"ours, with output elsewhere": {script: call, marked: true, excused: true},
		"under errexit":               {script: "set -eu\n" + call + "\necho done", marked: true, excused: true},
		"errexit in a comment":        {script: "# no set -e here\n" + call + "\nfalse", marked: true},
		"errexit turned off":          {script: "set -e\nset +e\n" + call + "\nfalse", marked: true},
		"never reached":               {script: "set -e\nfalse\n" + call},
		"a later command failed":      {script: call + "\nfalse", output: refusal, marked: true},
		"a guarded call":              {script: "set -e\n" + call + " || true\nfalse", marked: true},
		"later output":                {script: "f() { " + call + "; cp a b; }\nf", output: refusal + "cp: no such file\n", marked: true},
		"a traced FAILURE":            {script: call, output: "+ /opt/aws/bin/cfn-signal -e 2 --stack a\n" + refusal},
		"another script's call":       {script: "false", output: refusal, marked: true},
	} {
		files := map[string]string{
			storedUserData: "", cloudDir + "/instance/scripts/a.sh": "#!/bin/sh\n" + c.script,
			outputFile: c.output, logFile: strings.Replace(scriptFails, "code: 3", "code: 1", 1),
		}
		if c.marked {
			files[journal.RefusedSuccess] = ""
		}
		if found := findingsFor(t, Config{SignalsItself: true}, files); (len(found) == 0) != c.excused {
			t.Errorf("%s: got %+v", name, found)
		}
	}
}

func TestCopiedLogIsReadOnceAndTheOldFileStillFollowed(t *testing.T) {
	f := newFollower(filepath.Join(t.TempDir(), "log"), wait.System{})
	defer f.close()
	var got []string
	after := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
		f.follow(func(r record) { got = append(got, r.message) }, func() {})
	}
	after(os.WriteFile(f.path, []byte(logOf("a", "a")), 0o600))
	after(os.Rename(f.path, f.path+".old"))
	after(os.WriteFile(f.path, []byte(logOf("a", "a", "b")), 0o600))
	after(os.WriteFile(f.path+".old", []byte(logOf("a", "a", "b", "c")), 0o600))
	after(os.WriteFile(f.path, []byte(logOf("d")), 0o600))
	// A backup of another boot overwrites the log, and cloud-init goes on after it.
	after(os.WriteFile(f.path, []byte(logOf("Cloud-init v. 22.2 running 'modules:final' at Thu, 02 Jan 2020 03:04:05 +0000. Up 9.1 seconds.",
		"theirs", "finish: modules-final: SUCCESS: x", "e")), 0o600))
	if want := strings.Fields("a a b c d e"); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestKeysOfTheInstalledSchema(t *testing.T) {
	guesttest.EachImage(t, func(t *testing.T, image container.Image) {
		h, _ := host.At(image.Root)
		keys := installedKeys(h)
		for _, key := range []string{"runcmd", "write_files.owner", "users.ssh_authorized_keys", "disk_setup.*.layout", "apt.sources.*.keyid"} {
			if !slices.Contains(keys, key) {
				t.Errorf("%s is not among the %d keys", key, len(keys))
			}
		}
	})
}

func FuzzSchema(f *testing.F) {
	f.Add(`{"$ref": "#/$defs/a", "$defs": {"a": {"properties": {"b": {"$ref": "#/$defs/a"}}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if len(keysInSchema([]byte(text))) > 0 && !strings.Contains(text, "{") {
			t.Errorf("keys in %q", text)
		}
	})
}
