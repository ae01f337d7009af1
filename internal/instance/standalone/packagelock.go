//go:build linux

package standalone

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
	"github.com/liftoff/liftoff/internal/instance/proctree"
)

const (
	lockPoll = 200 * time.Millisecond
	// maxLockRaces ends the retries for a package whose own script asks for the lock.
	maxLockRaces = 5
)

// packageLocks is how a package manager keeps others out.
type packageLocks struct {
	// records are locked with fcntl, and pidFiles hold the id of their holder.
	records, pidFiles []string
	// refusals are what the manager says when it finds one taken.
	refusals []string
}

// runWhenUnlocked returns both of the tool's streams. It tries again if another
// process takes a lock between the look and the start.
func (m *Machine) runWhenUnlocked(ctx context.Context, locks packageLocks, args ...string) (string, error) {
	for races := 0; ; races++ {
		if err := m.awaitLocks(ctx, locks); err != nil {
			return "", err
		}
		m.Waiting(args[0])
		tool := m.packageTool(args)
		tool.Log, tool.WithStderr = m.Log, true
		output, err := m.Host.Run(ctx, tool)
		if err == nil || races == maxLockRaces || !slices.ContainsFunc(locks.refusals, func(text string) bool { return strings.Contains(output, text) }) {
			return output, err
		}
	}
}

func (m *Machine) awaitLocks(ctx context.Context, locks packageLocks) error {
	for noted := false; ; noted = true {
		name, pid, held := m.heldLock(locks)
		if !held {
			return nil
		}
		what := fmt.Sprintf("the lock %s, held by %s", name, m.lockHolder(pid))
		if m.Waiting(what); !noted {
			m.Note("packages waited for " + what)
		}
		if !wait.Sleep(ctx, lockPoll) {
			return ctx.Err()
		}
	}
}

// heldLock takes no lock itself, so looking cannot make another process fail.
func (m *Machine) heldLock(locks packageLocks) (name string, pid int, held bool) {
	for _, name := range locks.records {
		file, err := os.Open(m.Host.Path(name))
		if err != nil {
			continue
		}
		record := unix.Flock_t{Type: unix.F_WRLCK}
		err = unix.FcntlFlock(file.Fd(), unix.F_GETLK, &record)
		if file.Close(); err == nil && record.Type != unix.F_UNLCK {
			return name, int(record.Pid), true
		}
	}
	for _, name := range locks.pidFiles {
		text, _ := m.Host.ReadFile(name)
		// A file from before a power cut may name a process of this boot, even this one.
		pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
		if err == nil && m.startedBefore(pid, name) {
			return name, pid, true
		}
	}
	return "", 0, false
}

// startedBefore reports whether a process runs, and is old enough to have written a file.
func (m *Machine) startedBefore(pid int, name string) bool {
	file, err := os.Stat(m.Host.Path(name))
	var sinceBoot unix.Timespec
	if err != nil || unix.ClockGettime(unix.CLOCK_BOOTTIME, &sinceBoot) != nil {
		return false
	}
	// The 20th of these fields is when it started, in 1/100 s.
	stat, _ := m.Host.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := proctree.LiveFields(stat)
	if len(fields) < 20 {
		return false
	}
	ticks, err := strconv.ParseInt(fields[19], 10, 64)
	age := time.Duration(sinceBoot.Nano()) - time.Duration(ticks)*10*time.Millisecond
	return err == nil && age+time.Second > time.Since(file.ModTime())
}

// lockHolder shows no arguments, which may hold a secret.
func (m *Machine) lockHolder(pid int) string {
	name, err := m.Host.ReadFile(fmt.Sprintf("/proc/%d/comm", pid))
	if err != nil {
		return "another process"
	}
	return fmt.Sprintf("%s (process %d)", printable.Line(strings.TrimSpace(string(name))), pid)
}
