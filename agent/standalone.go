//go:build linux

package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/liftoff/liftoff/internal/cloudinit"
	"github.com/liftoff/liftoff/internal/journal"
	"github.com/liftoff/liftoff/internal/report"
	"github.com/liftoff/liftoff/internal/standalone"
	"github.com/liftoff/liftoff/internal/standalone/settings"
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
	s.machine.Note = func(text string) { a.amend(func(j *journal.Journal) { j.Report.Note(text) }) }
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
	first := a.entry(report.Stage, stage.Name).State != report.Done
	if first {
		if err := a.update(report.Stage, stage.Name, func(e *report.Entry) { e.State = report.Running }); err != nil {
			return err
		}
	}
	for task := range stage.Tasks {
		if err := a.judgeTask(ctx, s, task); err != nil {
			return err
		}
	}
	a.amend(func(j *journal.Journal) {
		if entry := j.Report.Entry(report.Stage, stage.Name); first {
			entry.State, entry.End = report.Done, a.now()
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
		cause := failf(ruleInterrupted, "%s was interrupted: the machine was rebooted or lost power, or the agent was restarted (to reboot on purpose, use power_state or a step's reboot)", a.describe(task))
		cause.LogTail = a.tail(logName(task))
		return cause
	}
	err := a.runTask(ctx, s, task)
	if _, fatal := errors.AsType[*failure](err); fatal {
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
	return a.record(func(j *journal.Journal) { j.NoteTask(task.Name, true) })
}

// tellAndKeepUp sends what is unsent, beside the work that a verdict does not end.
func (a *agent) tellAndKeepUp(ctx context.Context) {
	if !a.isStandalone(ctx) {
		a.ready()
		a.tell(ctx)
		return
	}
	// As under cloud-init, only the gate keeps a node out after a failure.
	_ = a.host.Remove(nodeadmHold)
	var notes []string
	done := make(chan *stages)
	go func() { done <- a.keepUp(ctx, func(text string) { notes = append(notes, text) }) }()
	a.tell(ctx)
	s := <-done
	if s != nil && a.journal.VerdictBoot == a.journal.Boot {
		for _, task := range s.machine.Closing() {
			a.tryTask(ctx, s, task)
		}
	}
	_ = a.record(func(j *journal.Journal) {
		for _, note := range notes {
			a.log.Warn(note)
			j.Report.Note(fmt.Sprintf("in boot %d: %s", j.Boot, note))
		}
	})
}

// keepUp runs the per-boot work of a later boot. After a FAILURE it also gives
// the instance its users and keys, so that someone can log in and look. It returns
// the stages if the user data was accepted.
func (a *agent) keepUp(ctx context.Context, note func(string)) *stages {
	defer a.ready()
	defer time.AfterFunc(holdLimit, a.ready).Stop()
	s, later := a.stages, a.journal.VerdictBoot < a.journal.Boot
	if s == nil {
		var err error
		if s, err = a.readStages(ctx); err != nil {
			note(err.Error())
			return nil
		}
	}
	if slices.ContainsFunc(s.findings, func(f report.Finding) bool { return f.Rule == settings.RuleUnsupported && a.isFatal(f) }) {
		return nil
	}
	accepted := a.entry(report.Stage, "local").State != "" && !slices.ContainsFunc(s.findings, a.isFatal)
	s.machine.Note = note
	for _, stage := range s.list {
		if (later && accepted || stage.Name == "local" && !accepted) && a.awaitTurn(ctx, stage) != nil {
			return nil
		}
		for task := range stage.Tasks {
			switch {
			case task.GivesAccess && task.Name == s.failed:
				// Or the next boot would replace host keys and passwords that are in use.
				a.amend(func(j *journal.Journal) { j.NoteTask(task.Name, true) })
			case task.GivesAccess, later && accepted && task.Frequency == standalone.PerBoot:
				a.tryTask(ctx, s, task)
			}
		}
	}
	if !accepted {
		return nil
	}
	return s
}

// tryTask runs a task whose failure can no longer change the verdict.
func (a *agent) tryTask(ctx context.Context, s *stages, task standalone.Task) {
	if a.hasRun(task) || ctx.Err() != nil {
		return
	}
	if a.wasInterrupted(task) {
		s.machine.Note(a.describe(task) + " was interrupted, and runs again in the next boot")
		return
	}
	if err := guarded(a.log, func() error { return a.runTask(ctx, s, task) }); err != nil && ctx.Err() == nil {
		s.machine.Note(a.taskFailure(s, task, err).Summary)
		_ = a.record(func(j *journal.Journal) { j.NoteTask(task.Name, true) })
	}
}
