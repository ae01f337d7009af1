//go:build linux

package agent

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/liftoff/liftoff/internal/host"
	"github.com/liftoff/liftoff/internal/install"
	"github.com/liftoff/liftoff/internal/journal"
	"github.com/liftoff/liftoff/internal/plan"
	"github.com/liftoff/liftoff/internal/report"
)

const (
	// tickInterval bounds the running time that a crash can forget.
	tickInterval = 10 * time.Second
	// maxCrashes is when the agent stops trying to work, and only reports.
	maxCrashes = 5
)

var errDeadline = errors.New("the deadline passed")

// work runs the stages. It returns nil for SUCCESS, errPaused, errNewPlan, or why
// the boot failed.
func (a *agent) work(ctx context.Context, unreadable error) error {
	defer a.prepareDelivery(ctx)()
	if cause, err := a.host.ReadFile(journal.BoothookFailure(a.journal.Report.Instance)); err == nil {
		return failf(ruleBoothook, "%s", bytes.TrimSpace(cause))
	}
	if (a.plan.Node || unreadable != nil) && a.isStandalone(ctx) {
		if err := a.closeGate(ctx); err != nil {
			return err
		}
	}
	switch {
	case unreadable != nil && !a.userData.mayIncludePlan:
		return unreadable
	case a.damage != nil:
		return failf(ruleJournal, "what has run is not known: %v", a.damage)
	case a.journal.Crashes >= maxCrashes:
		return failf(ruleCrash, "the agent has crashed or been killed %d times; see journalctl -u liftoff", a.journal.Crashes)
	}
	if a.plan.Version > 0 {
		// The boothook does this in time for scripts, but only where it can run.
		if err := install.WriteEnv(a.host, a.journal.Report.Instance, a.plan); err != nil {
			return err
		}
	}
	ctx, cancel := a.withDeadline(ctx, a.elapsed())
	defer cancel()
	ctx, stopWatching := a.watchNodeadm(ctx)
	defer stopWatching()
	defer every(ctx, tickInterval, func() { _ = a.record(func(*journal.Journal) {}) })()

	// Broken defaults wait for an included plan, which may name whom to tell.
	readable := func(context.Context) error { return unreadable }
	runParts := a.followCloudInit
	if a.isStandalone(ctx) {
		runParts = a.runStages
	} else {
		a.ready()
	}
	for _, stage := range []func(context.Context) error{runParts, readable, a.fetchSecrets, a.runSteps, a.joinAndCheck} {
		err := guarded(a.log, func() error { return stage(ctx) })
		// A pause may be a reboot, which would take the evidence with it.
		if err == nil || errors.Is(err, errPaused) {
			err = cmp.Or(a.heedSentFailure(), err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// heedSentFailure believes a script that has signalled FAILURE and then exited 0.
func (a *agent) heedSentFailure() error {
	if !a.host.Exists(journal.SentFailure) {
		return nil
	}
	return a.weigh([]report.Finding{{Rule: ruleSentFailure,
		Summary: "a script signalled FAILURE itself, with cfn-signal, liftoff signal or liftoff exec"}})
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

func (a *agent) withDeadline(ctx context.Context, spent time.Duration) (context.Context, context.CancelFunc) {
	timeout := time.Duration(a.plan.Signal.Timeout)
	if timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, plan.WorkingTime(timeout)-spent, errDeadline)
}

// every repeats work until the function that it returns is called.
func every(ctx context.Context, interval time.Duration, work func()) (stop func()) {
	return alongside(ctx, func(ctx context.Context) {
		for sleep(ctx, interval) {
			work()
		}
	})
}

// alongside runs each task until the function that it returns is called.
func alongside(ctx context.Context, tasks ...func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	for _, task := range tasks {
		running.Go(func() { task(ctx) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}

// sleep reports whether the whole time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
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

// shutdown answers even when ctx has ended, which is when it matters.
func (a *agent) shutdown(ctx context.Context) host.Shutdown {
	shutdown, _ := a.host.Systemd.Shutdown(context.WithoutCancel(ctx))
	return shutdown
}

// awaitUnits returns when none of the units is starting or about to.
func (a *agent) awaitUnits(ctx context.Context, units ...string) error {
	// Each pause is a small share of the wait so far.
	const minPause, maxPause, share = 10 * time.Millisecond, 500 * time.Millisecond, 20
	for _, unit := range units {
		for began := time.Now(); ; {
			if activity, err := a.host.Systemd.Activity(ctx, unit); errors.Is(err, host.ErrNoSystemd) || err == nil && !activity.Busy() {
				break
			}
			if !sleep(ctx, min(max(time.Since(began)/share, minPause), maxPause)) {
				return a.cutShort(ctx, unit+" was still starting (see systemctl list-jobs)", nil)
			}
		}
	}
	return nil
}
