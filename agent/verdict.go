//go:build linux

package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"github.com/liftoff/liftoff/internal/gate"
	"github.com/liftoff/liftoff/internal/host"
	"github.com/liftoff/liftoff/internal/journal"
	"github.com/liftoff/liftoff/internal/report"
)

// The ids of the agent's own findings.
const (
	ruleStep        = "step-failed"
	ruleCheck       = "check-failed"
	ruleSecret      = "secret-unavailable"
	ruleBoothook    = "agent-not-started"
	ruleSentFailure = "failure-signalled"
	ruleDeadline    = "deadline-passed"
	rulePlan        = "plan-unreadable"
	ruleDefaults    = "defaults-invalid"
	ruleNoCloudInit = "cloud-init-absent"
	ruleInterrupted = "stage-interrupted"
	ruleJournal     = "journal-unwritable"
	ruleCrash       = "agent-crashed"
	ruleNodeadm     = "nodeadm-failed"
	ruleKubelet     = "kubelet-failed"
	rulePoweredOff  = "powered-off"
)

// errPaused ends the work without a verdict: the agent is being stopped, and its
// next start resumes.
var errPaused = errors.New("paused")

// failure ends the work with the verdict FAILURE.
type failure report.Finding

func (f *failure) Error() string { return f.Summary }

func failf(rule, format string, args ...any) *failure {
	return &failure{Rule: rule, Summary: fmt.Sprintf(format, args...)}
}

// weigh notes the findings that are harmless or allowed, and fails for the first
// that is neither.
func (a *agent) weigh(findings []report.Finding) error {
	if len(findings) == 0 {
		return nil
	}
	var first *failure
	err := a.record(func(j *journal.Journal) {
		for _, finding := range findings {
			switch {
			case finding.Harmless:
				j.Report.Note(finding.Summary)
			case !a.isFatal(finding):
				j.Report.Note(fmt.Sprintf("allowed: %s [%s]", finding.Summary, finding.Rule))
			case first == nil:
				first = (*failure)(&finding)
			case finding.Summary != first.Summary:
				j.Report.Note("also: " + finding.Summary)
			}
		}
	})
	if first != nil {
		return first
	}
	return err
}

func (a *agent) isFatal(finding report.Finding) bool {
	return !finding.Harmless && !slices.Contains(a.plan.Allow, finding.Rule)
}

// conclude turns the end of the work into the verdict. A SUCCESS that cannot be
// stored is a FAILURE, since the next boot would do the work again.
func (a *agent) conclude(cause error) {
	err := a.record(func(j *journal.Journal) {
		j.VerdictAt, j.VerdictBoot, j.Report.Verdict = time.Now().UTC(), j.Boot, report.Success
		if cause != nil {
			j.Report.Fail(report.Finding(*asFailure(cause)))
			closeTimeline(&j.Report)
			if a.isGated() {
				j.Report.Note("the node is kept out of the cluster; to let it join all the same, remove " + gate.File(j.Report.Instance))
			}
		}
		j.Report.Signals = a.deliveriesOwed(j.Report)
	})
	if err != nil && cause == nil {
		a.conclude(err)
	}
}

func asFailure(cause error) *failure {
	if known, ok := errors.AsType[*failure](cause); ok {
		return known
	}
	return failf(ruleCrash, "the agent could not go on: %v", cause)
}

// closeTimeline ends what was still running at a FAILURE. Unless something has
// failed by itself, that is also where the failure happened.
func closeTimeline(r *report.Report) {
	state := report.Failed
	if slices.ContainsFunc(r.Timeline, func(e report.Entry) bool { return e.State == report.Failed }) {
		state = report.Stopped
	}
	for i, entry := range r.Timeline {
		if entry.State == report.Running {
			r.Timeline[i].State, r.Timeline[i].End = state, r.Elapsed
		}
	}
}

// cutShort says what it means that ctx ended while something was going on.
func (a *agent) cutShort(ctx context.Context, doing string, tail []string) error {
	var cause *failure
	switch fault, faulty := errors.AsType[*unitError](context.Cause(ctx)); {
	case faulty:
		return new(failure(a.explain(ctx, fault)))
	case errors.Is(context.Cause(ctx), errDeadline):
		cause = failf(ruleDeadline, "the deadline of %s passed while %s", a.plan.Signal.Timeout, doing)
	case a.shutdown(ctx) == host.PoweringOff:
		cause = failf(rulePoweredOff, "the machine was powered off while %s", doing)
	default:
		if err := a.record(func(*journal.Journal) {}); err != nil {
			return err
		}
		return errPaused
	}
	cause.LogTail = tail
	return cause
}

// guarded makes a panic a verdict.
func guarded(log *slog.Logger, work func() error) (err error) {
	defer func() {
		if crash := recover(); crash != nil {
			log.Error("panic", "value", crash, "stack", string(debug.Stack()))
			err = failf(ruleCrash, "the agent crashed: %v", crash)
		}
	}()
	return work()
}
