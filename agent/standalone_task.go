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
	"github.com/liftoff/liftoff/internal/format/rule"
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

// task is one module or program of a stage, in the hands of the agent.
type task struct {
	*stages
	standalone.Task
}

func (t task) markEnded(j *journal.Journal) { j.NoteTask(t.Name, true) }

func (t task) lastRun() (run journal.TaskRun) {
	t.journal.Amend(func(j *journal.Journal) { run = j.Tasks[t.Name] })
	return run
}

// hasRun reports whether the task has ended as often as its frequency asks.
func (t task) hasRun() bool {
	last := t.lastRun()
	switch t.Frequency {
	case standalone.PerBoot:
		return last.Ended && last.Boot == t.journal.Boot
	case standalone.PerOnce:
		return last.Ended || t.host.Exists(t.onceMark())
	}
	return last.Ended
}

// wasInterrupted reports whether a task that has not ended must not begin again.
func (t task) wasInterrupted() bool {
	last := t.lastRun()
	return !last.Ended && (last.Boot > 0 && !t.Repeatable || last.Boot == t.journal.Boot && t.Program != nil)
}

// onceMark goes by content, as the next instance may give the name to another script.
func (t task) onceMark() string {
	return fmt.Sprintf("%s/%x", journal.OnceDir, sha256.Sum256(t.Program.Body))
}

func (t task) logName() string { return "stages/" + strings.ReplaceAll(t.Name, " ", "-") }

func (t task) runProgram(ctx context.Context) error {
	job, err := t.jobs.bare(t.logName(), "", nil)
	if err == nil {
		err = errors.Join(writeProgram(job.Program, string(t.Program.Body)), os.Chmod(job.Program, 0o700))
	}
	if err != nil {
		return fmt.Errorf("could not start: %w", err)
	}
	switch err := supervise.Run(ctx, job); {
	case !t.Repeatable && ctx.Err() == nil && t.shutdown(ctx) != host.StayingUp:
		return errGoingDown
	case err == nil && t.Frequency == standalone.PerOnce:
		return t.host.WriteFile(t.onceMark(), nil, 0o644)
	case err != nil && t.shutdown(ctx) != host.StayingUp:
		// The shutdown has ended it, and the agent is about to be stopped too.
		<-ctx.Done()
		return err
	default:
		return err
	}
}

// describe names a task as its author knows it.
func (t task) describe() string {
	if t.Program == nil {
		return t.Name
	}
	if source, known := t.plan.Sources[plan.SourceKey(t.Program.Body)]; known {
		return strings.Replace(t.Name, " "+t.Program.Name, " "+source, 1)
	}
	return t.Name
}

// judge runs a task if it is due, and says what its end means for the verdict.
func (t task) judge(ctx context.Context) error {
	switch {
	case t.hasRun():
		return nil
	case t.wasInterrupted():
		cause := verdict.Failf(rule.StageInterrupted, "%s was interrupted: the machine was rebooted or lost power, or the agent was restarted (to reboot on purpose, use power_state or a step's reboot)", t.describe())
		cause.LogTail = t.jobs.tail(t.logName())
		return cause
	}
	err := t.perform(ctx)
	if _, fatal := errors.AsType[*verdict.Failure](err); fatal {
		return err
	}
	switch {
	case errors.Is(err, standalone.ErrReboot):
		return t.reboot(ctx)
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return t.cutShort(ctx, t.describe()+t.doing(), t.jobs.tail(t.logName()))
	}
	if err := t.weigh([]report.Finding{t.failure(err)}); err != nil {
		// Were it stored as ended ahead of the verdict, a crash would turn it into a success.
		t.failed = t.Name
		return err
	}
	return t.journal.Record(t.markEnded)
}

// try runs a task whose failure can no longer change the verdict.
func (t task) try(ctx context.Context) {
	if t.hasRun() || ctx.Err() != nil {
		return
	}
	if t.wasInterrupted() {
		t.machine.Note(t.describe() + " was interrupted, and runs again in the next boot")
		return
	}
	if err := guarded(t.log, func() error { return t.perform(ctx) }); err != nil && ctx.Err() == nil {
		t.machine.Note(t.failure(err).Summary)
		_ = t.journal.Record(t.markEnded)
	}
}

// perform journals what cannot be repeated before it starts. A module that can be
// is stored with the next change, which spares a write to the disk.
func (t task) perform(ctx context.Context) error {
	if t.Program != nil && userdata.IsPlan(*t.Program) {
		// All that it would do is close the gate and start the agent.
		return nil
	}
	t.log.Debug("running " + t.Name)
	t.waitingFor.Store(nil)
	log := t.jobs.beginLog(t.logName())
	if !t.Repeatable || t.Program != nil {
		if err := t.journal.Record(func(j *journal.Journal) { j.NoteTask(t.Name, false) }); err != nil {
			return err
		}
	}
	var err error
	if t.Program != nil {
		err = t.runProgram(ctx)
	} else {
		output := supervise.OpenLog(log)
		t.machine.Log = output
		err = t.Action(ctx)
		output.Close()
	}
	reboots := errors.Is(err, standalone.ErrReboot)
	if err != nil && !reboots {
		return err
	}
	ended := func(j *journal.Journal) {
		if j.NoteTask(t.Name, true); reboots {
			j.RebootEnds = j.Boot
		}
	}
	if t.Repeatable && t.Program == nil && !reboots {
		t.journal.Amend(ended)
	} else if unstored := t.journal.Record(ended); unstored != nil {
		return unstored
	}
	return err
}

// failure uses the rules that the same failure has under cloud-init.
func (t task) failure(err error) report.Finding {
	if t.Program == nil {
		finding := report.Finding{Rule: rule.ModuleFailed.ID, Summary: redact.URLs(t.Name + " failed: " + err.Error())}
		if tool, ok := errors.AsType[*host.ToolError](err); ok {
			finding.LogTail = logtail.Lines(redact.URLs(strings.Join(tool.Output, "\n")))
			finding.LastOutput = logtail.Last(finding.LogTail)
		}
		return finding
	}
	finding := report.Finding{Rule: rule.ScriptFailed.ID, Summary: t.describe() + " " + err.Error(), LogTail: t.jobs.tail(t.logName())}
	finding.LastOutput = logtail.Last(finding.LogTail)
	switch {
	case errors.Is(err, errGoingDown):
		finding.Rule = rule.StageInterrupted.ID
	case t.userData.signalsItself && err.Error() == "exited with status 1" && t.host.Exists(journal.RefusedSuccess) && cloudinit.EndsWithSignal(t.Program.Body):
		return report.Finding{Harmless: true, Summary: t.describe() + " exited with status 1 only because the stack no longer waits for its signal"}
	case t.Name == standalone.BootCommands:
		finding.Rule = rule.ModuleFailed.ID
		return cloudinit.NameEntry(t.host, t.Name, err.Error(), finding, t.parts.Config)
	case t.Name == standalone.RunCommands:
		return cloudinit.NameEntry(t.host, t.Name, err.Error(), finding, t.parts.Config)
	case t.Program.Type == mime.TypeBoothook:
		finding.Rule = rule.BoothookFailed.ID
	}
	return finding
}
