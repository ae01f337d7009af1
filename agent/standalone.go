//go:build linux

package agent

import (
	"context"
	"errors"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/verdict"
	"github.com/liftoff/liftoff/internal/instance/cloudinit"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/instance/standalone"
)

// isStandalone holds only while cloud-init stays off, so that nothing runs twice.
func (a *agent) isStandalone(ctx context.Context) bool {
	return a.journal.Standalone && !cloudinit.Active(ctx, a.host)
}

// runStages does in this boot whatever is due of cloud-init's stages.
func (a *agent) runStages(ctx context.Context) error {
	if a.rebootDue() {
		return a.reboot(ctx)
	}
	s, err := a.readStages(ctx)
	if err != nil {
		return err
	}
	a.stages = s
	if err := a.noticePlans(s.work.Programs); err != nil {
		return err
	}
	if err := a.weigh(s.findings); err != nil {
		return err
	}
	s.machine.Note = func(text string) { a.journal.Amend(func(j *journal.Journal) { j.Report.Note(text) }) }
	if err := a.holdNodeadm(ctx); err != nil {
		return err
	}
	for _, stage := range s.list {
		if err := a.runStage(ctx, s, stage); err != nil {
			return err
		}
	}
	return a.host.Remove(nodeadmHold)
}

// runStage puts the stage on the timeline as it first runs. A stage that has
// ended stays as it was when later boots repeat it.
func (a *agent) runStage(ctx context.Context, s *stages, stage standalone.Stage) error {
	if err := a.awaitTurn(ctx, stage); err != nil {
		return err
	}
	a.announce("running the " + stage.Name + " stage")
	first := a.journal.Entry(report.Stage, stage.Name).State != report.Done
	if first {
		if err := a.journal.Update(report.Stage, stage.Name, func(e *report.Entry) { e.State = report.Running }); err != nil {
			return err
		}
	}
	for task := range stage.Tasks {
		if err := a.judgeTask(ctx, s, task); err != nil {
			return err
		}
	}
	a.journal.Amend(func(j *journal.Journal) {
		if entry := j.Report.Entry(report.Stage, stage.Name); first {
			entry.State, entry.End = report.Done, a.journal.Now()
			j.Report.Record(entry)
		}
	})
	return nil
}

// awaitTurn gives each stage the system that it would have under cloud-init.
func (a *agent) awaitTurn(ctx context.Context, stage standalone.Stage) error {
	switch stage.Name {
	case "local":
		// These would mount over files, empty /tmp, or hold the lock on the accounts.
		return a.awaitUnits(ctx, "systemd-tmpfiles-setup.service", "local-fs.target", "systemd-sysusers.service")
	case "network":
		if a.plan.Node || a.userData.hasNodeConfig {
			// It would overwrite what the user data changes in its files.
			return a.awaitUnits(ctx, nodeadmConfig)
		}
	case "config":
		a.ready()
	case "final":
		return a.awaitSystem(ctx)
	}
	return nil
}

// judgeTask runs a task if it is due, and says what its end means for the verdict.
func (a *agent) judgeTask(ctx context.Context, s *stages, task standalone.Task) error {
	switch {
	case a.hasRun(task):
		return nil
	case a.wasInterrupted(task):
		cause := verdict.Failf(verdict.RuleInterrupted, "%s was interrupted: the machine was rebooted or lost power, or the agent was restarted (to reboot on purpose, use power_state or a step's reboot)", a.describe(task))
		cause.LogTail = a.tail(logName(task))
		return cause
	}
	err := a.runTask(ctx, s, task)
	if _, fatal := errors.AsType[*verdict.Failure](err); fatal {
		return err
	}
	switch {
	case errors.Is(err, standalone.ErrReboot):
		return a.reboot(ctx)
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return a.cutShort(ctx, a.describe(task)+s.doing(), a.tail(logName(task)))
	}
	if err := a.weigh([]report.Finding{a.taskFailure(s, task, err)}); err != nil {
		// Were it stored as ended ahead of the verdict, a crash would turn it into a success.
		s.failed = task.Name
		return err
	}
	return a.journal.Record(func(j *journal.Journal) { j.NoteTask(task.Name, true) })
}
