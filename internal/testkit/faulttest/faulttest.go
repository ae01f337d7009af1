// Package faulttest has the user data in testdata/faults, and what must be said of each.
package faulttest

import (
	"os"
	"path"
	"path/filepath"
	"testing"
)

// Fault is one file. No words for a cause means that the boot succeeds.
type Fault struct {
	// Name is KIND/FILE, and Path leads to the file from the test's folder.
	Name, Path string
	UserData   []byte
	// AsItIs must be in the cause, and Built in the cause or the refusal after a build.
	AsItIs, Built []string
}

// Kind is fails, hidden, repairable or healthy.
func (f Fault) Kind() string { return path.Dir(f.Name) }

// FailedBuilder is user data that leaves an error in each of cloud-init's stages.
const FailedBuilder = `#cloud-config
bootcmd: ["echo the builder in bootcmd; exit 5"]
write_files: [{path: /srv/builder, owner: nobuilder}]
timezone: Nowhere/Builder
runcmd: ["echo the builder in runcmd; exit 9"]
`

// All takes the way from the test's folder to the repository's root.
func All(tb testing.TB, repo string) (faults []Fault) {
	tb.Helper()
	files, _ := filepath.Glob(filepath.Join(repo, "testdata/faults/*/*"))
	if len(files) != 28 {
		tb.Fatalf("found %d faults, want 28", len(files))
	}
	for _, file := range files {
		name := path.Join(filepath.Base(filepath.Dir(file)), filepath.Base(file))
		userData, err := os.ReadFile(file)
		if err != nil {
			tb.Fatal(err)
		}
		cause, listed := causes[name]
		if !listed && path.Dir(name) != "healthy" {
			tb.Fatalf("%s has no expected cause", name)
		}
		faults = append(faults, Fault{name, file, userData, cause.asItIs, cause.built})
	}
	return faults
}

var causes = map[string]struct{ asItIs, built []string }{
	"fails/boothook-exits-1":                  {[]string{"boothook part-001", "status 1"}, []string{"boothook-exits-1", "status 1"}},
	"fails/first-of-two-scripts":              {[]string{"install.sh", "status 1"}, []string{"first-of-two-scripts", "status 1"}},
	"fails/invalid-yaml":                      {[]string{"part-001", "invalid YAML", "line"}, []string{"invalid-yaml:4"}},
	"fails/missing-package":                   {[]string{"no-such-package-anywhere"}, []string{"no-such-package-anywhere"}},
	"fails/misspelt-content-type":             {[]string{"text/x-shell-script", "text/x-shellscript"}, []string{"text/x-shell-script"}},
	"fails/misspelt-key":                      {[]string{`"write_file"`, `"write_files"`, "line 2"}, []string{`"write_file"`, `"write_files"`}},
	"fails/no-shebang":                        {[]string{"first line", "#!"}, []string{"first line", "#!"}},
	"fails/script-exits-3":                    {[]string{"status 3", "cannot reach the database"}, []string{"script-exits-3", "status 3", "cannot reach the database"}},
	"fails/script-hangs":                      {[]string{"deadline", "script part-001"}, []string{"deadline", "script-hangs"}},
	"fails/script-killed":                     {[]string{"part-001", "SIGKILL"}, []string{"script-killed", "SIGKILL"}},
	"fails/script-reboots-midway":             {[]string{"10-kernel.sh", "rebooted", "power_state"}, []string{"script-reboots-midway", "rebooted", "power_state"}},
	"fails/unknown-file-owner":                {[]string{"write_files", "nobodyhere"}, []string{"write_files", "nobodyhere"}},
	"fails/wrong-boundary":                    {[]string{"BORDER"}, []string{"BORDER"}},
	"hidden/bootcmd-middle-line":              {nil, []string{"bootcmd", "/opt/missing", "No such file"}},
	"hidden/runcmd-middle-line":               {nil, []string{"runcmd", "/opt/missing"}},
	"repairable/accent-in-a-part":             {[]string{"accented", "line 8"}, nil},
	"repairable/byte-order-mark":              {[]string{"byte order mark"}, nil},
	"repairable/indented-archive":             {[]string{"indented"}, nil},
	"repairable/korean-in-a-part":             {[]string{"non-ASCII", "line 8"}, nil},
	"repairable/same-file-name-twice":         {[]string{"overwrites", "setup.sh"}, nil},
	"repairable/second-runcmd-replaces-first": {[]string{"runcmd", "replace"}, nil},
}
