//go:build linux

package agent

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/journal"
	"github.com/liftoff/liftoff/internal/pace"
	"github.com/liftoff/liftoff/internal/report"
)

const (
	lifecycleInterval = 2 * time.Second
	// maxGroupInterval spares the API, whose rate a whole pool shares.
	maxGroupInterval = 15 * time.Second
	inService        = "InService"
)

// lifecycleTarget is the state that Auto Scaling is moving the instance to.
func (a *agent) lifecycleTarget(ctx context.Context) (string, error) {
	if target, err := a.targetInMetadata(ctx); err == nil {
		return target, nil
	}
	return a.targetInGroup(ctx)
}

func (a *agent) targetInMetadata(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	return a.metadata.Metadata(ctx, "autoscaling/target-lifecycle-state")
}

// targetInGroup is for an instance that has blocked IMDS.
func (a *agent) targetInGroup(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	member, err := a.aws.Membership(ctx, a.journal.Report.Instance)
	if strings.HasPrefix(member.State, "Pending") {
		return inService, err
	}
	return member.State, err
}

// noticeWarmPool reports whether the answer was known, which it is not at first.
func (a *agent) noticeWarmPool(ctx context.Context, ask func(context.Context) (string, error)) (known bool) {
	if !a.plan.Signal.LifecycleHook.IsSet() {
		return true
	}
	target, err := ask(ctx)
	if strings.HasPrefix(target, "Warmed:") {
		_ = a.record(func(j *journal.Journal) { j.InWarmPool = true })
	}
	return err == nil
}

// awaitService reports whether the instance was called into service before ctx ended.
func (a *agent) awaitService(ctx context.Context) bool {
	for pause, warned := lifecycleInterval, false; ; {
		target, err := a.targetInMetadata(ctx)
		if err == nil {
			pause = lifecycleInterval
		} else {
			pause = min(pause*3/2, maxGroupInterval)
			target, err = a.targetInGroup(ctx)
		}
		if err != nil && !warned && ctx.Err() == nil {
			a.log.Warn("neither IMDS nor Auto Scaling says when this instance leaves the warm pool", "cause", err)
		}
		if warned = err != nil; target == inService {
			return true
		} else if !pace.Sleep(ctx, pause) {
			return false
		}
	}
}

// guardPoolHook keeps the CONTINUE that is owed for entering the pool from
// completing the hook for entering service, ahead of the checks. It returns the
// kinds that are still owed, and calls abort if that changes before stop is called.
func (a *agent) guardPoolHook(ctx context.Context, kinds []string, abort func()) (owed []string, stop func()) {
	if !a.journal.InWarmPool || a.journal.Report.Verdict != report.Success || !slices.Contains(kinds, toHook) {
		return kinds, func() {}
	}
	if target, _ := a.lifecycleTarget(ctx); target == inService {
		_ = a.record(dropPoolHook)
		return slices.DeleteFunc(kinds, func(kind string) bool { return kind == toHook }), func() {}
	}
	return kinds, alongside(ctx, func(ctx context.Context) {
		if a.awaitService(ctx) {
			abort()
		}
	})
}

// dropPoolHook forgets a first completion that never got through.
func dropPoolHook(j *journal.Journal) {
	j.Report.Signals = slices.DeleteFunc(j.Report.Signals, func(d report.Delivery) bool { return d.Kind == toHook && d.Outcome == report.Undelivered })
}

// leaveWarmPool completes the launch hook for the second time. A pooled instance
// may be stopped, hibernated or left running, so this may wait in any boot.
func (a *agent) leaveWarmPool(ctx context.Context) {
	a.announce("in the warm pool")
	if !a.awaitService(ctx) {
		return
	}
	stopHeartbeat := alongside(ctx, a.heartbeat)
	err := guarded(a.log, func() error { return a.checkForService(ctx) })
	stopHeartbeat()
	if errors.Is(err, errPaused) {
		return
	}
	_ = a.record(func(j *journal.Journal) {
		j.InWarmPool, j.VerdictAt = false, time.Now().UTC()
		if err != nil {
			cause := asFailure(err)
			cause.Summary = "on leaving the warm pool, " + cause.Summary
			j.Report.Fail(report.Finding(*cause))
			j.Published = false
		}
		dropPoolHook(j)
		j.Report.Signals = append(j.Report.Signals, report.Delivery{Kind: toServiceHook, Target: a.hook().String(), Outcome: report.Undelivered})
	})
	a.tell(ctx)
}

func (a *agent) checkForService(ctx context.Context) error {
	ctx, cancel := a.withDeadline(ctx, 0)
	defer cancel()
	// cloud-init is not judged again, but its per-boot work comes before service.
	if err := a.awaitUnits(ctx, "multi-user.target", "cloud-final.service"); err != nil || len(a.plan.Checks) == 0 {
		return err
	}
	if err := a.fetchSecrets(ctx); err != nil {
		return err
	}
	return a.awaitChecks(ctx)
}
