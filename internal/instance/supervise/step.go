//go:build linux

// Package supervise runs one command under a supervisor: a second liftoff process
// that owns the command's process tree and its output.
//
// The supervisor exists so that both can outlive the agent. A daemon that a
// step leaves behind keeps a reader for its output, and a step whose agent is
// killed is ended instead of running on beside its own retry.
package supervise

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Job is one attempt to run a program. It reaches the supervisor through a pipe,
// so its secrets touch neither the disk nor a command line.
type Job struct {
	// Program is a script with a #! line or a binary. It needs no permission to
	// be executed, so it may lie on a file system mounted noexec.
	Program string
	// Interpreter, if set, runs Program in place of its #! line.
	Interpreter []string
	Env         []string
	Dir         string
	// User is who runs the program, if not the caller.
	User    *syscall.Credential
	Timeout time.Duration
	// Log is the file that gets the output, with each of Secrets masked.
	Log     string
	Secrets []string
}

// Run returns when the program has ended, whatever it leaves behind. If ctx ends
// first, Run returns at once and the supervisor ends the whole process tree.
// A failure completes a sentence that starts with the step's name, such as "exited
// with status 3".
func Run(ctx context.Context, job Job) error {
	supervisor := &exec.Cmd{Path: "/proc/self/exe", Args: []string{supervisorName}, Env: []string{}, Dir: "/",
		SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	lifeline, err := supervisor.StdinPipe()
	if err != nil {
		return notStarted(err)
	}
	defer lifeline.Close()
	answers, answerer, err := os.Pipe()
	if err != nil {
		return notStarted(err)
	}
	defer answers.Close()
	supervisor.Stdout = answerer
	err = supervisor.Start()
	answerer.Close()
	if err != nil {
		return notStarted(err)
	}
	go supervisor.Wait() //nolint:errcheck // Only reaps it: the outcome comes through the pipe.

	defer context.AfterFunc(ctx, func() { answers.Close() })()
	if err := sendJob(lifeline, job); err != nil {
		return notStarted(err)
	}
	var ended Ending
	switch err := json.NewDecoder(answers).Decode(&ended); {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return errors.New("lost its supervisor process, which was killed")
	case ended.Failure != "":
		return errors.New(ended.Failure)
	}
	return nil
}

func notStarted(err error) error { return fmt.Errorf("could not start: %w", err) }

// order is a Job on its way to the supervisor. Env and Secrets travel as bytes,
// since JSON would replace whatever in a binary secret is not UTF-8.
type order struct {
	Job

	Env, Secrets [][]byte
}

func sendJob(to io.Writer, job Job) error {
	return json.NewEncoder(to).Encode(order{job, convert[[]byte](job.Env), convert[[]byte](job.Secrets)})
}

func receiveJob(from io.Reader) (Job, error) {
	var received order
	err := json.NewDecoder(from).Decode(&received)
	job := received.Job
	job.Env, job.Secrets = convert[string](received.Env), convert[string](received.Secrets)
	return job, err
}

func convert[To, From string | []byte](values []From) (converted []To) {
	for _, value := range values {
		converted = append(converted, To(value))
	}
	return converted
}
