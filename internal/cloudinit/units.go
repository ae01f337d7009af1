//go:build linux

package cloudinit

import (
	"context"
	"fmt"
	"time"

	"github.com/liftoff/liftoff/internal/host"
	"github.com/liftoff/liftoff/internal/pace"
	"github.com/liftoff/liftoff/internal/report"
)

const (
	finalUnit = "cloud-final.service"
	// mainUnit does the work of every stage from 24.3, except on Ubuntu's LTS.
	mainUnit     = "cloud-init-main.service"
	unitInterval = 2 * time.Second
)

// lostUnit is evidence that cloud-init will write no result.
type lostUnit struct {
	name, state string
}

// watchUnits asks systemd apart from the other witnesses, since it may be slow
// to answer. Whichever stage dies, the final one then runs or is given up.
func (w *Watcher) watchUnits(ctx context.Context) {
	for pace.Sleep(ctx, unitInterval) {
		lost := findLostUnit(ctx, w.Host.Systemd)
		if lost == nil {
			continue
		}
		// A shutdown cancels every job, and is judged by itself.
		if shutdown, err := w.Host.Systemd.Shutdown(ctx); err == nil && shutdown == host.StayingUp {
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
	stages := w.status.stages()
	for i, stage := range stages {
		overtaken := i+1 < len(stages) && stages[i+1].Start != 0
		// Without its final unit, an earlier stage may still be at work.
		died := lost != nil && (lost.name == mainUnit || stage.name == "final")
		if stage.Start != 0 && stage.Finished == 0 && (overtaken || died) {
			return []report.Finding{w.killed(stage.name)}
		}
	}
	if lost == nil {
		return nil
	}
	return []report.Finding{{
		Rule:    ruleStopped,
		Summary: fmt.Sprintf("cloud-init will not finish: %s is %s and there is no result; it may be masked, or systemd may have dropped it to break an ordering cycle", lost.name, lost.state),
	}}
}

func (w *Watcher) killed(stage string) report.Finding {
	place := "its " + stage + " stage"
	if h := w.ownHistory(); h.stage == stage {
		place = w.describePlace(h.stage, h.module, h.script)
	}
	return report.Finding{Rule: ruleStopped, Summary: "cloud-init was killed during " + place, LogTail: w.OutputTail()}
}
