//go:build linux

package agent

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/journal"
	"github.com/liftoff/liftoff/internal/pace"
	"github.com/liftoff/liftoff/internal/report"
	"github.com/liftoff/liftoff/signal"
)

const (
	// signalLifetime is the longest that CloudFormation waits.
	signalLifetime = 12 * time.Hour
	// roundLimit is long enough for the sender to give up on a wrong name.
	roundLimit = 4 * time.Minute
	roundPause = 5 * time.Second
	// stopGrace is how long delivery goes on once the agent has been told to stop.
	// It is within the unit's TimeoutStopSec.
	stopGrace = 25 * time.Second
)

// deliver sends the verdict to each target that has not had it. It keeps trying
// while that could help, and leaves a refused signal to the next start.
func (a *agent) deliver(stopping context.Context) {
	ctx, cancel := outlasting(stopping, stopGrace)
	defer cancel()
	// The wall clock is read once: only across a restart is there nothing better.
	ctx, cancel = context.WithTimeout(ctx, signalLifetime-max(time.Since(a.journal.VerdictAt), 0))
	defer cancel()

	owed := a.undelivered()
	for len(owed) > 0 && ctx.Err() == nil {
		a.announce("signalling " + string(a.journal.Report.Verdict))
		if owed = a.sendRound(ctx, owed); len(owed) > 0 && !pace.Sleep(stopping, roundPause) {
			return
		}
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		for _, kind := range owed {
			a.recordDelivery(kind, func(d *report.Delivery) { d.Outcome = report.Expired })
		}
	}
}

func (a *agent) undelivered() (kinds []string) {
	for _, delivery := range a.journal.Report.Signals {
		if delivery.Outcome == report.Undelivered {
			kinds = append(kinds, delivery.Kind)
		}
	}
	return kinds
}

// sendRound returns the kinds of target that are worth another round.
func (a *agent) sendRound(ctx context.Context, kinds []string) (again []string) {
	ctx, cancel := context.WithTimeout(ctx, roundLimit)
	defer cancel()
	kinds, stopGuard := a.guardPoolHook(ctx, kinds, cancel)
	defer stopGuard()
	targets, failures := map[string]signal.Target{}, map[string]error{}
	for _, kind := range kinds {
		if target, err := a.target(kind); err != nil {
			failures[kind] = err
		} else {
			targets[kind] = target
		}
	}
	var sent error
	if len(targets) > 0 {
		sent = a.sender.Send(ctx, a.message(), slices.Collect(maps.Values(targets))...)
	}
	for _, kind := range kinds {
		err := cmp.Or(failures[kind], failureFor(targets[kind], sent))
		a.recordOutcome(kind, err)
		if err != nil && !errors.Is(err, signal.ErrRefused) && !errors.Is(err, signal.ErrNotWaiting) {
			again = append(again, kind)
		}
	}
	return again
}

func (a *agent) message() signal.Signal {
	r := a.forConsole(a.journal.Report)
	return signal.Signal{Status: signal.Status(r.Verdict), Reason: report.Reason(r.Summary, r.LogTail)}
}

// failureFor picks one target's error out of those that Send has joined.
func failureFor(target signal.Target, sent error) error {
	joined, several := sent.(interface{ Unwrap() []error })
	if !several {
		return sent
	}
	for _, err := range joined.Unwrap() {
		if failure, ok := errors.AsType[*signal.Error](err); ok && failure.Target == target {
			return failure
		}
	}
	return nil
}

func (a *agent) recordOutcome(kind string, err error) {
	a.recordDelivery(kind, func(d *report.Delivery) {
		if d.Detail = ""; err != nil {
			d.Detail = strings.TrimPrefix(err.Error(), d.Target+": ")
		}
		switch {
		case err == nil:
			d.Outcome = report.Delivered
		case errors.Is(err, signal.ErrNotWaiting), errors.Is(err, signal.ErrNoStack):
			d.Outcome = report.NotWaiting
		default:
			a.log.Error("the signal was not delivered", "target", d.Target, "cause", d.Detail)
		}
	})
}

func (a *agent) recordDelivery(kind string, change func(*report.Delivery)) {
	// At worst the signal is sent again, which its target ignores.
	_ = a.record(func(j *journal.Journal) {
		if i := slices.IndexFunc(j.Report.Signals, func(d report.Delivery) bool { return d.Kind == kind }); i >= 0 {
			change(&j.Report.Signals[i])
		}
	})
}
