package delivery

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/journal"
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
func (c *Courier) deliver(stopping context.Context) {
	ctx, cancel := wait.Outlasting(stopping, c.Clock, stopGrace)
	defer cancel()
	// Only across a restart is there nothing better than the wall clock.
	age := c.Clock.Now().Sub(cmp.Or(c.owedSince, c.Journal.VerdictAt))
	ctx, cancel = c.Clock.WithTimeout(ctx, signalLifetime-max(age, 0))
	defer cancel()

	owed := c.undelivered()
	for len(owed) > 0 && ctx.Err() == nil {
		c.Announce("signalling " + string(c.Journal.Report.Verdict))
		if owed = c.sendRound(ctx, owed); len(owed) > 0 && !c.Clock.Sleep(stopping, roundPause) {
			return
		}
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		for _, kind := range owed {
			c.recordDelivery(kind, func(d *report.Delivery) { d.Outcome = report.Expired })
		}
	}
}

func (c *Courier) undelivered() (kinds []string) {
	for _, delivery := range c.Journal.Report.Signals {
		if delivery.Outcome == report.Undelivered {
			kinds = append(kinds, delivery.Kind)
		}
	}
	return kinds
}

// sendRound returns the kinds of target that are worth another round.
func (c *Courier) sendRound(ctx context.Context, kinds []string) (again []string) {
	ctx, cancel := c.Clock.WithTimeout(ctx, roundLimit)
	defer cancel()
	kinds, stopGuard := c.guardPoolHook(ctx, kinds, cancel)
	defer stopGuard()
	targets, failures := map[string]signal.Target{}, map[string]error{}
	for _, kind := range kinds {
		if target, err := c.target(kind); err != nil {
			failures[kind] = err
		} else {
			targets[kind] = target
		}
	}
	var sent error
	if len(targets) > 0 {
		sent = c.Sender.Send(ctx, c.message(), slices.Collect(maps.Values(targets))...)
	}
	for _, kind := range kinds {
		err := cmp.Or(failures[kind], failureFor(targets[kind], sent))
		c.recordOutcome(kind, err)
		if err != nil && !errors.Is(err, signal.ErrRefused) && !errors.Is(err, signal.ErrNotWaiting) {
			again = append(again, kind)
		}
	}
	return again
}

func (c *Courier) message() signal.Signal {
	r := c.forConsole(c.Journal.Report)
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

func (c *Courier) recordOutcome(kind string, err error) {
	c.recordDelivery(kind, func(d *report.Delivery) {
		if d.Detail = ""; err != nil {
			d.Detail = strings.TrimPrefix(err.Error(), d.Target+": ")
		}
		switch {
		case err == nil:
			d.Outcome = report.Delivered
		case errors.Is(err, signal.ErrNotWaiting), errors.Is(err, signal.ErrNoStack):
			d.Outcome = report.NotWaiting
		default:
			c.Log.Error("the signal was not delivered", "target", d.Target, "cause", d.Detail)
		}
	})
}

func (c *Courier) recordDelivery(kind string, change func(*report.Delivery)) {
	// At worst the signal is sent again, which its target ignores.
	_ = c.Journal.Record(func(j *journal.Journal) {
		if i := slices.IndexFunc(j.Report.Signals, func(d report.Delivery) bool { return d.Kind == kind }); i >= 0 {
			change(&j.Report.Signals[i])
		}
	})
}
