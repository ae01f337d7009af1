package cli

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: ", what)
		}
	}
}

func TestExecSignalsHowTheCommandEnded(t *testing.T) {
	for _, c := range []struct {
		args   []string
		status int
		reason string
	}{
		{[]string{"--", "sh", "-c", "echo fine"}, 0, ""},
		{[]string{"sh", "-ec", "echo one; echo two; false; echo unreached"}, 1, "sh exited with status 1 | one | two"},
		{[]string{"-r", "install", "--", "sh", "-c", "echo https://h/p?Signature=s >&2; exit 3"}, 3, "install: sh exited with status 3 | https://h/p?***"},
		{[]string{"--", "sh", "-c", "kill -KILL $$"}, 137, "sh was killed by SIGKILL"},
		{[]string{"--timeout", "1s", "--", "sh", "-c", "setsid sleep 600 & sleep 600"}, 124, "sh timed out after 1s"},
		{[]string{"--", "sh", "-c", "trap 'exit 0' TERM; kill $PPID; sleep 600 & wait"}, 143, "sh was stopped by SIGTERM"},
		{[]string{"--", "/no/such/program"}, 127, "program could not start: it, or the program in its #! line, was not found"},
	} {
		w := setup{}.start(t)
		handle := w.stack.NewHandle("Ready")
		w.run("liftoff", with(with([]string{"exec", handle.URL(w.url)}, toGroup...), c.args...)...).want(t, c.status)
		w.wantSignal(map[bool]string{true: "SUCCESS", false: "FAILURE"}[c.status == 0])
		if got := handle.Messages(); len(got) != 1 || got[0].Reason != c.reason {
			t.Errorf("%q: got %+v, want the reason %q", c.args, got, c.reason)
		}
	}
}

func TestExecKeepsStreamsApartAndPrefersTheCommandsStatus(t *testing.T) {
	w := setup{}.start(t)
	undeliverable := []string{"exec", "--stack", "wbe", "--resource", "Group", "--", "sh", "-c"}
	got := w.run("liftoff", with(undeliverable, "head -c 300000 /dev/zero; echo err >&2")...)
	if got.want(t, 1, "err\n", "SUCCESS was not delivered"); got.stdout != strings.Repeat("\x00", 300000) {
		t.Errorf("%d bytes came through", len(got.stdout))
	}
	w.run("liftoff", with(undeliverable, "exit 7")...).want(t, 7, "FAILURE was not delivered")
}

func TestExecStreamsHeartbeatsAndForwardsSignals(t *testing.T) {
	w := setup{instance: fakeaws.InstanceConfig{Role: role("autoscaling:*"), Group: &fakeaws.Group{Name: "web-asg", Hook: "launching"}}}.start(t)
	cmd := w.command("liftoff", "exec", "--lifecycle-hook", "launching", "--", "sh", "-c",
		`trap 'echo reloaded' USR1; trap 'exit 5' TERM; echo ready; while :; do sleep 0.05; done`)
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(stdout)
	for _, step := range []struct {
		line string
		then syscall.Signal
	}{{"ready", syscall.SIGUSR1}, {"reloaded", syscall.SIGTERM}} {
		if lines.Scan(); lines.Text() != step.line {
			t.Fatalf("got %q, want %q", lines.Text(), step.line)
		}
		eventually(t, "a heartbeat", func() bool { return w.instance.Lifecycle().Heartbeats > 0 })
		if err := cmd.Process.Signal(step.then); err != nil {
			t.Fatal(err)
		}
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 5 || strings.Join(w.instance.Lifecycle().Results, " ") != "ABANDON" {
		t.Errorf("ended with %v and %+v", err, w.instance.Lifecycle())
	}
}

func TestExecLeavesADaemonItsOutput(t *testing.T) {
	w, dir := setup{}.start(t), t.TempDir()
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd := w.command("liftoff", with(with([]string{"exec"}, toGroup...), "--", "sh", "-c", "(for i in $(seq 600); do [ -e go ] && break; sleep 0.05; done; echo later) & echo first")...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
	if err := cmd.Run(); err != nil {
		t.Fatal(err)
	}
	w.wantSignal("SUCCESS")
	if err := os.WriteFile(filepath.Join(dir, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the daemon's line", func() bool { text, _ := os.ReadFile(log.Name()); return string(text) == "first\nlater\n" })
}
