//go:build linux

package agent

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/verdict"
	"github.com/liftoff/liftoff/internal/instance/cloudinit"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/initrecord"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

// initInterval is how far the timeline may lag behind cfn-init.
const initInterval = 500 * time.Millisecond

// followInit keeps cfn-init's work on the timeline, until stop is called.
func (a *agent) followInit(ctx context.Context) (stop func()) {
	// Taken now, since the work may go on to fetch more.
	stepSecrets := maps.Clone(a.jobs.secrets)
	return wait.Every(ctx, initInterval, func() { a.enterInit(ctx, stepSecrets) })
}

// enterInit brings the journal up to date with cfn-init's runs, and returns them.
func (a *agent) enterInit(ctx context.Context, stepSecrets map[string]string) []initrecord.Run {
	runs := initrecord.BootRuns(initrecord.Runs(a.host))
	var isNews bool
	if a.journal.Amend(func(j *journal.Journal) { isNews = initrecord.IsNews(j, runs) }); !isNews {
		return runs
	}
	if a.lacksSecrets(stepSecrets) {
		for i := range runs {
			runs[i].Failure.Output = ""
		}
	}
	secrets := slices.AppendSeq(slices.Collect(maps.Values(stepSecrets)), maps.Values(a.fileSecrets.all()))
	ledger := initrecord.Ledger{
		Zero:      initrecord.Uptime() - a.journal.Elapsed(),
		Mask:      func(text string) string { return redact.Values(text, secrets) },
		GoingDown: slices.ContainsFunc(runs, func(run initrecord.Run) bool { return run.Killed }) && a.shutdown(ctx) != host.StayingUp,
		Refused:   func(line string) bool { return cloudinit.IsRefusal(line) && a.host.Exists(journal.RefusedSuccess) },
	}
	// If this fails so does the next change, which the verdict then reports.
	_ = a.journal.Record(func(j *journal.Journal) { ledger.Enter(j, runs) })
	return runs
}

// lacksSecrets reports whether a step may have printed a secret that the agent,
// having been restarted, cannot mask yet.
func (a *agent) lacksSecrets(stepSecrets map[string]string) bool {
	return a.restarted && slices.ContainsFunc(a.plan.Steps, func(s plan.Step) bool {
		return a.journal.Entry(report.Step, s.Name).State != "" &&
			slices.ContainsFunc(s.Secrets, func(name string) bool { return stepSecrets[name] == "" })
	})
}

func (a *agent) initStanding(ctx context.Context, patient bool) (standing initrecord.Standing) {
	runs := a.enterInit(ctx, a.jobs.secrets)
	a.journal.Amend(func(j *journal.Journal) { standing = initrecord.StandingOf(j, runs, patient) })
	return standing
}

// judgeInit fails for a cfn-init whose status a script has hidden. It is for when
// the parts and the steps have ended, since any of them may try again.
func (a *agent) judgeInit(ctx context.Context) error {
	standing := a.initStanding(ctx, true)
	for _, unfinished := range standing.Unfinished {
		a.journal.Note(unfinished + ", and nothing waited for it")
	}
	return a.weigh(slices.Concat(standing.Failed, standing.Killed, standing.Notes))
}

// blameInit takes what ended the work. If cfn-init has failed, whatever else did is
// most likely its consequence, and becomes a note.
func (a *agent) blameInit(ctx context.Context, ended error) error {
	cause, failed := errors.AsType[*verdict.Failure](ended)
	if !failed {
		// A pause may be a reboot, which would take the records with it.
		a.enterInit(ctx, a.jobs.secrets)
		return ended
	}
	if slices.Contains([]string{rule.CfnInitFailed.ID, rule.AgentCrashed.ID, rule.JournalUnwritable.ID}, cause.Rule) {
		return ended
	}
	standing := a.initStanding(ctx, false)
	// A timeout or the deadline is the cause, and cfn-init only where the time went.
	where := standing.Unfinished
	for _, killed := range standing.Killed {
		where = append(where, killed.Summary)
	}
	if len(where) > 0 {
		cause.Summary += "; " + where[len(where)-1]
	}
	for i, finding := range standing.Failed {
		if len(finding.LogTail) == 0 {
			standing.Failed[i].LogTail = cause.LogTail
		}
	}
	first, blamed := errors.AsType[*verdict.Failure](a.weigh(slices.Concat(standing.Failed, standing.Notes)))
	if !blamed || first.Rule != rule.CfnInitFailed.ID {
		return cause
	}
	a.journal.Note("also: " + cause.Summary)
	return first
}
