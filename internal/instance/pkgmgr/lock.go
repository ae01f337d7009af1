//go:build linux

package pkgmgr

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/proctree"
)

const (
	lockPoll = 200 * time.Millisecond
	// maxLockRaces ends the retries for a package whose own script asks for the lock.
	maxLockRaces = 5
)

// locks is how a package manager keeps others out.
type locks struct {
	// records are locked with fcntl, and pidFiles hold the id of their holder.
	records, pidFiles []string
	// refusals are what the manager says when it finds one taken.
	refusals []string
}

// run waits for the locks, and returns both of the tool's streams. It tries
// again if another process takes a lock between the look and the start.
func (l locks) run(ctx context.Context, tools host.Toolbox, args ...string) (string, error) {
	// The image's locale stays but for messages: a database that a package creates takes its encoding from it.
	env := slices.Concat(tools.Env, []string{"DEBIAN_FRONTEND=noninteractive", "LC_ALL=", "LANGUAGE=", "LC_MESSAGES=C"})
	for races := 0; ; races++ {
		if err := l.await(ctx, tools); err != nil {
			return "", err
		}
		tools.Waiting(args[0])
		output, err := tools.Host.Run(ctx, host.Tool{Args: args, Env: env, Log: tools.Log, WithStderr: true})
		if err == nil || races == maxLockRaces || !slices.ContainsFunc(l.refusals, func(text string) bool { return strings.Contains(output, text) }) {
			return output, err
		}
	}
}

func (l locks) await(ctx context.Context, tools host.Toolbox) error {
	for said := ""; ; {
		name, pid, held := l.held(tools.Host)
		if !held {
			return nil
		}
		what := fmt.Sprintf("the lock %s, held by %s", name, lockHolder(tools.Host, pid))
		if said == "" {
			tools.Note("packages waited for " + what)
		}
		if what != said {
			tools.Waiting(what)
			said = what
		}
		if !wait.Sleep(ctx, lockPoll) {
			return ctx.Err()
		}
	}
}

// held takes no lock itself, so looking cannot make another process fail.
func (l locks) held(h host.Host) (name string, pid int, held bool) {
	for _, name := range l.records {
		file, err := os.Open(h.Path(name))
		if err != nil {
			continue
		}
		record := unix.Flock_t{Type: unix.F_WRLCK}
		err = unix.FcntlFlock(file.Fd(), unix.F_GETLK, &record)
		if file.Close(); err == nil && record.Type != unix.F_UNLCK {
			return name, int(record.Pid), true
		}
	}
	for _, name := range l.pidFiles {
		text, _ := h.ReadFile(name)
		// A file from before a power cut may name a process of this boot, even this one.
		pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
		if err == nil && startedBefore(h, pid, name) {
			return name, pid, true
		}
	}
	return "", 0, false
}

// startedBefore reports whether a process runs, and is old enough to have written a file.
func startedBefore(h host.Host, pid int, name string) bool {
	file, err := os.Stat(h.Path(name))
	var sinceBoot unix.Timespec
	if err != nil || unix.ClockGettime(unix.CLOCK_BOOTTIME, &sinceBoot) != nil {
		return false
	}
	// The 20th of these fields is when it started, in 1/100 s.
	stat, _ := h.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := proctree.LiveFields(stat)
	if len(fields) < 20 {
		return false
	}
	ticks, err := strconv.ParseInt(fields[19], 10, 64)
	age := time.Duration(sinceBoot.Nano()) - time.Duration(ticks)*10*time.Millisecond
	return err == nil && age+time.Second > time.Since(file.ModTime())
}

// lockHolder shows no arguments, which may hold a secret.
func lockHolder(h host.Host, pid int) string {
	name, err := h.ReadFile(fmt.Sprintf("/proc/%d/comm", pid))
	if err != nil {
		return "another process"
	}
	return fmt.Sprintf("%s (process %d)", printable.Line(strings.TrimSpace(string(name))), pid)
}
