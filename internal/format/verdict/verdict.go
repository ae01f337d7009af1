// Package verdict decides what the findings of a boot come to. It has no effects.
package verdict

import (
	"errors"
	"fmt"
	"slices"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// ErrPaused ends the work without a verdict: the agent is being stopped, and its
// next start resumes.
var ErrPaused = errors.New("paused")

// Failure ends the work with the verdict FAILURE.
type Failure report.Finding //nolint:errname // It is named for the verdict.

func (f *Failure) Error() string { return f.Summary }

// Failf makes a Failure that has no output to quote.
func Failf(broken rule.Rule, format string, args ...any) *Failure {
	return &Failure{Rule: broken.ID, Summary: fmt.Sprintf(format, args...)}
}

// AsFailure takes any other error for the agent's own fault.
func AsFailure(cause error) *Failure {
	if known, ok := errors.AsType[*Failure](cause); ok {
		return known
	}
	return Failf(rule.AgentCrashed, "the agent could not go on: %v", cause)
}

// Allowed is the ids of the rules whose findings the user intends.
type Allowed []string

// Fatal reports whether a finding fails the boot.
func (a Allowed) Fatal(finding report.Finding) bool {
	return !finding.Harmless && !slices.Contains(a, finding.Rule)
}

// Weigh returns the first fatal finding as a [*Failure], and notes the others in r.
func (a Allowed) Weigh(r *report.Report, findings []report.Finding) error {
	var first error
	for _, finding := range findings {
		switch {
		case finding.Harmless:
			r.Note(finding.Summary)
		case !a.Fatal(finding):
			r.Note(fmt.Sprintf("allowed: %s [%s]", finding.Summary, finding.Rule))
		case first == nil:
			first = (*Failure)(&finding)
		case finding.Summary != first.Error():
			r.Note("also: " + finding.Summary)
		}
	}
	return first
}

// Conclude gives r its verdict: SUCCESS if the work has ended with no cause.
func Conclude(r *report.Report, cause error) {
	if cause == nil {
		r.Verdict = report.Success
		return
	}
	r.Fail(report.Finding(*AsFailure(cause)))

	// Unless something has failed by itself, what was running is where the failure happened.
	state := report.Failed
	if slices.ContainsFunc(r.Timeline, func(e report.Entry) bool { return e.State == report.Failed && !e.IsInit() }) {
		state = report.Stopped
	}
	for i, entry := range r.Timeline {
		if entry.State == report.Running {
			r.Timeline[i].State, r.Timeline[i].End = state, r.Elapsed
		}
	}
}
