//go:build linux

package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/verdict"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/instance/supervise"
)

const (
	firstRetryPause = time.Second
	maxRetryPause   = 30 * time.Second
)

// runStep makes the attempts that the step has left. Each is journalled before it
// starts, so a crash can lose an attempt but never add one.
func (a *agent) runStep(ctx context.Context, s plan.Step) error {
	if entry := a.journal.Entry(report.Step, s.Name); entry.State == report.Failed {
		return a.failStep(s, entry.Detail)
	} else if entry.Attempts > s.Retries {
		return a.failStep(s, "was interrupted by a reboot, a power loss or a restart of the agent, and has no retries left (to reboot on purpose, set reboot: true)")
	}
	for pause := firstRetryPause; ; pause = min(2*pause, maxRetryPause) {
		err := a.attempt(ctx, s)
		if _, fatal := errors.AsType[*verdict.Failure](err); fatal {
			return err
		}
		switch {
		case err == nil && !s.Reboot && a.shutdown(ctx) != host.StayingUp:
			return a.failStep(s, "ended as the machine was going down (to reboot on purpose, set reboot: true)")
		case err == nil:
			return a.finishStep(s)
		case ctx.Err() != nil:
			return a.stepCutShort(ctx, s)
		case a.journal.Entry(report.Step, s.Name).Attempts > s.Retries:
			return a.failStep(s, err.Error())
		}
		a.log.Warn("trying a step again", "step", s.Name, "cause", a.mask(err.Error()), "pause", pause)
		if !wait.Sleep(ctx, pause) {
			return a.stepCutShort(ctx, s)
		}
	}
}

// attempt's error completes a sentence that starts with the step's name, unless
// it is a *verdict.Failure.
func (a *agent) attempt(ctx context.Context, s plan.Step) error {
	a.announce("running step " + s.Name)
	job, unprepared := a.prepare(ctx, s)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := a.journal.Update(report.Step, s.Name, func(e *report.Entry) { e.State, e.Attempts = report.Running, e.Attempts+1 }); err != nil {
		return err
	}
	if unprepared != nil {
		return unprepared
	}
	return supervise.Run(ctx, job)
}

// prepare puts the step's program in place.
func (a *agent) prepare(ctx context.Context, s plan.Step) (supervise.Job, error) {
	job, err := a.job(s.Name, s.User, a.stepVariables(s))
	if err != nil {
		return job, fmt.Errorf("could not start: %w", err)
	}
	job.Timeout = time.Duration(s.Timeout)
	if s.Run != "" {
		job.Interpreter = strictShell
	}
	if s.URL.IsSet() {
		if err := a.journal.Update(report.Step, s.Name, func(e *report.Entry) { e.State = report.Running }); err != nil {
			return job, err
		}
		err = a.download(ctx, s, job.Program)
	} else if err = writeProgram(job.Program, s.Run+s.Script); err != nil {
		err = fmt.Errorf("could not start: %w", err)
	}
	if err == nil && job.User != nil {
		err = os.Chown(job.Program, int(job.User.Uid), int(job.User.Gid))
	}
	return job, err
}

func (a *agent) finishStep(s plan.Step) error {
	return a.journal.Record(func(j *journal.Journal) {
		entry := j.Report.Entry(report.Step, s.Name)
		entry.State, entry.End = report.Done, a.journal.Now()
		if j.Report.Record(entry); s.Reboot {
			j.RebootEnds = j.Boot
		}
	})
}

func (a *agent) failStep(s plan.Step, how string) error {
	how = a.mask(how)
	cause := verdict.Failf(verdict.RuleStep, "step %s %s", s.Name, how)
	// The step's failure says more than a journal that cannot hold it.
	_ = a.journal.Update(report.Step, s.Name, func(e *report.Entry) {
		if e.State, e.End, e.Detail = report.Failed, a.journal.Now(), how; e.Attempts > 1 {
			cause.Summary += fmt.Sprintf(", on attempt %d", e.Attempts)
		}
	})
	cause.LogTail = a.tail(s.Name)
	cause.LastOutput = logtail.Last(cause.LogTail)
	return cause
}

func (a *agent) stepCutShort(ctx context.Context, s plan.Step) error {
	if errors.Is(context.Cause(ctx), errSiblingFailed) {
		return errSiblingFailed
	}
	return a.cutShort(ctx, "step "+s.Name+" was running", a.tail(s.Name))
}
