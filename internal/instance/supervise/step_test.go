//go:build linux

package supervise

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func job(t *testing.T, program string) Job {
	t.Helper()
	dir := t.TempDir()
	j := Job{Program: filepath.Join(dir, "program"), Dir: dir, Log: filepath.Join(dir, "log"), Env: []string{"PATH=/usr/bin:/bin"}}
	if err := os.WriteFile(j.Program, []byte(program), 0o400); err != nil {
		t.Fatal(err)
	}
	return j
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: ", what)
		}
	}
}

func pidIn(t *testing.T, j Job, name string) (pid int) {
	t.Helper()
	eventually(t, name+" is written", func() bool {
		text, _ := os.ReadFile(filepath.Join(j.Dir, name))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid != 0
	})
	return pid
}

func gone(pid int) bool {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return err != nil || strings.Contains(string(stat), ") Z ")
}

func TestHowAProgramEnds(t *testing.T) {
	binary, err := os.ReadFile("/bin/false")
	if err != nil {
		t.Fatal(err)
	}
	for program, want := range map[string]string{
		"#!/bin/sh\nexit 0":              "",
		"#!/bin/sh -e\nfalse\nexit 0":    "exited with status 1",
		"#! /usr/bin/env sh\r\nexit 3":   "exited with status 3",
		"#!/bin/sh\nkill -KILL $$":       "was killed by SIGKILL",
		"#!/bin/sh\nkill -TERM 0":        "was killed by SIGTERM",
		"#!/bin/sh\nread -r _ || exit 4": "exited with status 4",
		"#!/no/such/shell\n":             `could not start: "/no/such/shell": no such file or directory`,
		"<html>Access denied</html>":     "could not start: it is neither a script with a #! line nor a Linux binary",
		string(binary):                   "exited with status 1",
	} {
		got := ""
		if err := Run(t.Context(), job(t, program)); err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%.30q: got %q, want %q", program, got, want)
		}
	}
}

// escapee starts a process that leaves the session, loses its parent and ignores SIGTERM.
const escapee = "#!/bin/sh\n(setsid sh -c 'trap \"\" TERM; echo $$ >pid; exec sleep 600' &)\nsleep 600\n"

func TestTimeoutEndsTheWholeTree(t *testing.T) {
	t.Parallel()
	j := job(t, escapee)
	j.Timeout = time.Second
	if err := Run(t.Context(), j); err == nil || err.Error() != "timed out after 1s" {
		t.Errorf("got %v", err)
	}
	if pid := pidIn(t, j, "pid"); !gone(pid) {
		t.Errorf("process %d survived", pid)
	}
}

func TestCancellingEndsTheWholeTree(t *testing.T) {
	t.Parallel()
	j := job(t, escapee)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- Run(ctx, j) }()
	pid := pidIn(t, j, "pid")
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	eventually(t, "the process ends", func() bool { return gone(pid) })
}

func TestDaemonOutlivesItsStepAndStaysMasked(t *testing.T) {
	j := job(t, "#!/bin/sh\n(until [ -e go ]; do sleep 0.05; done; printf hun; sleep 0.1; echo ter2 later; exec sleep 600) &\necho $! >pid\n")
	j.Secrets = []string{"hunter2"}
	if err := Run(t.Context(), j); err != nil {
		t.Fatal(err)
	}
	defer syscall.Kill(pidIn(t, j, "pid"), syscall.SIGKILL) //nolint:errcheck // Cleaning up.
	if err := os.WriteFile(filepath.Join(j.Dir, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the daemon's output is logged", func() bool { return slices.Equal(Tail(j.Log), []string{"*** later"}) })
}

func TestLogKeepsOnlyItsNewestPart(t *testing.T) {
	j := job(t, "#!/bin/sh\nyes | head -c 30000000\necho the end\n")
	if err := Run(t.Context(), j); err != nil {
		t.Fatal(err)
	}
	if tail := Tail(j.Log); tail[len(tail)-1] != "the end" {
		t.Errorf("the tail is %q", tail)
	}
	for _, name := range []string{j.Log, j.Log + olderSuffix} {
		if info, err := os.Stat(name); err != nil || info.Size() > maxLogSize {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestTailIsTheJobsOwnWhateverItDoesToItsLog(t *testing.T) {
	for script, want := range map[string]string{
		"echo mine": "before mine",
		"echo mine; until grep -q mine log; do sleep 0.01; done; echo 'an old backup of the log' >log": "mine",
		"echo 'an old backup' >new; mv new log; echo mine":                                             "mine",
		"echo mine; until grep -q mine log; do sleep 0.01; done; rm log":                               "mine",
		"echo 'an old backup' >log":                                                                    "",
	} {
		j := job(t, "#!/bin/sh\n"+script+"\nsleep 0.1; exit 3")
		if err := os.WriteFile(j.Log, []byte("before\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := Run(t.Context(), j); err == nil || strings.Join(Tail(j.Log), " ") != want {
			t.Errorf("%s: %v, with the tail %q; want %q", script, err, Tail(j.Log), want)
		}
	}
}

func TestABinarySecretArrivesWholeAndIsMasked(t *testing.T) {
	const secret = "\xff\xfebinary\x80"
	j := job(t, "#!/bin/sh\nprintf %s \"$KEY\" >got\nprintf '<%s>\\n' \"$KEY\"")
	j.Env, j.Secrets = append(j.Env, "KEY="+secret), []string{secret}
	if err := Run(t.Context(), j); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(filepath.Join(j.Dir, "got")); string(got) != secret {
		t.Errorf("the program got %q, want %q", got, secret)
	}
	eventually(t, "the output is logged", func() bool { return len(Tail(j.Log)) > 0 })
	if got := Tail(j.Log); !slices.Equal(got, []string{"<***>"}) {
		t.Errorf("the log has %q", got)
	}
}
