//go:build linux

package agent

import (
	"context"
	"errors"
	"slices"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/cloudinit"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

// followCloudInit returns when cloud-init has finished in this boot. It waits in
// every boot before the verdict, since steps need the system that it sets up.
func (a *agent) followCloudInit(ctx context.Context) error {
	a.announce("following cloud-init")
	var began int
	a.journal.Amend(func(j *journal.Journal) { began = j.CloudInitBoot })
	earlier, finished := began != 0 && began < a.journal.Boot, a.journal.Entry(report.Stage, "final").State == report.Done
	watcher := cloudinit.Watch(ctx, cloudinit.Config{
		Host:          a.host,
		UserData:      a.journal.UserData,
		Sources:       a.plan.Sources,
		Clock:         a.clock,
		Judged:        earlier && finished,
		Unfinished:    earlier && !finished,
		SignalsItself: a.userData.signalsItself,
	})
	defer watcher.Close()

	for {
		// After the deadline, one last look: the cause may have just appeared.
		stopping := ctx.Err() != nil
		if stopping && !errors.Is(context.Cause(ctx), errDeadline) {
			if err := a.weigh(watcher.Interrupted(a.shutdown(ctx))); err != nil {
				return err
			}
		}
		seen := watcher.Observe(context.WithoutCancel(ctx))
		if err := a.noticePlans(seen.Expanded); err != nil {
			return err
		}
		judged := a.weigh(seen.Findings)
		if err := a.recordStages(seen, judged != nil); judged != nil {
			return judged
		} else if err != nil {
			return err
		}
		switch {
		case seen.Finished && !seen.RebootPending:
			return nil
		case stopping && a.nodeadmConfigHangs(ctx):
			return a.cutShort(ctx, nodeadmConfig+" was running, and cloud-init waits for it", a.journalTail(ctx, "--unit="+nodeadmConfig))
		case stopping:
			return a.cutShort(ctx, watcher.Doing(), watcher.OutputTail())
		}
		watcher.Wait(ctx)
	}
}

// recordStages puts the stages on the timeline as they first run. A stage that
// has ended stays as it was when later boots repeat it.
func (a *agent) recordStages(seen cloudinit.Observation, failed bool) error {
	var changed []report.Entry
	for i, stage := range seen.Stages {
		entry := a.journal.Entry(report.Stage, stage.Name)
		state := report.Running
		if last := i == len(seen.Stages)-1; last && failed {
			state = report.Failed
		} else if stage.Finished && (stage.Name != "final" || seen.Finished) {
			state = report.Done
		}
		if entry.State == report.Done || entry.State == state {
			continue
		}
		began := max(a.journal.Elapsed()-stage.StartedAgo, 0)
		if entry.State == "" {
			entry.Start = report.InSeconds(began)
		}
		if entry.State = state; stage.Finished {
			entry.End = min(report.InSeconds(began+stage.Took), a.journal.Now())
		} else if state == report.Failed {
			entry.End = a.journal.Now()
		}
		changed = append(changed, entry)
	}
	if len(changed) == 0 {
		return nil
	}
	return a.journal.Record(func(j *journal.Journal) {
		for _, entry := range changed {
			j.Report.Record(entry)
		}
		// Nothing of the user's runs before the network stage.
		if j.CloudInitBoot == 0 && slices.ContainsFunc(changed, func(e report.Entry) bool { return e.Name == "network" }) {
			j.CloudInitBoot = j.Boot
		}
	})
}
