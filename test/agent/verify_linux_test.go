package agent

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

const renderedFile = "env: {A: a}\nfiles: [{path: /etc/app.conf, content: '${A}', render: true}]\n"

// wantVerify checks the exit status, and that the output has each of the words.
func (r *trial) wantVerify(flags string, status int, words ...string) string {
	r.t.Helper()
	cmd := r.command(strings.Fields("verify " + flags)...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		r.t.Errorf("want status %d, got %s after\n%s", status, cmd.ProcessState, out)
	}
	for _, word := range words {
		if !bytes.Contains(out, []byte(word)) {
			r.t.Errorf("the output lacks %q:\n%s", word, out)
		}
	}
	return string(out)
}

func TestVerifyWithoutAVerdict(t *testing.T) {
	r := trialOf(t, signalsWeb+"steps: [{name: wait, run: 'echo >begun; sleep 600'}]")
	r.wantVerify("", 3, "NOT_CHECKED", "has not identified")
	defer kill(r.start())
	r.awaitFile("begun", "\n")
	r.wantVerify("--json", 3, `"NOT_CHECKED"`, "no verdict yet")
}

func TestVerifyTracksArchivesAndHidesSecrets(t *testing.T) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	r := newTrial(t, withRole("*"))
	r.must(writer.WriteHeader(&tar.Header{Name: "./bin/run", Mode: 0o755}))
	r.must(writer.WriteHeader(&tar.Header{Name: "current", Typeflag: tar.TypeSymlink, Linkname: "bin"}))
	r.must(writer.Close())
	r.CreateBucket("builds").Put("app.tar", archive.Bytes())
	r.PutSecret("prod/key", "correct-horse")
	r.given(signalsWeb + fmt.Sprintf(`
secrets: {KEY: {secretsmanager: prod/key}}
files:
  - {url: "s3://builds/app.tar", sha256: "%x", path: /opt/app, extract: true}
  - {secret: KEY, path: /etc/pem, mode: "0644"}
`, sha256.Sum256(archive.Bytes()))).want(report.Success)
	r.wantVerify("", 0, "3 in sync", "is not tracked")

	r.write("opt/app/bin/run", "edited")
	r.write("opt/app/cache", "not the archive's")
	r.write("etc/pem", "battery-staple")
	r.must(os.Remove(filepath.Join(r.root, "opt/app/current")))
	r.wantVerify("", 1, "2 modified, 1 deleted", "MODIFIED  file /opt/app/bin/run", "DELETED  file /opt/app/current", "/etc/pem\n  content differs")
	told := r.wantVerify("--json", 1) + r.read(journal.InstanceDir(r.instance.ID())+"/baseline.json")
	for _, secret := range []string{"correct-horse", "battery-staple"} {
		if digest := fmt.Sprintf("%x", sha256.Sum256([]byte(secret))); strings.Contains(told, secret) || strings.Contains(told, digest) {
			t.Errorf("%s is given away by %s", secret, told)
		}
	}
}

func TestBaselineThatCannotBeStoredLeavesTheBootHealthy(t *testing.T) {
	r := trialOf(t, signalsWeb+renderedFile)
	r.write(journal.InstanceDir(r.instance.ID())+"/baseline.json/in-the-way", "")
	r.want(report.Success)
	r.wantVerify("", 0, "NOT_CHECKED  file /etc/app.conf", "baseline.json")
}

func TestSignalDoesNotWaitForTheBaseline(t *testing.T) {
	r := trialOf(t, signalsWeb+renderedFile+"steps: [{name: grow, run: truncate -s 1T etc/app.conf}]")
	defer kill(r.start())
	r.eventually("the signal", func() bool { return len(r.stack.Signals()) == 1 })
	if r.read(journal.InstanceDir(r.instance.ID())+"/baseline.json") != "" || r.stack.Signals()[0].Status != string(report.Success) {
		t.Errorf("want SUCCESS ahead of the baseline, got %+v", r.stack.Signals())
	}
}

func TestVerifyReadsAReleasedJournal(t *testing.T) {
	r := releasedTrial(t, "journal-settled.json")
	r.run()
	r.wantVerify("", 0, "NOT_CHECKED  "+r.instance.ID(), "earlier release")
}

func TestVerifyTellsAFailedReportFromDrift(t *testing.T) {
	r := trialOf(t, signalsWeb+renderedFile)
	r.want(report.Success)
	r.wantVerify("--report", 4, "IN_SYNC", "there is no report store")

	r = newTrial(t, fakeaws.InstanceConfig{Role: &fakeaws.Role{Name: "powerless"}})
	r.CreateBucket("reports")
	r.given(signalsWeb + renderedFile + `report: {s3: "s3://reports/web"}`).want(report.Success)
	r.wantVerify("--report", 4, "IN_SYNC", "s3:PutObject")
}
