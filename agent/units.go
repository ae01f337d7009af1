//go:build linux

package agent

import (
	"context"
	"os/exec"
	"strconv"
	"time"

	"github.com/liftoff/liftoff/internal/host"
	"github.com/liftoff/liftoff/internal/logtail"
	"github.com/liftoff/liftoff/internal/mask"
	"github.com/liftoff/liftoff/internal/report"
)

const unitInterval = 250 * time.Millisecond

// unitError is a failure whose evidence is in a unit's journal.
type unitError struct{ rule, unit, how string }

func (f *unitError) Error() string { return f.unit + " " + f.how }

// endingOn returns a context whose cause is the first fault that look finds.
func (a *agent) endingOn(ctx context.Context, look func(context.Context) *unitError) (_ context.Context, stop func()) {
	watched, cancel := context.WithCancelCause(ctx)
	stopLooking := every(ctx, unitInterval, func() {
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
	return logtail.Lines(mask.URLs(a.mask(journalctl("--boot", "--quiet", "--output=cat", "--lines="+strconv.Itoa(logtail.MaxLines), match))))
}
