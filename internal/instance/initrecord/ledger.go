package initrecord

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

// These keep a report within what a log event holds, and what every release reads.
const (
	maxEntries    = 500
	maxNameLength = 200
	maxSetbacks   = 20
)

// Ledger enters the boot's runs of cfn-init in the agent's journal.
type Ledger struct {
	// Zero is the [Uptime] at which the timeline begins.
	Zero time.Duration
	// Mask hides the secrets that the agent knows of.
	Mask func(string) string
	// GoingDown is whether the machine is, and so has ended any run that was killed.
	GoingDown bool
	// Refused reports whether a line of output is a finished stack's refusal of SUCCESS.
	Refused func(line string) bool
}

// BootRuns is [Runs], less those of hooks and of people.
func BootRuns(runs []Run) []Run {
	return slices.DeleteFunc(runs, func(run Run) bool { return run.Origin != FromBoot })
}

func (r Run) progress() journal.InitProgress {
	progress := journal.InitProgress{Begun: len(r.Spans), Over: r.State != report.Running || r.Killed}
	for _, span := range r.Spans {
		if span.State != report.Running {
			progress.Ended++
		}
	}
	return progress
}

func progressOf(runs []Run) map[string]journal.InitProgress {
	all := map[string]journal.InitProgress{}
	for _, run := range runs {
		all[run.ID()] = run.progress()
	}
	return all
}

// IsNews reports whether [Ledger.Enter] would change the journal.
func IsNews(j *journal.Journal, runs []Run) bool {
	return !maps.Equal(j.CfnInit.Runs, progressOf(runs)) || len(runs) > 0 && j.CfnInit.Boot != j.Boot
}

// Enter brings the journal up to date with this boot's runs, oldest first.
func (l Ledger) Enter(j *journal.Journal, runs []Run) {
	if j.CfnInit.Boot != j.Boot {
		closeEarlierBoot(j)
	}
	for _, run := range runs {
		entered, known := j.CfnInit.Runs[run.ID()]
		if known && entered == run.progress() {
			continue
		}
		j.CfnInit.Source = cmp.Or(j.CfnInit.Source, run.Source())
		for i, span := range run.Spans {
			l.enterSpan(j, run, span, i >= entered.Begun)
		}
		l.enterEnd(j, run)
	}
	j.CfnInit.Runs = progressOf(runs)
}

// closeEarlierBoot ends what a reboot or a power cut has left running.
func closeEarlierBoot(j *journal.Journal) {
	innermost := ""
	for i, entry := range j.Report.Timeline {
		if entry.IsInit() && entry.State == report.Running {
			j.Report.Timeline[i].State, j.Report.Timeline[i].End = report.Stopped, entry.Start
			innermost = entry.Label()
		}
	}
	if innermost != "" {
		j.Report.Note("a reboot cut cfn-init off at " + innermost)
	}
	j.CfnInit.Boot, j.CfnInit.Runs = j.Boot, nil
}

// enterSpan shows the latest attempt, in the place of the first.
func (l Ledger) enterSpan(j *journal.Journal, run Run, span Span, isNew bool) {
	kind, name := report.Config, span.Config
	if span.Command != "" {
		kind, name = report.Command, name+"/"+span.Command
	}
	if run.Source() != j.CfnInit.Source {
		name = run.Source() + ":" + name
	}
	entry := j.Report.Entry(kind, logtail.Shorten(l.Mask(name), maxNameLength))
	first := entry.State == ""
	if isNew {
		entry.Attempts++
	}
	entry.State, entry.Start, entry.End, entry.Detail = span.State, l.at(span.Start), l.at(span.End), ""
	switch {
	case span.State == report.Running && run.Killed:
		entry.State, entry.End = report.Stopped, max(entry.Start, j.Report.Elapsed)
	case span.State == report.Failed:
		entry.Detail = logtail.Shorten(l.Mask(run.Failure.Reason), maxNameLength)
	case span.Ignored:
		entry.Detail = "failure ignored"
	}
	switch timeline := j.Report.Timeline; {
	case !first:
		j.Report.Record(entry)
	case len(timeline) >= maxEntries:
		j.Report.Note("the timeline leaves out some of cfn-init's configs and commands")
	default:
		// The next step may have begun since.
		at := len(timeline)
		for at > 0 && !timeline[at-1].IsInit() && timeline[at-1].Start > entry.Start {
			at--
		}
		j.Report.Timeline = slices.Insert(timeline, at, entry)
	}
}

func (l Ledger) at(uptime time.Duration) report.Seconds {
	if uptime == 0 {
		return 0
	}
	return report.InSeconds(max(uptime-l.Zero, 0))
}

// enterEnd drops the setbacks that the run has made up for, and adds its own.
func (l Ledger) enterEnd(j *journal.Journal, run Run) {
	j.CfnInit.Setbacks = slices.DeleteFunc(j.CfnInit.Setbacks, func(earlier journal.InitSetback) bool {
		mended := run.mends(earlier)
		if mended && earlier.Ending != journal.InitExcused {
			j.Report.Note("a later run got past this: " + earlier.Summary)
		}
		return mended
	})
	if !run.progress().Over || run.State == report.Done {
		return
	}
	latest := l.setback(run)
	i := slices.IndexFunc(j.CfnInit.Setbacks, func(earlier journal.InitSetback) bool {
		return run.retries(earlier) && earlier.Config == latest.Config && earlier.Ending == latest.Ending
	})
	if i >= 0 {
		j.CfnInit.Setbacks[i] = latest
	} else if len(j.CfnInit.Setbacks) < maxSetbacks {
		j.CfnInit.Setbacks = append(j.CfnInit.Setbacks, latest)
	}
}

func (l Ledger) setback(run Run) journal.InitSetback {
	setback := journal.InitSetback{
		Source: run.Source(), ConfigSets: run.ConfigSets, Config: run.Failure.Config, Ending: journal.InitFailed,
		Summary: run.Failure.Summary(), LogTail: logtail.Lines(l.Mask(run.Failure.Output)),
	}
	if run.Killed {
		setback.Config, _ = run.Running()
		setback.Ending, setback.Summary = journal.InitKilled, "cfn-init was killed"+place(run.Running())
	} else if strings.HasSuffix(run.Failure.Reason, "SIGTERM") {
		// A timeout signals every process, and may reach the command before cfn-init.
		setback.Ending = journal.InitKilled
	}
	switch {
	case run.State == report.Stopped, run.Killed && l.GoingDown:
		_, entry := run.Running()
		setback.Ending, setback.LogTail = journal.InitExcused, nil
		setback.Summary = "a shutdown cut cfn-init off" + place(setback.Config, cmp.Or(entry, run.Failure.Entry))
	case l.Refused(logtail.Last(setback.LogTail)):
		setback.Ending, setback.LogTail = journal.InitExcused, nil
		setback.Summary += ", because the stack no longer waits for its signal"
	}
	setback.Summary = l.Mask(setback.Summary)
	return setback
}

// retries reports whether the run was asked for the same as the one that had the setback.
func (r Run) retries(earlier journal.InitSetback) bool {
	return r.Source() == earlier.Source && slices.Equal(r.ConfigSets, earlier.ConfigSets)
}

// mends reports whether the run has done what an earlier one could not.
func (r Run) mends(earlier journal.InitSetback) bool {
	switch {
	case earlier.Source == "":
		// Its command line could not be read, as when a script tries out a flag.
		return r.State == report.Done
	case r.retries(earlier) && (r.State == report.Done || earlier.Config == "" && len(r.Spans) > 0):
		return true
	}
	// A config that a run reaches twice must have succeeded the last time.
	for _, span := range slices.Backward(r.Spans) {
		if span.Config == earlier.Config && span.Command == "" {
			return r.Source() == earlier.Source && span.State == report.Done
		}
	}
	return false
}

// Standing is what the runs so far mean for the verdict.
type Standing struct {
	// Failed has the runs that failed by themselves, Killed those that something
	// else ended, and Unfinished those that go on. The rest are Notes.
	Failed, Killed []report.Finding
	Unfinished     []string
	Notes          []report.Finding
}

// StandingOf takes the runs that the journal was last brought up to date with. With
// patient set, a failure that is being retried is only a note.
func StandingOf(j *journal.Journal, runs []Run, patient bool) (standing Standing) {
	running := slices.DeleteFunc(slices.Clone(runs), func(run Run) bool { return run.progress().Over })
	for _, run := range running {
		standing.Unfinished = append(standing.Unfinished, "cfn-init was still running"+place(run.Running()))
	}
	for _, setback := range j.CfnInit.Setbacks {
		finding := report.Finding{Rule: rule.CfnInitFailed.ID, Summary: setback.Summary, LogTail: slices.Clone(setback.LogTail), LastOutput: logtail.Last(setback.LogTail)}
		switch {
		case setback.Ending == journal.InitExcused, patient && slices.ContainsFunc(running, func(run Run) bool { return run.retries(setback) }):
			finding.Harmless = true
			standing.Notes = append(standing.Notes, finding)
		case setback.Ending == journal.InitKilled:
			standing.Killed = append(standing.Killed, finding)
		default:
			standing.Failed = append(standing.Failed, finding)
		}
	}
	return standing
}
