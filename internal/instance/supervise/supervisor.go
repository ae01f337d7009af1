//go:build linux

package supervise

import (
	"encoding/json"
	"io"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/instance/proctree"
)

const (
	supervisorName = "liftoff-step"
	// drainTime is ample to empty a pipe that a daemon keeps open.
	drainTime = 25 * time.Millisecond
	// gracePeriod is the time between SIGTERM and SIGKILL.
	gracePeriod = 2 * time.Second
)

// Taking over before main lets any program that embeds the agent supervise steps.
func init() { //nolint:gochecknoinits // See above.
	if len(os.Args) == 1 && os.Args[0] == supervisorName {
		os.Exit(supervise(os.Stdin, os.Stdout))
	}
}

func supervise(lifeline io.Reader, answers io.WriteCloser) int {
	job, err := receiveJob(lifeline)
	if err != nil {
		return 1
	}
	abandoned := inBackground(func() { _, _ = io.Copy(io.Discard, lifeline) })

	output, input, err := os.Pipe()
	if err != nil {
		return 1
	}
	file := newJobLog(job.Log)
	log := redact.NewWriter(file, job.Secrets)
	drained := inBackground(func() {
		_, _ = io.Copy(log, output)
		_ = log.Close()
	})

	failure := runToEnd(job, input, abandoned)
	select {
	case <-drained:
	case <-time.After(drainTime):
	}
	select {
	case <-abandoned:
	default:
		if failure != "" {
			file.reclaim()
		}
		_ = json.NewEncoder(answers).Encode(Ending{Failure: failure})
	}
	answers.Close()
	<-drained
	return 0
}

func inBackground(work func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	return done
}

// runToEnd closes output, and returns how the job failed, if it did.
func runToEnd(job Job, output *os.File, abandoned <-chan struct{}) string {
	program, err := os.Open(job.Program)
	if err != nil {
		output.Close()
		return notStarted(err).Error()
	}
	defer program.Close()
	// An earlier attempt whose agent was killed holds this until it is gone.
	_ = unix.Flock(int(program.Fd()), unix.LOCK_EX)

	pid, err := start(job, program, output)
	output.Close()
	if err != nil {
		return notStarted(err).Error()
	}
	exited := make(chan syscall.WaitStatus, 1)
	go reap(pid, exited)

	select {
	case status := <-exited:
		return endingOf(status, 0).Failure
	case <-time.Tick(job.Timeout): // It is nil if there is no limit.
		return timeOut(job.Timeout, gracePeriod).Failure
	case <-abandoned:
		proctree.EndDescendants(gracePeriod)
		return "was stopped"
	}
}

// reap collects the job and every orphan that is handed to this process.
func reap(job int, exited chan<- syscall.WaitStatus) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if pid == job {
			exited <- status
		} else if err != nil && err != syscall.EINTR {
			return
		}
	}
}
