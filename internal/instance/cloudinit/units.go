//go:build linux

package cloudinit

import (
	"context"
	"fmt"
	"time"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/instance/host"
)

const (
	finalUnit = "cloud-final.service"
	// mainUnit does the work of every stage from 24.3, except on Ubuntu's LTS.
	mainUnit     = "cloud-init-main.service"
	unitInterval = 2 * time.Second
)

// stageUnits run the stages. The network stage's was renamed in 24.3.
var stageUnits = perStage[[]string]{
	localStage:   {"cloud-init-local.service"},
	networkStage: {"cloud-init.service", "cloud-init-network.service"},
	configStage:  {"cloud-config.service"},
	finalStage:   {finalUnit},
}

// askUnits takes a course as far as systemd knows it to have come. A unit that is
// inactive says nothing: it may be yet to run, or masked, or stopped by a shutdown.
func (c *course) askUnits(ctx context.Context, systemd host.Systemd) {
	for _, stage := range allStages[c.ended:] {
		for _, name := range stageUnits[stage] {
			unit, err := systemd.Activity(ctx, name)
			switch {
			case err != nil:
				return
			case unit.State == "activating":
				c.begin(stage)
			case unit.State == "active", unit.State == "failed":
				c.end(stage)
				c.unitFailed[stage] = unit.State == "failed"
			}
		}
	}
}

// lostUnit is evidence that cloud-init will write no result.
type lostUnit struct {
	name, state string
}

// watchUnits asks systemd apart from the other witnesses, since it may be slow
// to answer. Whichever stage dies, the final one then runs or is given up.
func (w *Watcher) watchUnits(ctx context.Context) {
	for w.Clock.Sleep(ctx, unitInterval) {
		lost := findLostUnit(ctx, w.Host.Systemd)
		// A shutdown cancels every job, and is judged by itself.
		if lost == nil {
			w.lostUnit.Store(nil)
		} else if shutdown, err := w.Host.Systemd.Shutdown(ctx); err == nil && shutdown == host.StayingUp {
			w.lostUnit.Store(lost)
		}
	}
}

func findLostUnit(ctx context.Context, systemd host.Systemd) *lostUnit {
	if main, err := systemd.Activity(ctx, mainUnit); err == nil && main.State == "failed" {
		return &lostUnit{mainUnit, main.State}
	}
	if final, err := systemd.Activity(ctx, finalUnit); err == nil && !final.Busy() {
		return &lostUnit{finalUnit, final.State}
	}
	return nil
}

// judgeUnits is for a boot that has no result yet.
func (w *Watcher) judgeUnits(lost *lostUnit) []report.Finding {
	for _, stage := range allStages {
		overtaken := stage < finalStage && w.status.hasBegun(stage+1)
		// Without its final unit, an earlier stage may still be at work.
		died := lost != nil && (lost.name == mainUnit || stage == finalStage)
		if w.status.hasBegun(stage) && !w.status.hasFinished(stage) && (overtaken || died) {
			return []report.Finding{w.unfinished(stage)}
		}
	}
	switch {
	case lost == nil:
		return nil
	case w.stateRemoved():
		return []report.Finding{w.unfinished(w.sieve.begun)}
	}
	return []report.Finding{{
		Rule:    rule.CloudInitStopped.ID,
		Summary: fmt.Sprintf("cloud-init will not finish: %s is %s and there is no result; it may be masked, or systemd may have dropped it to break an ordering cycle", lost.name, lost.state),
	}}
}

// unfinished says what is missing, and no more: why is for the system's journal to tell.
func (w *Watcher) unfinished(stage stage) report.Finding {
	h := w.ownHistory()
	summary := fmt.Sprintf("cloud-init's %s stage has ended without recording a result", stage)
	if w.stateRemoved() {
		summary = fmt.Sprintf("cloud-init's %s stage could not record a result, as %s", stage, removedState)
	}
	switch last := h.thisBoot.lastPlace[stage]; {
	case last.script != "" || last.module != "":
		summary += "; its log ends during " + w.describePlace(last)
	case h.lastScript != "":
		summary += "; the last to run was " + w.describeScript(h.lastScript)
	}
	return report.Finding{Rule: rule.CloudInitStopped.ID, Summary: summary + " (see journalctl -u 'cloud-*')", LogTail: w.outputOf(h.thisBoot.banners[stage])}
}
