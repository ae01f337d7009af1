package host

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/base/logtail"
)

// stopGrace is how long a tool gets to end after SIGTERM, and how long a daemon
// that it started may hold its output open.
const stopGrace = time.Second

// Tool is one call of a program of the system, such as useradd.
type Tool struct {
	// Args is the program's name and its arguments. Any user can read them, so a
	// secret goes in Input.
	Args  []string
	Input []byte
	// Env is added to the caller's environment and the C locale.
	Env []string
	// Log, if set, gets both streams as they come, and must be safe for concurrent use.
	Log io.Writer
	// WithStderr has Run return standard error too. It follows standard output, so
	// that neither splits a line of the other.
	WithStderr bool
}

// ToolError is a tool that did not succeed. Its text quotes no argument and no output.
type ToolError struct {
	Program string
	// Status is the exit status, or -1 if the tool was killed or did not start.
	Status int
	// Output is the last lines of standard output and then of standard error.
	Output []string
	cause  error
}

func (e *ToolError) Error() string {
	switch {
	case errors.Is(e.cause, exec.ErrNotFound):
		return e.Program + " is not installed"
	case e.Status > 0:
		return fmt.Sprintf("%s exited with status %d", e.Program, e.Status)
	}
	return fmt.Sprintf("%s: %v", e.Program, e.cause)
}

func (e *ToolError) Unwrap() error { return e.cause }

// ExitedWith reports whether err is a tool's end with the exit status.
func ExitedWith(err error, status int) bool {
	failure, ok := errors.AsType[*ToolError](err)
	return ok && failure.Status == status
}

// Has reports whether a tool is installed.
func (h Host) Has(program string) bool {
	_, err := exec.LookPath(program)
	return h.IsLive() && err == nil
}

// Run returns the tool's standard output, and a [*ToolError] if it failed. Only a
// live host has tools: this machine's would change this machine.
func (h Host) Run(ctx context.Context, tool Tool) (string, error) {
	failure := &ToolError{Program: path.Base(tool.Args[0]), Status: -1, cause: errors.ErrUnsupported}
	if !h.IsLive() {
		return "", failure
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, tool.Args[0], tool.Args[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = "/", bytes.NewReader(tool.Input), &stdout, &stderr
	if tool.Log != nil {
		cmd.Stdout, cmd.Stderr = io.MultiWriter(&stdout, tool.Log), io.MultiWriter(&stderr, tool.Log)
	}
	// A tool must not pose as the caller's unit.
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "NOTIFY_SOCKET=") })
	cmd.Env, cmd.WaitDelay = slices.Concat(inherited, []string{"LC_ALL=C"}, tool.Env), stopGrace
	stopAsGroup(cmd)
	failure.cause = cmd.Run()
	both := stdout.String() + "\n" + stderr.String()
	output := both[:stdout.Len()]
	if tool.WithStderr {
		output = both
	}
	if failure.cause == nil || errors.Is(failure.cause, exec.ErrWaitDelay) {
		return output, nil
	}
	failure.Status, failure.Output = cmd.ProcessState.ExitCode(), logtail.Lines(both)
	return output, failure
}

// Toolbox is a host as one piece of work uses it: what its tools get, and who hears how it goes.
type Toolbox struct {
	Host Host
	// Env and Log are those of every [Tool].
	Env []string
	Log io.Writer
	// Note adds to the report something that is no failure.
	Note func(text string)
	// Waiting says what the work is waiting for, which is the cause if the deadline passes.
	Waiting func(what string)
}

// Run calls a tool of the system, and returns its standard output.
func (t Toolbox) Run(ctx context.Context, args ...string) (string, error) {
	return t.RunWith(ctx, "", args...)
}

// Do is Run for a tool whose output is only for the log.
func (t Toolbox) Do(ctx context.Context, args ...string) error {
	_, err := t.Run(ctx, args...)
	return err
}

// RunWith gives the tool its standard input, which is the way to pass a secret.
func (t Toolbox) RunWith(ctx context.Context, input string, args ...string) (string, error) {
	return t.Host.Run(ctx, Tool{Args: args, Input: []byte(input), Env: t.Env, Log: t.Log})
}
