//go:build linux

package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/verdict"
	"github.com/liftoff/liftoff/internal/instance/fetch"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/instance/supervise"
)

const (
	maxDownloadSize = 512 << 20
	// downloadLimit is for a step that has no timeout of its own.
	downloadLimit = 10 * time.Minute
)

var stepBackoff = wait.Growing(time.Second, 2, 30*time.Second)

// step is one of the plan's steps, in the hands of the agent.
type step struct {
	*agent
	plan.Step
}

func (s step) entry() report.Entry { return s.journal.Entry(report.Step, s.Name) }

func (s step) update(change func(*report.Entry)) error {
	return s.journal.Update(report.Step, s.Name, change)
}

// complete makes the attempts that the step has left. Each is journalled before it
// starts, so a crash can lose an attempt but never add one.
func (s step) complete(ctx context.Context) error {
	if entry := s.entry(); entry.State == report.Failed {
		return s.fail(entry.Detail)
	} else if entry.Attempts > s.Retries {
		return s.fail("was interrupted by a reboot, a power loss or a restart of the agent, and has no retries left (to reboot on purpose, set reboot: true)")
	}
	for retry := 1; ; retry++ {
		err := s.attempt(ctx)
		if _, fatal := errors.AsType[*verdict.Failure](err); fatal {
			return err
		}
		switch {
		case err == nil && !s.Reboot && s.shutdown(ctx) != host.StayingUp:
			return s.fail("ended as the machine was going down (to reboot on purpose, set reboot: true)")
		case err == nil:
			return s.finish()
		case ctx.Err() != nil:
			return s.stopped(ctx)
		case s.entry().Attempts > s.Retries:
			return s.fail(err.Error())
		}
		s.log.Warn("trying a step again", "step", s.Name, "cause", s.jobs.mask(err.Error()), "pause", stepBackoff(retry))
		if !wait.Sleep(ctx, stepBackoff(retry)) {
			return s.stopped(ctx)
		}
	}
}

// attempt's error completes a sentence that starts with the step's name, unless
// it is a *verdict.Failure.
func (s step) attempt(ctx context.Context) error {
	s.announce("running step " + s.Name)
	job, unprepared := s.prepare(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := s.update(func(e *report.Entry) { e.State, e.Attempts = report.Running, e.Attempts+1 }); err != nil {
		return err
	}
	if unprepared != nil {
		return unprepared
	}
	return supervise.Run(ctx, job)
}

// prepare puts the step's program in place.
func (s step) prepare(ctx context.Context) (supervise.Job, error) {
	// It gets only the secrets that it names.
	variables := texts(s.Env)
	for _, name := range s.Secrets {
		variables[name] = s.jobs.secrets[name]
	}
	job, err := s.job(s.Name, s.User, variables)
	if err != nil {
		return job, fmt.Errorf("could not start: %w", err)
	}
	job.Timeout = time.Duration(s.Timeout)
	if s.Run != "" {
		job.Interpreter = strictShell
	}
	if s.URL.IsSet() {
		if err := s.update(func(e *report.Entry) { e.State = report.Running }); err != nil {
			return job, err
		}
		err = s.download(ctx, job.Program)
	} else if err = writeProgram(job.Program, s.Run+s.Script); err != nil {
		err = fmt.Errorf("could not start: %w", err)
	}
	if err == nil && job.User != nil {
		err = os.Chown(job.Program, int(job.User.Uid), int(job.User.Gid))
	}
	return job, err
}

// download writes the step's program to path. Nothing runs it unless this succeeds.
func (s step) download(ctx context.Context, path string) error {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(time.Duration(s.Timeout), downloadLimit))
	defer cancel()
	switch digest, err := fetch.File(ctx, s.aws, s.URL.Text, path, maxDownloadSize); {
	case err != nil:
		return fmt.Errorf("could not be downloaded from %s (%w)", redact.URLs(s.URL.Text), err)
	case !strings.EqualFold(digest, s.SHA256.Text):
		return fmt.Errorf("was not run: its download has sha256 %s, not %s", digest, s.SHA256.Text)
	}
	return nil
}

func (s step) finish() error {
	return s.journal.Record(func(j *journal.Journal) {
		entry := j.Report.Entry(report.Step, s.Name)
		entry.State, entry.End = report.Done, s.journal.Now()
		if j.Report.Record(entry); s.Reboot {
			j.RebootEnds = j.Boot
		}
	})
}

func (s step) fail(how string) error {
	how = s.jobs.mask(how)
	cause := verdict.Failf(rule.StepFailed, "step %s %s", s.Name, how)
	// The step's failure says more than a journal that cannot hold it.
	_ = s.update(func(e *report.Entry) {
		if e.State, e.End, e.Detail = report.Failed, s.journal.Now(), how; e.Attempts > 1 {
			cause.Summary += fmt.Sprintf(", on attempt %d", e.Attempts)
		}
	})
	cause.LogTail = s.jobs.tail(s.Name)
	cause.LastOutput = logtail.Last(cause.LogTail)
	return cause
}

func (s step) stopped(ctx context.Context) error {
	if errors.Is(context.Cause(ctx), errSiblingFailed) {
		return errSiblingFailed
	}
	return s.cutShort(ctx, "step "+s.Name+" was running", s.jobs.tail(s.Name))
}
