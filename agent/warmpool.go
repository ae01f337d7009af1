//go:build linux

package agent

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/journal"
	"github.com/liftoff/liftoff/internal/report"
)

const lifecycleInterval = 2 * time.Second

// lifecycleTarget is the state that Auto Scaling is moving the instance to.
func (a *agent) lifecycleTarget(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	return a.metadata.Metadata(ctx, "autoscaling/target-lifecycle-state")
}

// noticeWarmPool reports whether IMDS knew the answer, which it does not at first.
func (a *agent) noticeWarmPool(ctx context.Context) (known bool) {
	if !a.plan.Signal.LifecycleHook.IsSet() {
		return true
	}
	target, err := a.lifecycleTarget(ctx)
	if strings.HasPrefix(target, "Warmed:") {
		_ = a.record(func(j *journal.Journal) { j.InWarmPool = true })
	}
	return err == nil
}

// leaveWarmPool completes the launch hook for the second time. A pooled instance
// may be stopped, hibernated or left running, so this may wait in any boot.
func (a *agent) leaveWarmPool(ctx context.Context) {
	a.announce("in the warm pool")
	for target, _ := a.lifecycleTarget(ctx); target != "InService"; target, _ = a.lifecycleTarget(ctx) {
		if !sleep(ctx, lifecycleInterval) {
			return
		}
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
		// A first completion that never got through is now beside the point.
		j.Report.Signals = slices.DeleteFunc(j.Report.Signals, func(d report.Delivery) bool { return d.Kind == toHook && d.Outcome == report.Undelivered })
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
