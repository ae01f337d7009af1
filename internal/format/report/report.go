// Package report is the account of one boot: its verdict, cause and timeline,
// as stored, sent and shown. Its JSON is a stored format and a public one.
package report

import (
	"math"
	"slices"
	"time"
)

// Version is the format that this build writes.
const Version = 1

// Verdict is how a boot ended.
type Verdict string

// The verdicts.
const (
	Pending Verdict = "PENDING"
	Success Verdict = "SUCCESS"
	Failure Verdict = "FAILURE"
)

// Report is what is known about one instance's boot.
type Report struct {
	Version int     `json:"version"`
	Verdict Verdict `json:"verdict"`
	// Cause is Summary and, where there is one, the last line of output.
	Cause string `json:"cause"`
	// Summary quotes no output, so it is safe where a log tail is not.
	Summary string `json:"summary,omitempty"`
	// Rule is the id of the finding behind a FAILURE.
	Rule    string   `json:"rule,omitempty"`
	LogTail []string `json:"log_tail,omitempty"`
	Notes   []string `json:"notes,omitempty"`

	Instance string `json:"instance_id"`
	Origin   Origin `json:"origin,omitzero"`
	// Adopted marks an instance that was already running when liftoff came.
	// It never gets a verdict.
	Adopted   bool      `json:"adopted,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
	// Elapsed is running time: it stands still while the machine is off.
	Elapsed  Seconds    `json:"elapsed_seconds"`
	Timeline []Entry    `json:"timeline,omitempty"`
	Signals  []Delivery `json:"signals,omitempty"`
}

// Seconds is a span of running time.
type Seconds float64

// InSeconds rounds d to milliseconds.
func InSeconds(d time.Duration) Seconds { return Seconds(math.Round(d.Seconds()*1000) / 1000) }

// Duration converts s back.
func (s Seconds) Duration() time.Duration { return time.Duration(float64(s) * float64(time.Second)) }

// Entry is one piece of work on the timeline.
type Entry struct {
	Kind  Kind    `json:"kind"`
	Name  string  `json:"name"`
	State State   `json:"state"`
	Start Seconds `json:"start_seconds"`
	End   Seconds `json:"end_seconds,omitempty"`
	// Attempts counts the starts of a step, config or command.
	Attempts int `json:"attempts,omitempty"`
	// Detail is how a step, config or command failed.
	Detail string `json:"detail,omitempty"`
}

// Kind tells the agent's own stages from the user's work.
type Kind string

// The kinds of entry.
const (
	Stage Kind = "stage"
	Step  Kind = "step"
	// Config and Command are cfn-init's. A command is named CONFIG/COMMAND.
	Config  Kind = "config"
	Command Kind = "command"
)

// State is how far an entry got.
type State string

// The states of an entry. Stopped means cut short by a failure elsewhere or
// by a reboot, and Skipped that a command's test said not to run it.
const (
	Running State = "running"
	Done    State = "done"
	Failed  State = "failed"
	Stopped State = "stopped"
	Skipped State = "skipped"
)

// Delivery is the fate of the signal to one target.
type Delivery struct {
	// Kind is stack, handle, instance-health, lifecycle-hook or, for the second
	// hook of a warm pool, lifecycle-hook-in-service.
	Kind    string  `json:"kind"`
	Target  string  `json:"target"`
	Outcome Outcome `json:"outcome"`
	Detail  string  `json:"detail,omitempty"`
}

// Outcome is the state of a Delivery.
type Outcome string

// The outcomes. Only an undelivered signal is ever sent again.
const (
	Undelivered Outcome = "undelivered"
	Delivered   Outcome = "delivered"
	NotWaiting  Outcome = "not-waiting"
	Withheld    Outcome = "withheld"
	Expired     Outcome = "expired"
)

// Finding is something that went wrong on the instance.
type Finding struct {
	Rule string
	// Summary names the cause, and quotes no output.
	Summary string
	// LastOutput is set only where the output is known to belong to the cause.
	LastOutput string
	LogTail    []string
	// Harmless marks a note: worth telling, and no reason to fail.
	Harmless bool
}

// Fail gives the verdict FAILURE for the finding.
func (r *Report) Fail(finding Finding) {
	r.Verdict, r.Rule, r.LogTail = Failure, finding.Rule, finding.LogTail
	r.Summary, r.Cause = finding.Summary, finding.Summary
	if finding.LastOutput != "" {
		r.Cause += "; last output: " + finding.LastOutput
	}
}

// maxNotes keeps a noisy boot's report small.
const maxNotes = 50

// Note adds a note, once.
func (r *Report) Note(note string) {
	if len(r.Notes) < maxNotes && !slices.Contains(r.Notes, note) {
		r.Notes = append(r.Notes, note)
	}
}

// Entry returns the named entry, which has no State if it has not begun.
func (r *Report) Entry(kind Kind, name string) Entry {
	if i := r.index(kind, name); i >= 0 {
		return r.Timeline[i]
	}
	return Entry{Kind: kind, Name: name}
}

// Record puts the entry on the timeline, in place of its earlier state.
func (r *Report) Record(entry Entry) {
	if i := r.index(entry.Kind, entry.Name); i >= 0 {
		r.Timeline[i] = entry
		return
	}
	r.Timeline = append(r.Timeline, entry)
}

func (r *Report) index(kind Kind, name string) int {
	return slices.IndexFunc(r.Timeline, func(e Entry) bool { return e.Kind == kind && e.Name == name })
}

// Unheard reports whether a target that waits has not had the verdict.
func (r Report) Unheard() bool {
	return slices.ContainsFunc(r.Signals, func(d Delivery) bool { return d.Outcome == Undelivered || d.Outcome == Expired })
}
