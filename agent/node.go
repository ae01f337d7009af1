//go:build linux

package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/verdict"
	"github.com/liftoff/liftoff/internal/instance/check"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

const (
	nodeadmConfig = "nodeadm-config.service"
	nodeadmRun    = "nodeadm-run.service"
	kubelet       = "kubelet.service"

	// crashLoop is how many restarts show that the kubelet will not recover.
	crashLoop = 3
)

func (a *agent) isGated() bool { return a.host.Exists(journal.GateFile(a.journal.Report.Instance)) }

// watchNodeadm returns a context that ends when a nodeadm unit fails.
func (a *agent) watchNodeadm(ctx context.Context) (_ context.Context, stop func()) {
	ignored := slices.Contains(a.plan.Allow, rule.NodeadmFailed.ID)
	return a.endingOn(ctx, func(ctx context.Context) *unitError {
		if !ignored {
			health, err := a.host.Systemd.Health(ctx, nodeadmRun)
			ignored = err == nil && !health.Exists
		}
		if ignored {
			return nil
		}
		return a.failedNodeadm(ctx)
	})
}

func (a *agent) failedNodeadm(ctx context.Context) *unitError {
	for _, unit := range []string{nodeadmConfig, nodeadmRun} {
		if activity, err := a.host.Systemd.Activity(ctx, unit); err == nil && activity.State == "failed" && !activity.Queued {
			return &unitError{rule.NodeadmFailed.ID, unit, "failed"}
		}
	}
	return nil
}

// watchKubelet returns a context that ends when the kubelet keeps crashing, for
// which systemd has no state. Restarts from before this call do not count.
func (a *agent) watchKubelet(ctx context.Context) (_ context.Context, stop func()) {
	before := ^uint32(0)
	return a.endingOn(ctx, func(ctx context.Context) *unitError {
		health, err := a.host.Systemd.Health(ctx, kubelet)
		if err != nil || slices.Contains(a.plan.Allow, rule.KubeletFailed.ID) {
			return nil
		}
		if before = min(before, health.Restarts); health.Restarts-before >= crashLoop {
			return &unitError{rule.KubeletFailed.ID, kubelet, fmt.Sprintf("keeps crashing, and has been restarted %d times", health.Restarts)}
		}
		// Until nodeadm-run has ended, it may yet start a kubelet that has failed.
		if health.State == "failed" {
			if run, err := a.host.Systemd.Health(ctx, nodeadmRun); err == nil && run.Completed {
				if now, _ := a.host.Systemd.Activity(ctx, kubelet); now.State == "failed" {
					return &unitError{rule.KubeletFailed.ID, kubelet, "failed"}
				}
			}
		}
		return nil
	})
}

// failedAfterJoin spares the wait for a check that can no longer hold.
func (a *agent) failedAfterJoin(ctx context.Context) *unitError {
	if activity, err := a.host.Systemd.Activity(ctx, plan.AfterJoinUnit); err == nil && activity.State == "failed" && !activity.Queued {
		return &unitError{rule.CheckFailed.ID, plan.AfterJoinUnit, "failed"}
	}
	return nil
}

// joinAndCheck opens the gate first, since a check may wait for the node.
func (a *agent) joinAndCheck(ctx context.Context) error {
	if a.isGated() {
		a.log.Info("the parts and steps have succeeded, so the node may join")
		if err := journal.OpenGate(a.host, a.journal.Report.Instance); err != nil {
			return verdict.Failf(rule.JournalUnwritable, "the agent cannot let the node join: %v", err)
		}
	}
	joins, err := a.awaitsNodeadm(ctx)
	if err != nil {
		return err
	} else if !joins {
		return a.runChecks(ctx)
	}
	ctx, stop := a.watchKubelet(ctx)
	defer stop()
	if a.plan.AwaitsAfterJoin() {
		ctx, stop = a.endingOn(ctx, a.failedAfterJoin)
		defer stop()
	}
	a.announce("waiting for nodeadm and the kubelet")
	if err := a.journal.AsStage("join", func() error { return a.awaitJoin(ctx) }); err != nil {
		return err
	}
	return a.runChecks(ctx)
}

// awaitsNodeadm is false for an image that has no nodeadm, or has turned it off
// and is given no node settings.
func (a *agent) awaitsNodeadm(ctx context.Context) (bool, error) {
	asked := a.plan.Node || a.userData.hasNodeConfig
	for {
		activity, health, err := a.nodeadmRunState(ctx)
		switch {
		case err == nil && health.Exists:
			return asked || activity.Busy() || health.Completed || a.failedNodeadm(ctx) != nil, nil
		case err == nil && asked:
			return false, a.journal.Record(func(j *journal.Journal) {
				j.Report.Note("this image has no " + nodeadmRun + ", so no join was held back or awaited")
			})
		case err == nil, errors.Is(err, host.ErrNoSystemd):
			return false, nil
		case !wait.Sleep(ctx, unitInterval):
			return false, a.cutShort(ctx, "systemd did not answer: "+err.Error(), nil)
		}
	}
}

// nodeadmRunState reads the job first, so that a unit which ends in between is
// never taken for one that has not run.
func (a *agent) nodeadmRunState(ctx context.Context) (activity host.Activity, health host.Health, err error) {
	if activity, err = a.host.Systemd.Activity(ctx, nodeadmRun); err == nil {
		health, err = a.host.Systemd.Health(ctx, nodeadmRun)
	}
	return activity, health, err
}

// awaitJoin returns once nodeadm-run has succeeded and the kubelet has stayed up.
func (a *agent) awaitJoin(ctx context.Context) error {
	for {
		unit, doing := nodeadmRun, "was still starting"
		activity, health, err := a.nodeadmRunState(ctx)
		switch {
		case err != nil || activity.Busy():
		case health.Completed:
			down := check.Unit(ctx, a.host.Systemd, kubelet)
			if down == nil || slices.Contains(a.plan.Allow, rule.KubeletFailed.ID) {
				return nil
			}
			unit, doing = kubelet, "was not up: "+down.Error()
		case health.State != "activating" && a.shutdown(ctx) == host.StayingUp:
			fault := a.failedNodeadm(ctx)
			if fault == nil {
				fault = &unitError{rule.NodeadmFailed.ID, nodeadmRun, "has not run and is not going to; it may be disabled, or systemd may have dropped it to break an ordering cycle"}
			}
			return a.weigh([]report.Finding{a.explain(ctx, fault)})
		}
		if !wait.Sleep(ctx, unitInterval) {
			return a.cutShort(ctx, unit+" "+doing, a.journalTail(ctx, "--unit="+unit))
		}
	}
}

// nodeadmConfigHangs answers even when ctx has ended. cloud-init waits for that unit.
func (a *agent) nodeadmConfigHangs(ctx context.Context) bool {
	activity, err := a.host.Systemd.Activity(context.WithoutCancel(ctx), nodeadmConfig)
	return err == nil && activity.State == "activating"
}
