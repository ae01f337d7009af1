package boot

import (
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse"
	"github.com/liftoff/liftoff/internal/rehearse/rehearsetest"
	"github.com/liftoff/liftoff/internal/report"
)

// faultCauses has the words that must name each fault in testdata/faults: in the
// cause as it is, and in the cause or the refusal after a build. No words after a
// build means that it was repaired.
var faultCauses = map[string]struct{ asItIs, built []string }{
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

// eachFault runs a test on every file on each Debian. The one that hangs has a
// deadline of several times a boot on a loaded machine.
func eachFault(t *testing.T, test func(t *testing.T, image rehearse.Image, name, timeout string)) {
	t.Helper()
	t.Parallel()
	files, _ := filepath.Glob(filepath.Join(repo, "testdata/faults/*/*"))
	if len(files) != 28 {
		t.Fatalf("found %d faults, want 28", len(files))
	}
	for _, file := range files {
		name, timeout := path.Join(filepath.Base(filepath.Dir(file)), filepath.Base(file)), "90s"
		if _, listed := faultCauses[name]; !listed && path.Dir(name) != "healthy" {
			t.Fatalf("%s has no expected cause", name)
		}
		if name == "fails/script-hangs" {
			timeout = "25s"
		}
		t.Run(path.Base(name), func(t *testing.T) {
			onBoth(t, func(t *testing.T, image rehearse.Image) { test(t, image, name, timeout) })
		})
	}
}

// wantFaultVerdict wants FAILURE with the words or, without any, a job well done.
func (m machine) wantFaultVerdict(name string, words []string) {
	m.t.Helper()
	if len(words) > 0 {
		m.wantVerdict(report.Failure, words...)
		return
	}
	_, err := m.stack.WaitSignals(rehearsetest.Context(m.t), 1)
	m.must(err)
	if name == "healthy/reboot-at-the-end" && m.Boots() != 2 {
		m.t.Errorf("the signal came in boot %d, want it after the reboot", m.Boots())
	}
	m.wantFile("/srv/a", "ok\n")
	m.wantFile("/srv/b", "ok\n")
	m.wantVerdict(report.Success)
}

func TestFaultsAsTheyAre(t *testing.T) {
	eachFault(t, func(t *testing.T, image rehearse.Image, name, timeout string) {
		m := launch{userData: fault(t, name), defaults: strings.Replace(signalsWeb, "90s", timeout, 1)}.boot(t, image)
		if path.Dir(name) == "hidden" {
			// The limit that strict commands exist for: cloud-init leaves no trace.
			m.wantVerdict(report.Success)
			m.sh("test ! -e /srv/a")
			return
		}
		m.wantFaultVerdict(name, faultCauses[name].asItIs)
	})
}

// Without cloud-init nothing is hidden, and what build would repair is done as meant.
func TestFaultsWithoutCloudInit(t *testing.T) {
	eachFault(t, func(t *testing.T, image rehearse.Image, name, timeout string) {
		words := faultCauses[name].asItIs
		switch {
		case path.Dir(name) == "hidden":
			words = faultCauses[name].built
		case path.Dir(name) == "repairable" && name != "repairable/second-runcmd-replaces-first":
			words = nil
		case name == "fails/script-hangs":
			timeout = "8s"
		}
		alone(launch{userData: fault(t, name), defaults: strings.Replace(signalsWeb, "90s", timeout, 1)}).boot(t, image).wantFaultVerdict(name, words)
	})
}

func TestFaultsThroughBuild(t *testing.T) {
	eachFault(t, func(t *testing.T, image rehearse.Image, name, timeout string) {
		words := faultCauses[name].built
		userData, refusal := liftoff(t, rehearsetest.Binary(t), "build", "--stack", "web", "--resource", "WebGroup", "--timeout", timeout,
			filepath.Join(repo, "testdata/faults", name))
		if refusal == nil {
			launch{userData: userData}.boot(t, image).wantFaultVerdict(name, words)
			return
		}
		if path.Dir(name) != "fails" {
			t.Fatal(refusal)
		}
		for _, word := range words {
			if !strings.Contains(refusal.Error(), word) {
				t.Errorf("the refusal lacks %q: %v", word, refusal)
			}
		}
	})
}
