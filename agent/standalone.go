//go:build linux

package agent

import (
	"context"
	"sync/atomic"

	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/cloudinit"
	"github.com/liftoff/liftoff/internal/instance/files"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/instance/standalone"
)

// stages drives the work of a boot without cloud-init.
type stages struct {
	*agent

	parts   ccsubset.Work
	machine *standalone.Machine
	list    []standalone.Stage
	// findings is what is wrong with the user data.
	findings []report.Finding
	// failed is the task that ended the work in this run, if any.
	failed     string
	waitingFor atomic.Pointer[string]
}

// doing completes a sentence that starts with the running task's name.
func (s *stages) doing() string {
	if what := s.waitingFor.Load(); what != nil && *what != "" {
		return " was waiting for " + *what
	}
	return " was running"
}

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
	if err := a.noticePlans(s.parts.Programs); err != nil {
		return err
	}
	if err := a.weigh(s.findings); err != nil {
		return err
	}
	s.machine.Note = a.journal.Note
	if err := a.holdNodeadm(ctx); err != nil {
		return err
	}
	for _, stage := range s.list {
		if err := s.runStage(ctx, stage); err != nil {
			return err
		}
	}
	return a.host.Remove(nodeadmHold)
}

// runStage puts the stage on the timeline as it first runs. A stage that has
// ended stays as it was when later boots repeat it.
func (s *stages) runStage(ctx context.Context, stage standalone.Stage) error {
	if err := s.awaitTurn(ctx, stage); err != nil {
		return err
	}
	s.announce("running the " + stage.Name + " stage")
	first := s.journal.Entry(report.Stage, stage.Name).State != report.Done
	if first {
		if err := s.journal.Update(report.Stage, stage.Name, func(e *report.Entry) { e.State = report.Running }); err != nil {
			return err
		}
	}
	for t := range stage.Tasks {
		if t.Program != nil && stage.Name == "final" {
			if err := s.writeOtherFiles(ctx); err != nil {
				return err
			}
		}
		if err := (task{s, t}).judge(ctx); err != nil {
			return err
		}
	}
	s.journal.Amend(func(j *journal.Journal) {
		if entry := j.Report.Entry(report.Stage, stage.Name); first {
			entry.State, entry.End = report.Done, s.journal.Now()
			j.Report.Record(entry)
		}
	})
	return nil
}

// awaitTurn gives each stage the system that it would have under cloud-init.
func (s *stages) awaitTurn(ctx context.Context, stage standalone.Stage) error {
	switch stage.Name {
	case "local":
		// These would mount over files, empty /tmp, or hold the lock on the accounts.
		return s.awaitUnits(ctx, "systemd-tmpfiles-setup.service", "local-fs.target", "systemd-sysusers.service")
	case "network":
		if s.plan.Node || s.userData.hasNodeConfig {
			// It would overwrite what the user data changes in its files.
			return s.awaitUnits(ctx, nodeadmConfig)
		}
	case "config":
		s.ready()
		if !s.journal.IsSettled() {
			return s.writeFilesNow(ctx, files.BeforeConfig)
		}
	case "final":
		return s.awaitSystem(ctx)
	}
	return nil
}
