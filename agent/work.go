//go:build linux

package agent

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/verdict"
	"github.com/liftoff/liftoff/internal/instance/cloudinit"
	"github.com/liftoff/liftoff/internal/instance/install"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

const (
	// tickInterval bounds the running time that a crash can forget.
	tickInterval = 10 * time.Second
	// maxCrashes is when the agent stops trying to work, and only reports.
	maxCrashes = 5
)

var errDeadline = errors.New("the deadline passed")

// work does all that comes before the verdict. It returns nil for SUCCESS,
// verdict.ErrPaused, errNewPlan, or why the boot failed.
func (a *agent) work(ctx context.Context, unreadable error) error {
	defer a.courier.Prepare(ctx)()
	defer a.completeOrigin(ctx)()
	if cause, failed := journal.ReadBoothookFailure(a.host, a.journal.Report.Instance); failed {
		return verdict.Failf(rule.AgentNotStarted, "%s", bytes.TrimSpace(cause))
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
		return verdict.Failf(rule.JournalUnwritable, "what has run is not known: %v", a.damage)
	case a.journal.Crashes >= maxCrashes:
		return verdict.Failf(rule.AgentCrashed, "the agent has crashed or been killed %d times; see journalctl -u liftoff", a.journal.Crashes)
	case a.plan.IsStub():
		return a.fetchAssets(ctx)
	}
	if a.plan.Version > 0 {
		// The boothook does this in time for scripts, but only where it can run.
		if err := install.WriteEnv(a.host, a.journal.Report.Instance, a.plan); err != nil {
			return err
		}
	}
	ctx, cancel := a.withDeadline(ctx, a.journal.Elapsed())
	defer cancel()
	ctx, stopWatching := a.watchNodeadm(ctx)
	defer stopWatching()
	defer wait.Every(ctx, tickInterval, func() { _ = a.journal.Record(func(*journal.Journal) {}) })()

	// Broken defaults wait for an included plan, which may name whom to tell.
	readable := func(context.Context) error { return unreadable }
	for _, phase := range []func(context.Context) error{a.runParts, readable, a.writeOtherFiles, a.fetchSecrets, a.runSteps, a.judgeInit, a.joinAndCheck, a.judgeInit} {
		err := guarded(a.log, func() error {
			defer a.followInit(ctx)()
			return phase(ctx)
		})
		// A pause may be a reboot, which would take the evidence with it.
		if err == nil || errors.Is(err, verdict.ErrPaused) {
			err = cmp.Or(a.weigh(ownSignalFindings(a.host, a.journal.Report.Instance)), err)
		}
		if err = a.blameInit(ctx, err); err != nil {
			return err
		}
	}
	return nil
}

// runParts returns when the user data's parts have run, whoever runs them.
func (a *agent) runParts(ctx context.Context) error {
	if a.isStandalone(ctx) {
		return a.runStages(ctx)
	}
	a.ready()
	if cloudinit.Active(ctx, a.host) {
		return a.followWithFiles(ctx)
	}
	// Nobody runs them, as when a script has disabled cloud-init. Steps can still
	// run if no part is left undone.
	if a.userData.needsCloudInit && a.journal.Entry(report.Stage, "final").State != report.Done {
		return verdict.Failf(rule.CloudInitAbsent, "cloud-init is absent or disabled, so nothing will run the parts of the user data")
	}
	return a.awaitSystem(ctx)
}

// checkForService is for an instance that is leaving a warm pool.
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

// timeLeft is the running time until the deadline, if the verdict still has one.
func (a *agent) timeLeft() (left time.Duration, limited bool) {
	timeout := time.Duration(a.plan.Signal.Timeout)
	if timeout == 0 || a.journal.IsSettled() {
		return 0, false
	}
	return plan.WorkingTime(timeout) - a.journal.Elapsed(), true
}

func (a *agent) withDeadline(ctx context.Context, spent time.Duration) (context.Context, context.CancelFunc) {
	timeout := time.Duration(a.plan.Signal.Timeout)
	if timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, plan.WorkingTime(timeout)-spent, errDeadline)
}
