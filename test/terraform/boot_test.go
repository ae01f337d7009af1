package terraform

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

var readsReports = []fakeaws.Permission{{Action: "s3:ListBucket"}, {Action: "s3:GetObject"}}

func TestBoot(t *testing.T) {
	guesttest.Slow(t)
	paths := map[string]string{"terraform": findTool(t, "terraform"), "tofu": findTool(t, "tofu")}
	settings := buildMirror(t)
	for name, path := range paths {
		t.Run(name, func(t *testing.T) {
			t.Run("lone", func(t *testing.T) { testLoneInstance(t, tool{path, settings}) })
			t.Parallel() // Only from here on, since the test above has a short timeout.
			t.Run("recipe", func(t *testing.T) { testRecipe(t, tool{path, withAWSProvider(t, settings)}) })
		})
	}
}

func testLoneInstance(t *testing.T, tool tool) {
	m := tool.open(t, "testdata/boot")
	bucket := m.cloud.CreateBucket("reports")
	keys, err := json.Marshal(m.cloud.CreateUser("deployer", readsReports...))
	must(t, err)
	m.env = append(m.env, "PATH="+os.Getenv("PATH"), "TF_VAR_keys="+string(keys))
	succeed := func(userData string) {
		document, err := json.Marshal(report.Report{
			Version: report.Version, Instance: "i-lone", Verdict: report.Success, Origin: report.Origin{UserDataID: userdata.Identify([]byte(userData))},
		})
		must(t, err)
		bucket.Put("web/i-lone.json", document)
	}

	// The report comes during the apply, and seconds before liftoff_boot has its turn.
	apply := m.startApply()
	must(t, wait.Poll(guesttest.Context(t), wait.Steady(50*time.Millisecond), func() bool { return os.Remove(filepath.Join(m.dir, "launched")) == nil }))
	time.Sleep(launchTime)
	succeed("#!/bin/sh\necho 1\n")
	time.Sleep(launchTime)
	m.write("booted", "")
	apply.expect(0, `"i-lone"`)

	calls := len(m.cloud.Calls())
	m.run(0, "plan", "-detailed-exitcode")
	m.startApply("-var=timeout=2s").expect(0, "0 added, 1 changed, 0 destroyed")
	if extra := m.cloud.Calls()[calls:]; len(extra) > 0 {
		t.Errorf("a plan or an update called AWS: %v", extra)
	}

	// This one comes after the plan, and before the apply.
	expectSaid(t, m.run(0, "plan", "-no-color", "-out=plan", "-var=release=2", "-var=timeout=2s"), "liftoff_boot.lone must be replaced")
	succeed("#!/bin/sh\necho 2\n")
	m.write("booted", "")
	m.startApply("plan").expect(1, "Too few instances reported within 2s", "ignored 1 report from before this apply")
	expectSaid(t, m.run(2, "plan", "-no-color", "-detailed-exitcode", "-var=release=2"), "liftoff_boot.lone will be created")
}

// launchTime is far less than EC2 takes, and more than the whole seconds of S3's times can hide.
const launchTime = 3 * time.Second

// runningApply lets a test play the instances' part meanwhile.
type runningApply struct {
	t     *testing.T
	cmd   *exec.Cmd
	out   *strings.Builder
	ended chan struct{}
}

func (m module) startApply(args ...string) runningApply {
	m.t.Helper()
	cmd := exec.CommandContext(m.t.Context(), m.tool, append([]string{"apply", "-auto-approve", "-no-color"}, args...)...)
	a := runningApply{m.t, cmd, &strings.Builder{}, make(chan struct{})}
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = m.dir, m.env, a.out, a.out
	// An interrupt, unlike a kill, has it stop its providers.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 10*time.Second
	must(m.t, cmd.Start())
	go func() {
		defer close(a.ended)
		_ = cmd.Wait() // expect looks at the status.
	}()
	m.t.Cleanup(func() { <-a.ended })
	return a
}

func (a runningApply) expect(status int, pieces ...string) {
	a.t.Helper()
	select {
	case <-a.ended:
	case <-guesttest.Context(a.t).Done():
		_ = a.cmd.Cancel()
		<-a.ended
		a.t.Fatalf("the apply was still waiting:\n%s", a.out)
	}
	if got := a.cmd.ProcessState.ExitCode(); got != status {
		a.t.Fatalf("want status %d, got %d\n%s", status, got, a.out)
	}
	expectSaid(a.t, a.out.String(), pieces...)
}

func expectSaid(t *testing.T, out string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if !strings.Contains(out, piece) {
			t.Errorf("want %q in:\n%s", piece, out)
		}
	}
}
