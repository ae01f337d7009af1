//go:build linux

package agent

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/verdict"
	"github.com/liftoff/liftoff/internal/instance/cloudinit"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/instance/standalone"
	"github.com/liftoff/liftoff/internal/instance/supervise"
	"github.com/liftoff/liftoff/mime"
)

var errGoingDown = errors.New("ended as the machine was going down (to reboot on purpose, use power_state or a step's reboot)")

func (a *agent) lastRun(task standalone.Task) (run journal.TaskRun) {
	a.journal.Amend(func(j *journal.Journal) { run = j.Tasks[task.Name] })
	return run
}

// hasRun reports whether the task has ended as often as its frequency asks.
func (a *agent) hasRun(task standalone.Task) bool {
	last := a.lastRun(task)
	switch task.Frequency {
	case standalone.PerBoot:
		return last.Ended && last.Boot == a.journal.Boot
	case standalone.PerOnce:
		return last.Ended || a.host.Exists(onceMark(task))
	}
	return last.Ended
}

// wasInterrupted reports whether a task that has not ended must not begin again.
func (a *agent) wasInterrupted(task standalone.Task) bool {
	last := a.lastRun(task)
	return !last.Ended && (last.Boot > 0 && !task.Repeatable || last.Boot == a.journal.Boot && task.Program != nil)
}

// onceMark goes by content, as the next instance may give the name to another script.
func onceMark(task standalone.Task) string {
	return fmt.Sprintf("%s/%x", journal.OnceDir, sha256.Sum256(task.Program.Body))
}

func logName(task standalone.Task) string { return "stages/" + strings.ReplaceAll(task.Name, " ", "-") }

// runTask journals what cannot be repeated before it starts. A module that can be
// is stored with the next change, which spares a write to the disk.
func (a *agent) runTask(ctx context.Context, s *stages, task standalone.Task) error {
	if task.Program != nil && userdata.IsPlan(*task.Program) {
		// All that it would do is close the gate and start the agent.
		return nil
	}
	a.log.Debug("running " + task.Name)
	s.waitingFor.Store(nil)
	log := a.beginLog(logName(task))
	if !task.Repeatable || task.Program != nil {
		if err := a.journal.Record(func(j *journal.Journal) { j.NoteTask(task.Name, false) }); err != nil {
			return err
		}
	}
	var err error
	if task.Program != nil {
		err = a.runProgram(ctx, task)
	} else {
		output := supervise.OpenLog(log)
		s.machine.Log = output
		err = task.Action(ctx)
		output.Close()
	}
	reboots := errors.Is(err, standalone.ErrReboot)
	if err != nil && !reboots {
		return err
	}
	ended := func(j *journal.Journal) {
		if j.NoteTask(task.Name, true); reboots {
			j.RebootEnds = j.Boot
		}
	}
	if task.Repeatable && task.Program == nil && !reboots {
		a.journal.Amend(ended)
	} else if unstored := a.journal.Record(ended); unstored != nil {
		return unstored
	}
	return err
}

func (a *agent) runProgram(ctx context.Context, task standalone.Task) error {
	job, err := a.bareJob(logName(task), "", nil)
	if err == nil {
		err = errors.Join(writeProgram(job.Program, string(task.Program.Body)), os.Chmod(job.Program, 0o700))
	}
	if err != nil {
		return fmt.Errorf("could not start: %w", err)
	}
	switch err := supervise.Run(ctx, job); {
	case !task.Repeatable && ctx.Err() == nil && a.shutdown(ctx) != host.StayingUp:
		return errGoingDown
	case err == nil && task.Frequency == standalone.PerOnce:
		return a.host.WriteFile(onceMark(task), nil, 0o644)
	case err != nil && a.shutdown(ctx) != host.StayingUp:
		// The shutdown has ended it, and the agent is about to be stopped too.
		<-ctx.Done()
		return err
	default:
		return err
	}
}

// describe names a task as its author knows it.
func (a *agent) describe(task standalone.Task) string {
	if task.Program == nil {
		return task.Name
	}
	if source, known := a.plan.Sources[plan.SourceKey(task.Program.Body)]; known {
		return strings.Replace(task.Name, " "+task.Program.Name, " "+source, 1)
	}
	return task.Name
}

// taskFailure uses the rules that the same failure has under cloud-init.
func (a *agent) taskFailure(s *stages, task standalone.Task, err error) report.Finding {
	if task.Program == nil {
		finding := report.Finding{Rule: cloudinit.RuleModuleFailed, Summary: redact.URLs(task.Name + " failed: " + err.Error())}
		if tool, ok := errors.AsType[*host.ToolError](err); ok {
			finding.LogTail = logtail.Lines(redact.URLs(strings.Join(tool.Output, "\n")))
			finding.LastOutput = logtail.Last(finding.LogTail)
		}
		return finding
	}
	finding := report.Finding{Rule: cloudinit.RuleScriptFailed, Summary: a.describe(task) + " " + err.Error(), LogTail: a.tail(logName(task))}
	finding.LastOutput = logtail.Last(finding.LogTail)
	switch {
	case errors.Is(err, errGoingDown):
		finding.Rule = verdict.RuleInterrupted
	case a.userData.signalsItself && err.Error() == "exited with status 1" && a.host.Exists(journal.RefusedSuccess) && cloudinit.EndsWithSignal(task.Program.Body):
		return report.Finding{Harmless: true, Summary: a.describe(task) + " exited with status 1 only because the stack no longer waits for its signal"}
	case task.Name == standalone.BootCommands:
		finding.Rule = cloudinit.RuleModuleFailed
		return cloudinit.NameEntry(a.host, task.Name, err.Error(), finding, s.work.Config)
	case task.Name == standalone.RunCommands:
		return cloudinit.NameEntry(a.host, task.Name, err.Error(), finding, s.work.Config)
	case task.Program.Type == mime.TypeBoothook:
		finding.Rule = cloudinit.RuleBoothookFailed
	}
	return finding
}
