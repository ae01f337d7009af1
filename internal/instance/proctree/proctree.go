//go:build linux

// Package proctree ends everything that this process has started, including
// what has left its process group or session.
package proctree

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	pollInterval = 10 * time.Millisecond
	// killLimit bounds the wait for a process that is stuck in the kernel.
	killLimit = 5 * time.Second
)

// AdoptOrphans keeps descendants whose parent has exited in this process's tree.
func AdoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// EndDescendants sends SIGTERM to each descendant, and SIGKILL to those that
// remain after grace. It returns when none is left.
func EndDescendants(grace time.Duration) {
	started := time.Now()
	signalAll(descendants(), syscall.SIGTERM)
	for time.Since(started) < grace+killLimit {
		left := descendants()
		if len(left) == 0 {
			return
		}
		if time.Since(started) >= grace {
			signalAll(left, syscall.SIGKILL)
		}
		time.Sleep(pollInterval)
	}
}

func signalAll(pids []int, signal syscall.Signal) {
	for _, pid := range pids {
		// It may have ended by itself.
		_ = syscall.Kill(pid, signal)
	}
}

// descendants lists the living ones, parents first.
func descendants() []int {
	entries, _ := os.ReadDir("/proc")
	children := map[int][]int{}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		fields := LiveFields(stat)
		if len(fields) < 2 {
			continue
		}
		parent, _ := strconv.Atoi(fields[1])
		children[parent] = append(children[parent], pid)
	}
	found := children[os.Getpid()]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
		delete(children, found[i])
	}
	return found
}

// LiveFields splits a process's stat file from its state on, which follows a name
// that may hold anything. It returns nil for a process that has ended.
func LiveFields(stat []byte) []string {
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) == 0 || fields[0] == "Z" {
		return nil
	}
	return fields
}
