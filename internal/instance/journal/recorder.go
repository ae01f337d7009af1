package journal

import (
	"log/slog"
	"sync"
	"time"

	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/verdict"
	"github.com/liftoff/liftoff/internal/instance/host"
)

// Recorder keeps a journal while the agent runs. Work that goes on side by side
// shares it, so a field that can still change is used only inside Record or Amend.
type Recorder struct {
	*Journal

	host  host.Host
	clock wait.Clock
	log   *slog.Logger
	// origin is when the running time was zero.
	origin time.Time
	lock   sync.Mutex
}

// NewRecorder adds spent, which has passed unrecorded, to the journal's running time.
func NewRecorder(j *Journal, spent time.Duration, h host.Host, clock wait.Clock, log *slog.Logger) *Recorder {
	return &Recorder{Journal: j, host: h, clock: clock, log: log, origin: clock.Now().Add(-j.Report.Elapsed.Duration() - spent)}
}

// Elapsed is the running time. It is monotonic, so clock steps do not move it.
func (r *Recorder) Elapsed() time.Duration { return r.clock.Now().Sub(r.origin) }

// Now is the present moment on the timeline.
func (r *Recorder) Now() report.Seconds { return report.InSeconds(r.Elapsed()) }

// Record changes the journal, and returns once the change would survive a power
// cut. Its error is a [*verdict.Failure].
func (r *Recorder) Record(change func(j *Journal)) error {
	r.lock.Lock()
	defer r.lock.Unlock()
	if !r.IsSettled() {
		r.Report.Elapsed = r.Now()
	}
	change(r.Journal)
	if err := r.Save(r.host); err != nil {
		r.ReleaseSpace(r.host)
		r.log.Error("cannot write the journal", "error", err)
		return verdict.Failf(rule.JournalUnwritable, "the agent cannot write its journal; the disk may be full: %v", err)
	}
	return nil
}

// Amend reads or changes the journal, and leaves it to the next Record to store it.
func (r *Recorder) Amend(change func(j *Journal)) {
	r.lock.Lock()
	defer r.lock.Unlock()
	change(r.Journal)
}

// Note adds a remark to the report, and leaves it to the next Record to store it.
func (r *Recorder) Note(text string) { r.Amend(func(j *Journal) { j.Report.Note(text) }) }

// Entry returns an entry of the timeline, which has no State if it has not begun.
func (r *Recorder) Entry(kind report.Kind, name string) (entry report.Entry) {
	r.Amend(func(j *Journal) { entry = j.Report.Entry(kind, name) })
	return entry
}

// Update changes an entry on the timeline, which starts now if it is new.
func (r *Recorder) Update(kind report.Kind, name string, change func(*report.Entry)) error {
	return r.Record(func(j *Journal) {
		entry := j.Report.Entry(kind, name)
		if entry.State == "" {
			entry.Start = r.Now()
		}
		change(&entry)
		j.Report.Record(entry)
	})
}

// AsStage puts work on the timeline. A failure leaves its entry for the verdict to close.
func (r *Recorder) AsStage(name string, work func() error) error {
	if err := r.Update(report.Stage, name, func(e *report.Entry) { e.State = report.Running }); err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	return r.Update(report.Stage, name, func(e *report.Entry) { e.State, e.End = report.Done, r.Now() })
}
