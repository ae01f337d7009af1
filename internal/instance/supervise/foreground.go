//go:build linux

package supervise

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/instance/proctree"
)

// This file runs a command in the foreground on another's behalf, so that
// however the command ends, the caller lives to say so.

// The exit statuses that shells and timeout(1) use.
const (
	statusTimedOut      = 124
	statusNotExecutable = 126
	statusNotFound      = 127
	statusSignalBase    = 128
)

const (
	// stopLimit is how long a command may take to obey a request to stop. Whoever
	// asked will soon kill this process too, and the signal must leave first.
	stopLimit = 20 * time.Second
	// killGrace is the time between SIGTERM and SIGKILL.
	killGrace = 3 * time.Second
)

// Command is a program to run.
type Command struct {
	Args []string
	// Limit, unless zero, ends the command and all that it has started.
	Limit          time.Duration
	Stdout, Stderr *os.File
}

// Ending is how a command ended.
type Ending struct {
	// Status is its exit status, as a shell would give it.
	Status int
	// Failure is a sentence about what went wrong, or empty. It has no arguments
	// of the command in it, since they may be secret.
	Failure string
	Tail    []string
}

// Run runs the command to its end. The context that it returns is for what
// follows: it ends a little after any further request to stop.
func (c Command) Run(ctx context.Context) (context.Context, Ending) {
	received := make(chan os.Signal, 8)
	// SIGPIPE is caught only so that a closed output cannot end this process.
	for _, number := range []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGPIPE} {
		// Under nohup the command goes on ignoring it too.
		if !signal.Ignored(number) {
			signal.Notify(received, number)
		}
	}
	ending := c.run(received)
	if ending.Failure != "" {
		ending.Failure = filepath.Base(c.Args[0]) + " " + ending.Failure
	}

	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		for !asksToStop(<-received) { //nolint:revive // Waiting is all that it does.
		}
		time.Sleep(killGrace)
	}()
	return ctx, ending
}

func asksToStop(received os.Signal) bool {
	return received == syscall.SIGTERM || received == syscall.SIGINT || received == syscall.SIGQUIT || received == syscall.SIGHUP
}

func (c Command) run(received <-chan os.Signal) Ending {
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	// In a group of its own it would lose the terminal, and the terminal's signals.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: !term.IsTerminal(int(os.Stdin.Fd()))}
	cmd.Stdin = os.Stdin
	output, err := relayOutput(cmd, c.Stdout, c.Stderr)
	if err == nil {
		// Without this only an orphan escapes the timeout.
		_ = proctree.AdoptOrphans()
		err = cmd.Start()
		output.started()
	}
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return Ending{Status: statusNotFound, Failure: "could not start: it, or the program in its #! line, was not found"}
	} else if err != nil {
		return Ending{Status: statusNotExecutable, Failure: notStarted(err).Error()}
	}
	ending := c.await(cmd, received)
	ending.Tail = output.finish()
	return ending
}

func (c Command) await(cmd *exec.Cmd, received <-chan os.Signal) Ending {
	exited := inBackground(func() { _ = cmd.Wait() }) // ProcessState says it all.
	timeout := time.Tick(c.Limit)                     // It is nil if there is no limit.
	var disobeyed <-chan time.Time
	var stoppedBy syscall.Signal
	for {
		select {
		case <-exited:
			if stoppedBy != 0 {
				// What it started as the request arrived has not heard it.
				proctree.EndDescendants(killGrace)
			}
			status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus)
			return endingOf(status, stoppedBy)
		case <-timeout:
			return timeOut(c.Limit, killGrace)
		case <-disobeyed:
			proctree.EndDescendants(0)
		case got := <-received:
			number, _ := got.(syscall.Signal)
			forward(cmd, number)
			if asksToStop(got) && stoppedBy == 0 {
				stoppedBy, disobeyed = number, time.After(stopLimit)
			}
		}
	}
}

// forward ignores errors, which mean that the command has just ended.
func forward(cmd *exec.Cmd, number syscall.Signal) {
	switch {
	case number == syscall.SIGPIPE:
	case cmd.SysProcAttr.Setpgid && asksToStop(number):
		// A shell acts on it only once the program that it waits for has ended.
		_ = syscall.Kill(-cmd.Process.Pid, number)
	default:
		_ = cmd.Process.Signal(number)
	}
}

// timeOut ends all that this process has started.
func timeOut(limit, grace time.Duration) Ending {
	proctree.EndDescendants(grace)
	return Ending{Status: statusTimedOut, Failure: fmt.Sprintf("timed out after %s", plan.Duration(limit))}
}

func endingOf(status syscall.WaitStatus, stoppedBy syscall.Signal) Ending {
	switch {
	case status.Signaled():
		return Ending{Status: statusSignalBase + int(status.Signal()), Failure: "was killed by " + unix.SignalName(status.Signal())}
	case status.ExitStatus() != 0:
		return Ending{Status: status.ExitStatus(), Failure: fmt.Sprintf("exited with status %d", status.ExitStatus())}
	case stoppedBy != 0:
		// A clean exit on request does not mean that the work was done.
		return Ending{Status: statusSignalBase + int(stoppedBy), Failure: "was stopped by " + unix.SignalName(stoppedBy)}
	}
	return Ending{}
}
