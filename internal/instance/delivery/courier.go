// Package delivery takes a verdict to all who wait for it: the report stores, the
// stack, a handle and Auto Scaling. What is still owed is in the journal, so any
// later start of the agent carries on.
package delivery

import (
	"context"
	"log/slog"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/signal"
)

// Courier delivers one instance's verdict.
type Courier struct {
	Journal *journal.Recorder
	Clock   wait.Clock
	Log     *slog.Logger
	// Announce is told what the courier is doing, and Console gets the report's text.
	Announce, Console func(text string)

	// Signal and Report say whom to tell.
	Signal plan.Signal
	Report plan.Report
	// OwnStackOnly keeps the role from being used for the stack. An image's defaults
	// follow it into other stacks, whose instances must not speak for this one.
	OwnStackOnly bool
	// SignalsItself leaves SUCCESS to a script of the user's.
	SignalsItself bool

	Sender *signal.Sender
	AWS    *awsapi.Client

	// owedSince is set if the debt arose in this run, and is on the monotonic clock.
	owedSince time.Time
}

// Owe notes in j who is to hear the verdict that j has just been given.
func (c *Courier) Owe(j *journal.Journal) {
	c.startOwing(j)
	j.VerdictBoot, j.Report.Signals = j.Boot, nil
	owe := func(wanted bool, kind string, target signal.Target) {
		if wanted {
			j.Report.Signals = append(j.Report.Signals, report.Delivery{Kind: kind, Target: target.String(), Outcome: report.Undelivered})
		}
	}
	owe(c.Signal.Handle.IsSet(), toHandle, signal.Handle{})
	owe(c.Signal.Stack.IsSet() || c.Signal.Discover, toStack, c.stack())
	for i := range j.Report.Signals {
		// A hook is still completed: the script knows nothing of it.
		if c.SignalsItself && j.Report.Verdict == report.Success {
			j.Report.Signals[i].Outcome, j.Report.Signals[i].Detail = report.Withheld, "the user data signals for itself"
		}
	}
	owe(c.Signal.MarkUnhealthy && j.Report.Verdict == report.Failure, toHealth, signal.InstanceHealth{})
	owe(c.Signal.LifecycleHook.IsSet(), toHook, c.hook())
}

func (c *Courier) startOwing(j *journal.Journal) {
	c.owedSince = c.Clock.Now()
	j.VerdictAt = c.owedSince.UTC()
}

// Owes reports whether anyone is still to hear from this instance.
func (c *Courier) Owes() bool {
	return len(c.undelivered()) > 0 || c.Journal.InWarmPool && c.Journal.Report.Verdict == report.Success
}

// Prepare keeps a hook waiting and reads the tags while the work goes on.
func (c *Courier) Prepare(ctx context.Context) (stop func()) {
	return wait.Alongside(ctx, c.heartbeat, func(ctx context.Context) {
		for !c.noticePool(ctx, c.targetInMetadata) {
			if !c.Clock.Sleep(ctx, lifecycleInterval) {
				return
			}
		}
	}, func(ctx context.Context) {
		if c.Signal.Discover {
			// Delivery asks again, and reports the error.
			_, _ = c.Sender.Discover(ctx)
		}
	})
}

func (c *Courier) heartbeat(ctx context.Context) {
	// A refusal may pass: the role or a CA certificate may be yet to come.
	for c.Signal.LifecycleHook.IsSet() {
		if err := c.Sender.Heartbeat(ctx, c.hook()); err != nil {
			c.Log.Warn("no heartbeat", "cause", err)
		}
		if !c.Clock.Sleep(ctx, 3*roundPause) {
			return
		}
	}
}
