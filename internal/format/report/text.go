package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/base/printable"
)

// With a short name and the state, a timeline row fits 80 columns.
const barWidth = 32

// Text lays the report out for a person.
func (r Report) Text() string {
	var out strings.Builder
	line := func(format string, args ...any) {
		out.WriteString(printable.Line(strings.TrimRight(fmt.Sprintf(format, args...), " ")) + "\n")
	}
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			line("")
			line("%s", title)
		}
		for _, text := range lines {
			line("  %s", strings.ReplaceAll(text, "\t", "    "))
		}
	}

	line("%s", r.headline())
	if r.Summary != "" {
		line("  %s", r.Summary+bracketed(r.Rule))
	}
	section("Last output", r.LogTail)
	section("Timeline", r.timelineRows())
	section("Signals", r.signalRows())
	section("Origin", r.Origin.rows())
	section("Notes", r.Notes)
	return out.String()
}

func (r Report) headline() string {
	// The boothook's own report has no running time.
	if untimed := r.Verdict == Failure && r.Elapsed == 0; r.Instance == "" || r.Adopted || untimed {
		return strings.TrimSpace(string(r.Verdict) + "  " + r.Instance)
	}
	return fmt.Sprintf("%s  %s after %s", r.Verdict, r.Instance, r.Elapsed)
}

func bracketed(rule string) string {
	if rule == "" {
		return ""
	}
	return " [" + rule + "]"
}

func (s Seconds) String() string {
	if s < 60 {
		return fmt.Sprintf("%.2fs", float64(s))
	}
	return s.Duration().Round(time.Second).String()
}

// Label tells a step from a stage of the same name.
func (e Entry) Label() string {
	if e.Kind == Step || e.IsInit() {
		return string(e.Kind) + " " + e.Name
	}
	return e.Name
}

// IsInit reports whether the entry is cfn-init's, and so lies within a stage or a step.
func (e Entry) IsInit() bool { return e.Kind == Config || e.Kind == Command }

func (r Report) timelineRows() []string {
	labelWidth, total := 0, max(r.Elapsed, 0.001)
	for _, entry := range r.Timeline {
		labelWidth, total = max(labelWidth, len(entry.Label())), max(total, entry.End)
	}
	column := func(at Seconds) int { return min(max(int(at/total*barWidth), 0), barWidth-1) }

	var rows []string
	for _, entry := range r.Timeline {
		end := entry.End
		if entry.State == Running {
			end = total
		}
		end = max(end, entry.Start)
		from, to := column(entry.Start), column(end)+1
		bar := strings.Repeat(".", from) + strings.Repeat("#", to-from) + strings.Repeat(".", barWidth-to)
		state := string(entry.State)
		if entry.Attempts > 1 {
			state += fmt.Sprintf(", attempt %d", entry.Attempts)
		}
		if entry.IsInit() && entry.State != Failed && entry.Detail != "" {
			state += " (" + entry.Detail + ")"
		}
		rows = append(rows, fmt.Sprintf("%-*s  %s %7s  %s", labelWidth, entry.Label(), bar, end-entry.Start, state))
	}
	return rows
}

func (r Report) signalRows() []string {
	var rows []string
	for _, signal := range r.Signals {
		rows = append(rows, signal.Text())
	}
	return rows
}

// Text is the delivery on one line.
func (d Delivery) Text() string {
	return strings.TrimSuffix(d.Target+": "+strings.ReplaceAll(string(d.Outcome), "-", " ")+": "+d.Detail, ": ")
}

// Reason is the text for a stack event: the summary, and as many of the last
// lines as fit before the point at which CloudFormation cuts it.
func Reason(summary string, tail []string) string {
	const shown = 900
	room, output := shown-len(summary), ""
	for _, line := range slices.Backward(tail) {
		line = printable.Line(strings.ReplaceAll(line, "\t", " "))
		if room -= len(line) + len(" | "); room < 0 {
			break
		}
		output = " | " + line + output
	}
	return printable.Line(summary) + output
}
