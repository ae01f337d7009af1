//go:build linux

package agent

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"runtime/debug"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/verdict"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

// weigh notes the findings that are harmless or allowed, and fails for the first
// that is neither.
func (a *agent) weigh(findings []report.Finding) (cause error) {
	if len(findings) == 0 {
		return nil
	}
	for i := range findings {
		a.fileSecrets.hideIn(&findings[i])
	}
	unstored := a.journal.Record(func(j *journal.Journal) { cause = a.allowed().Weigh(&j.Report, findings) })
	return cmp.Or(cause, unstored)
}

func (a *agent) allowed() verdict.Allowed { return a.plan.Allow }

// conclude turns the end of the work into the verdict. A SUCCESS that cannot be
// stored is a FAILURE, since the next boot would do the work again.
func (a *agent) conclude(cause error) {
	err := a.journal.Record(func(j *journal.Journal) {
		verdict.Conclude(&j.Report, cause)
		if cause != nil && a.isGated() {
			j.Report.Note("the node is kept out of the cluster; to let it join all the same, remove " + journal.GateFile(j.Report.Instance))
		}
		a.courier.Owe(j)
	})
	if err != nil && cause == nil {
		a.conclude(err)
	}
}

// cutShort says what it means that ctx ended while something was going on.
func (a *agent) cutShort(ctx context.Context, doing string, tail []string) error {
	var cause *verdict.Failure
	switch fault, faulty := errors.AsType[*unitError](context.Cause(ctx)); {
	case faulty:
		return new(verdict.Failure(a.explain(ctx, fault)))
	case errors.Is(context.Cause(ctx), errDeadline):
		cause = verdict.Failf(rule.DeadlinePassed, "the deadline of %s passed while %s", a.plan.Signal.Timeout, doing)
	case a.shutdown(ctx) == host.PoweringOff:
		cause = verdict.Failf(rule.PoweredOff, "the machine was powered off while %s", doing)
	default:
		if err := a.journal.Record(func(*journal.Journal) {}); err != nil {
			return err
		}
		return verdict.ErrPaused
	}
	cause.LogTail = tail
	a.fileSecrets.hideIn((*report.Finding)(cause))
	return cause
}

// guarded makes a panic a verdict.
func guarded(log *slog.Logger, work func() error) (err error) {
	defer func() {
		if crash := recover(); crash != nil {
			log.Error("panic", "value", crash, "stack", string(debug.Stack()))
			err = verdict.Failf(rule.AgentCrashed, "the agent crashed: %v", crash)
		}
	}()
	return work()
}
