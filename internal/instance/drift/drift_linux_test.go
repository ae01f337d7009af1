package drift

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/initrecord"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

const instance = "i-1"

// disk is a folder that stands for an instance with a verdict.
type disk struct {
	host.Host

	t       *testing.T
	journal *journal.Journal
}

func newDisk(t *testing.T, userData string) disk {
	t.Helper()
	h, err := host.At(t.TempDir())
	d := disk{h, t, journal.New(instance)}
	d.must(err)
	d.journal.Report.Verdict, d.journal.VerdictAt, d.journal.UserData = report.Success, time.Now(), []byte(userData)
	d.boot()
	return d
}

func (d disk) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d disk) boot() {
	d.journal.Boot++
	d.must(d.journal.Save(d.Host))
}

func (d disk) write(name, text string) { d.must(d.WriteFile(name, []byte(text), 0o644)) }

func (d disk) record(ctx context.Context) {
	d.must(Record(ctx, d.Host, bootOf(d.journal, plan.Plan{}), func() {}))
}

// cfnInit writes the files as one config does, each with the text.
func (d disk) cfnInit(text string, names ...string) *initrecord.Recorder {
	run := initrecord.Begin(d.Host, initrecord.Call{Resource: "Web"})
	run.BeginConfig("config")
	for _, name := range names {
		d.write(name, text)
		run.Declare(initrecord.Declared{Files: []string{name}})
	}
	return run
}

func (d disk) want(words ...string) {
	d.t.Helper()
	result, err := Verify(d.t.Context(), d.Host)
	d.must(err)
	for _, word := range words {
		if !strings.Contains(result.Text(), word) {
			d.t.Errorf("want %q in\n%s", word, result.Text())
		}
	}
}

func writing(name, content string) string {
	return "#cloud-config\nwrite_files: [{path: " + name + ", content: '" + content + "'}]\n"
}

func TestWhatBecomesOfAFile(t *testing.T) {
	const name = "/etc/app/conf"
	replaced := func(put func(path string) error) func(disk) {
		return func(d disk) {
			d.must(d.Remove(name))
			d.must(put(d.Path(name)))
		}
	}
	for want, change := range map[string]func(disk){
		"1 in sync":                          func(d disk) { d.write(name, "one") },
		"content differs\n\n":                func(d disk) { d.write(name, "two") },
		"mode: expected 0644, actual 4644":   func(d disk) { d.must(unix.Chmod(d.Path(name), 0o4644)) },
		"content differs\n  mode":            func(d disk) { d.must(d.WriteFile(name, []byte("two"), 0o600)) },
		"expected file, actual folder":       replaced(func(path string) error { return os.Mkdir(path, 0o755) }),
		"expected file, actual special file": replaced(func(path string) error { return unix.Mkfifo(path, 0o644) }),
		"actual link to conf\n":              replaced(func(path string) error { return os.Symlink("conf", path) }),
		"DELETED  file /etc/app/conf": func(d disk) {
			d.must(os.RemoveAll(d.Path(filepath.Dir(name))))
			d.write(filepath.Dir(name), "")
		},
	} {
		d := newDisk(t, writing(name, "one"))
		d.write(name, "one")
		d.record(t.Context())
		change(d)
		d.want(want)
	}
}

func TestNoDigestOfAFileIsShownOrStored(t *testing.T) {
	const was, now = "hunter2", "hunter3"
	d := newDisk(t, writing("/etc/config", was))
	d.write("/etc/config", was)
	d.write("/etc/plan", was)
	d.cfnInit(was, "/etc/init").Succeed()
	d.must(Record(t.Context(), d.Host, bootOf(d.journal, plan.Plan{Files: []plan.File{{Path: "/etc/plan", Render: true}}}), func() {}))
	d.want("3 in sync")
	for _, name := range []string{"/etc/config", "/etc/plan", "/etc/init"} {
		d.write(name, now)
	}
	result, err := Verify(t.Context(), d.Host)
	d.must(err)
	if result.Counts.Modified != 3 {
		t.Fatalf("got %s", result.Text())
	}
	for _, item := range result.Items {
		if !slices.Equal(item.Differences, []report.Difference{{Property: "content"}}) {
			t.Errorf("too much is told: %+v", item)
		}
	}
	stored, err := d.ReadFile(baselineFile(instance))
	d.must(err)
	if strings.Contains(string(stored), fmt.Sprintf("%x", sha256.Sum256([]byte(was)))) {
		t.Errorf("the baseline has a plain digest: %s", stored)
	}
}

func TestFileWrittenThroughALink(t *testing.T) {
	d := newDisk(t, writing("/etc/conf", "one"))
	d.write("/srv/conf", "one")
	d.must(d.Symlink("/srv/conf", "/etc/conf"))
	d.record(t.Context())
	d.want("1 in sync")
	d.write("/srv/conf", "two")
	d.want("MODIFIED  file /etc/conf\n  content")
}

func TestOnlyARebootExcusesATemporaryFile(t *testing.T) {
	d := newDisk(t, writing("/tmp/conf", "one"))
	d.write("/tmp/conf", "one")
	d.record(t.Context())
	d.must(d.Remove("/tmp/conf"))
	d.want("DELETED")
	d.boot()
	d.want("IN_SYNC", "NOT_CHECKED  file /tmp/conf")
}

func TestOnlyAgeExcusesAFileInVarTmp(t *testing.T) {
	d := newDisk(t, writing("/var/tmp/conf", "one"))
	d.write("/var/tmp/conf", "one")
	d.record(t.Context())
	d.boot()
	d.write("/var/tmp/conf", "two")
	d.want("MODIFIED")
	d.must(d.Remove("/var/tmp/conf"))
	d.want("DELETED")
	d.journal.VerdictAt = time.Now().Add(-varTmpAge - time.Hour)
	d.boot()
	d.want("NOT_CHECKED  file /var/tmp/conf")
}

func TestWhatTheBaselineLacksIsNotChecked(t *testing.T) {
	d := newDisk(t, writing("/etc/conf", "one"))
	d.record(t.Context())
	d.write("/etc/conf", "one")
	d.want("1 not checked", "it was not there")

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	d.record(ended)
	d.want("1 not checked", outOfTime)

	for text, cause := range map[string]string{`{"version": 2}`: "newer liftoff", `{"version": 1, "entr`: "is damaged"} {
		d.write(baselineFile(instance), text)
		d.want("NOT_CHECKED  i-1", "NOT_CHECKED  file /etc/conf", cause)
	}
}

func TestHookMovesOnlyItsOwnPartOfTheBaseline(t *testing.T) {
	d := newDisk(t, "#cloud-config\nwrite_files: [{path: /drifted}, {path: /edited}]\n")
	d.write("/drifted", "one")
	d.write("/edited", "one")
	d.cfnInit("one", "/hotfixed", "/dropped").Succeed()
	d.record(t.Context())
	d.write("/drifted", "two")
	d.write("/hotfixed", "two")
	d.want("2 modified, 2 in sync")

	after := BeforeHook(t.Context(), d.Host)
	d.cfnInit("two", "/hotfixed", "/added").Succeed()
	d.write("/edited", "by a command")
	d.must(after())
	d.must(d.Remove("/dropped"))
	d.want("1 modified, 3 in sync", "MODIFIED  file /drifted")

	after = BeforeHook(t.Context(), d.Host)
	d.cfnInit("three", "/hotfixed").Fail(initrecord.Failure{Reason: "broke"})
	d.must(after())
	d.must(d.Remove("/added"))
	d.want("1 modified, 1 deleted, 2 in sync")
}

func FuzzBaseline(f *testing.F) {
	f.Add([]byte(`{"version":1,"entries":[{"kind":"file","name":"/a","type":"file","digest":"00","mode":420},{"kind":"user","name":"a"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		b, _ := parse(data)
		for _, e := range b.Entries {
			if item := (comparison{}).item(e, e.state); item.Status.IsDrift() {
				t.Errorf("%+v differs from itself", e)
			}
		}
	})
}
