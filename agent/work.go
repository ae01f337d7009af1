//go:build linux

package agent

import (
	"context"
	"errors"
	"runtime/debug"
	"sync"
	"time"

	"github.com/liftoff/liftoff/internal/host"
	"github.com/liftoff/liftoff/internal/journal"
	"github.com/liftoff/liftoff/internal/report"
)

const (
	// maxReserve is the most that is taken off the deadline to report and signal.
	maxReserve = 10 * time.Second
	// tickInterval bounds the running time that a crash can forget.
	tickInterval = 10 * time.Second
)

var errDeadline = errors.New("the deadline passed")

// work runs the stages. It returns nil for SUCCESS, errPaused, or why the boot failed.
func (a *agent) work(ctx context.Context, unreadable error) (err error) {
	if unreadable != nil {
		return unreadable
	}
	defer func() {
		if crash := recover(); crash != nil {
			a.log.Error("panic", "value", crash, "stack", string(debug.Stack()))
			err = failf(ruleCrash, "the agent crashed: %v", crash)
		}
	}()
	ctx, cancel := a.withDeadline(ctx, a.elapsed())
	defer cancel()
	defer every(ctx, tickInterval, func() { _ = a.record(func(*journal.Journal) {}) })()

	for _, stage := range []func(context.Context) error{a.followCloudInit, a.runSteps} {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	// The last change shows that the journal can hold the verdict.
	return a.record(func(*journal.Journal) {})
}

func (a *agent) withDeadline(ctx context.Context, spent time.Duration) (context.Context, context.CancelFunc) {
	timeout := time.Duration(a.plan.Signal.Timeout)
	if timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, timeout-min(timeout/20, maxReserve)-spent, errDeadline)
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
	switch {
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

// begin puts an entry on the timeline, or starts its next attempt.
func (a *agent) begin(kind report.Kind, name string) error {
	return a.record(func(j *journal.Journal) {
		entry := j.Report.Entry(kind, name)
		if entry.State == "" {
			entry.Start = a.now()
		}
		if entry.State, entry.End = report.Running, 0; kind == report.Step {
			entry.Attempts++
		}
		j.Report.Record(entry)
	})
}

func (a *agent) end(kind report.Kind, name string, state report.State) error {
	return a.record(func(j *journal.Journal) {
		entry := j.Report.Entry(kind, name)
		entry.State, entry.End = state, a.now()
		j.Report.Record(entry)
	})
}
