package verdict

import (
	"errors"
	"slices"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
)

func TestFindingsComeToOneVerdict(t *testing.T) {
	note := report.Finding{Summary: "old key", Harmless: true}
	script := report.Finding{Rule: "script-failed", Summary: "a.sh failed", LastOutput: "no database"}
	module := report.Finding{Rule: "module-failed", Summary: "no package"}
	for name, c := range map[string]struct {
		findings []report.Finding
		allowed  Allowed
		verdict  report.Verdict
		cause    string
		notes    []string
	}{
		"nothing":        {verdict: report.Success},
		"a note":         {findings: []report.Finding{note}, verdict: report.Success, notes: []string{"old key"}},
		"the first wins": {findings: []report.Finding{note, script, module}, verdict: report.Failure, cause: "a.sh failed; last output: no database", notes: []string{"old key", "also: no package"}},
		"told twice":     {findings: []report.Finding{module, module}, verdict: report.Failure, cause: "no package"},
		"allowed":        {findings: []report.Finding{script}, allowed: Allowed{"script-failed", "unknown"}, verdict: report.Success, notes: []string{"allowed: a.sh failed [script-failed]"}},
		"one allowed":    {findings: []report.Finding{script, module}, allowed: Allowed{"script-failed"}, verdict: report.Failure, cause: "no package", notes: []string{"allowed: a.sh failed [script-failed]"}},
	} {
		var r report.Report
		Conclude(&r, c.allowed.Weigh(&r, c.findings))
		if r.Verdict != c.verdict || r.Cause != c.cause || !slices.Equal(r.Notes, c.notes) {
			t.Errorf("%s: got %s, %q, notes %q", name, r.Verdict, r.Cause, r.Notes)
		}
	}
}

func TestFailureClosesTheTimeline(t *testing.T) {
	for other, want := range map[report.State]report.State{report.Done: report.Failed, report.Failed: report.Stopped} {
		r := report.Report{Elapsed: 7, Timeline: []report.Entry{{Name: "a", State: other}, {Name: "b", State: report.Running}}}
		Conclude(&r, errors.New("out of files"))
		if got := r.Timeline[1]; got.State != want || got.End != 7 || r.Rule != rule.AgentCrashed.ID {
			t.Errorf("beside an entry that is %s: got %+v by %s", other, got, r.Rule)
		}
	}
}
