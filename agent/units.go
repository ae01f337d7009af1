//go:build linux

package agent

import (
	"context"
	"errors"
	"os/exec"
	"strconv"
	"time"

	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/host"
)

const unitInterval = 250 * time.Millisecond

// unitError is a failure whose evidence is in a unit's journal.
type unitError struct{ rule, unit, how string }

func (f *unitError) Error() string { return f.unit + " " + f.how }

// endingOn returns a context whose cause is the first fault that look finds.
func (a *agent) endingOn(ctx context.Context, look func(context.Context) *unitError) (_ context.Context, stop func()) {
	watched, cancel := context.WithCancelCause(ctx)
	stopLooking := wait.Every(ctx, unitInterval, func() {
		// A shutdown fails the units that it interrupts.
		if fault := look(ctx); fault != nil && a.shutdown(ctx) == host.StayingUp {
			cancel(fault)
		}
	})
	return watched, func() {
		stopLooking()
		cancel(nil)
	}
}

func (a *agent) explain(ctx context.Context, fault *unitError) report.Finding {
	// This match leaves out systemd's remarks, which would come last.
	tail := a.journalTail(ctx, "_SYSTEMD_UNIT="+fault.unit)
	finding := report.Finding{Rule: fault.rule, Summary: fault.Error(), LogTail: tail, LastOutput: logtail.Last(tail)}
	if len(tail) == 0 {
		finding.LogTail = a.journalTail(ctx, "--unit="+fault.unit)
	}
	return finding
}

// journalTail ignores errors: a cause stands without it.
func (a *agent) journalTail(ctx context.Context, match string) []string {
	if !a.host.IsLive() {
		return nil
	}
	journalctl := func(args ...string) string {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		out, _ := exec.CommandContext(ctx, "journalctl", args...).Output()
		return string(out)
	}
	journalctl("--sync")
	return logtail.Lines(a.jobs.mask(journalctl("--boot", "--quiet", "--output=cat", "--lines="+strconv.Itoa(logtail.MaxLines), match)))
}

// shutdown answers even when ctx has ended, which is when it matters.
func (a *agent) shutdown(ctx context.Context) host.Shutdown {
	shutdown, _ := a.host.Systemd.Shutdown(context.WithoutCancel(ctx))
	return shutdown
}

// awaitUnits returns when none of the units is starting or about to.
func (a *agent) awaitUnits(ctx context.Context, units ...string) error {
	for _, unit := range units {
		// Each pause is a small share of the wait so far.
		if wait.Poll(ctx, wait.Growing(3*time.Millisecond, 1.05, 500*time.Millisecond), func() bool {
			activity, err := a.host.Systemd.Activity(ctx, unit)
			return errors.Is(err, host.ErrNoSystemd) || err == nil && !activity.Busy()
		}) != nil {
			return a.cutShort(ctx, unit+" was still starting (see systemctl list-jobs)", nil)
		}
	}
	return nil
}

// awaitSystem is for scripts and steps. They expect a whole system, and the agent
// starts long before there is one.
func (a *agent) awaitSystem(ctx context.Context) error {
	if a.isGated() || a.host.Exists(nodeadmHold) {
		// multi-user.target waits for nodeadm-run, which waits for the steps.
		return a.awaitUnits(ctx, "basic.target", "network-online.target", nodeadmConfig)
	}
	return a.awaitUnits(ctx, "multi-user.target")
}
