//go:build linux

package agent

import (
	"time"

	"github.com/liftoff/liftoff/internal/journal"
	"github.com/liftoff/liftoff/internal/report"
)

// elapsed is the running time. It is monotonic, so clock steps do not move it.
func (a *agent) elapsed() time.Duration { return a.ranBefore + time.Since(a.started) }

func (a *agent) now() report.Seconds { return report.InSeconds(a.elapsed()) }

// record changes the journal, and returns once the change would survive a power cut.
func (a *agent) record(change func(j *journal.Journal)) error {
	a.lock.Lock()
	defer a.lock.Unlock()
	if a.journal.Report.Verdict == report.Pending && !a.journal.Report.Adopted {
		a.journal.Report.Elapsed = a.now()
	}
	change(a.journal)
	if err := a.journal.Save(a.host); err != nil {
		a.journal.ReleaseSpace(a.host)
		a.log.Error("cannot write the journal", "error", err)
		return failf(ruleJournal, "the agent cannot write its journal; the disk may be full: %v", err)
	}
	return nil
}

// amend changes the journal, and leaves it to the next record to store that.
func (a *agent) amend(change func(j *journal.Journal)) {
	a.lock.Lock()
	defer a.lock.Unlock()
	change(a.journal)
}

func (a *agent) entry(kind report.Kind, name string) report.Entry {
	a.lock.Lock()
	defer a.lock.Unlock()
	return a.journal.Report.Entry(kind, name)
}

// update changes an entry on the timeline, which starts now if it is new.
func (a *agent) update(kind report.Kind, name string, change func(*report.Entry)) error {
	return a.record(func(j *journal.Journal) {
		entry := j.Report.Entry(kind, name)
		if entry.State == "" {
			entry.Start = a.now()
		}
		change(&entry)
		j.Report.Record(entry)
	})
}

// asStage puts work on the timeline. A failure leaves its entry for the verdict to close.
func (a *agent) asStage(name string, work func() error) error {
	if err := a.update(report.Stage, name, func(e *report.Entry) { e.State = report.Running }); err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	return a.update(report.Stage, name, func(e *report.Entry) { e.State, e.End = report.Done, a.now() })
}
