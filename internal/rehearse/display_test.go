package rehearse

import (
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
)

func TestTerminalRowsAreRedrawnAndFit(t *testing.T) {
	var out strings.Builder
	display := Display{Out: &out, Width: 40}
	step := report.Entry{Kind: report.Step, Name: strings.Repeat("long", 10), State: report.Running}
	display.Update([]report.Entry{step})
	if got := out.String(); len(got) != 40 {
		t.Errorf("a running row is %q", got)
	}
	out.Reset()
	step.State, step.End = report.Done, 2
	display.Update([]report.Entry{step})
	display.Update([]report.Entry{step})
	if got, want := out.String(), "\r\x1b[1A\x1b[J  step "+step.Name+"   2.00s  done\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}

	out.Reset()
	display.Conclude(Result{Report: report.Report{Verdict: report.Failure, Summary: strings.Repeat("word ", 30), LogTail: []string{"\x1b[2J"}}})
	for line := range strings.SplitSeq(out.String(), "\n") {
		if len(line) > 40 || strings.Contains(line, "\x1b") {
			t.Errorf("the verdict has the line %q", line)
		}
	}
}
