//go:build linux

package agent

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/instance/standalone"
)

// tellAndKeepUp sends what is unsent, beside the work that a verdict does not end.
func (a *agent) tellAndKeepUp(ctx context.Context) {
	// As under cloud-init, only the gate keeps a node out after a failure.
	_ = a.host.Remove(nodeadmHold)
	var notes []string
	done := make(chan *stages)
	go func() { done <- a.keepUp(ctx, func(text string) { notes = append(notes, text) }) }()
	a.courier.Tell(ctx)
	s := <-done
	if s != nil && a.journal.VerdictBoot == a.journal.Boot {
		for _, t := range s.machine.Closing() {
			task{s, t}.try(ctx)
		}
	}
	_ = a.journal.Record(func(j *journal.Journal) {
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
	if slices.ContainsFunc(s.findings, func(f report.Finding) bool { return f.Rule == rule.StandaloneUnsupported.ID && a.allowed().Fatal(f) }) {
		s.list = s.machine.OnlyLaunchKeyLogin()
	}
	accepted := a.journal.Entry(report.Stage, "local").State != "" && !slices.ContainsFunc(s.findings, a.allowed().Fatal)
	s.machine.Note = note
	for _, stage := range s.list {
		if (later && accepted || stage.Name == "local" && !accepted) && s.awaitTurn(ctx, stage) != nil {
			return nil
		}
		for t := range stage.Tasks {
			switch {
			case t.GivesAccess && t.Name == s.failed:
				// Or the next boot would replace host keys and passwords that are in use.
				a.journal.Amend(task{s, t}.markEnded)
			case t.GivesAccess, later && accepted && t.Frequency == standalone.PerBoot:
				task{s, t}.try(ctx)
			}
		}
	}
	if !accepted {
		return nil
	}
	return s
}
