package rehearse

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/format/report"
)

const (
	// patience is how long an entry runs before a log says so.
	patience = 5 * time.Second

	red, green, yellow, bold = "31", "32", "33", "1"
)

// Display shows a rehearsal to a person.
type Display struct {
	Out io.Writer
	// Width is the terminal's. At 0 nothing is redrawn or wrapped, which suits a log.
	Width  int
	Colour bool

	// labelWidth lines the rows up.
	labelWidth int
	began      map[string]time.Time
	// shown has the last state that was printed for good, by label.
	shown map[string]report.State
	// live is the rows of what is running, which stand last on a terminal.
	live []string
}

// makeRoomFor the names of steps and of Init's commands, as far as a row then fits 80 columns.
func (d *Display) makeRoomFor(steps []string, commands []initCommand) {
	const least, most = 12, 48
	d.labelWidth = least
	for _, name := range steps {
		d.labelWidth = min(max(d.labelWidth, len("step "+name)), most)
	}
	for _, command := range commands {
		d.labelWidth = min(max(d.labelWidth, len("command "+command.path())), most)
	}
}

// Say prints a remark between the rows.
func (d *Display) Say(text string) { d.draw([]string{d.paint(bold, printable.Line(text))}, d.live) }

// Update prints the entries that have ended, and keeps those that run in view.
func (d *Display) Update(timeline []report.Entry) {
	if d.began == nil {
		d.began, d.shown = map[string]time.Time{}, map[string]report.State{}
	}
	var lasting, live []string
	for _, entry := range timeline {
		label := entry.Label()
		if d.began[label].IsZero() {
			d.began[label] = time.Now()
		}
		running, took := entry.State == report.Running, max(entry.End-entry.Start, 0)
		if running {
			took = report.InSeconds(time.Since(d.began[label]).Truncate(100 * time.Millisecond))
		}
		switch {
		case running && d.Width > 0:
			live = append(live, d.row(entry, took))
		case d.shown[label] != entry.State && (!running || took.Duration() >= patience):
			d.shown[label], lasting = entry.State, append(lasting, d.row(entry, took))
		}
	}
	if len(lasting) > 0 || strings.Join(live, "") != strings.Join(d.live, "") {
		d.draw(lasting, live)
	}
}

// Close takes the rows of what was still running off the terminal.
func (d *Display) Close() { d.draw(nil, nil) }

func (d *Display) row(entry report.Entry, took report.Seconds) string {
	state := string(entry.State)
	if entry.Attempts > 1 {
		state += fmt.Sprintf(", attempt %d", entry.Attempts)
	}
	colour := map[report.State]string{report.Done: green, report.Failed: red}[entry.State]
	return fmt.Sprintf("  %-*s %7s  %s", d.labelWidth, printable.Line(entry.Label()), took, d.paint(colour, state))
}

func (d *Display) draw(lasting, live []string) {
	var text strings.Builder
	if len(d.live) > 0 {
		fmt.Fprintf(&text, "\r\x1b[%dA\x1b[J", len(d.live))
	}
	for _, row := range lasting {
		text.WriteString(row + "\n")
	}
	for _, row := range live {
		// A row that wrapped could not be erased. These rows have no colour to cut in half.
		text.WriteString(row[:min(len(row), d.Width-1)] + "\n")
	}
	d.live = live
	fmt.Fprint(d.Out, text.String())
}

// Conclude prints the stack's events and the verdict.
func (d *Display) Conclude(result Result) {
	width := 0
	for _, event := range result.Events {
		width = max(width, len(event.Resource))
	}
	fmt.Fprintf(d.Out, "\n%s\n", d.paint(bold, "Stack events"))
	for _, event := range result.Events {
		d.paragraph("    ", fmt.Sprintf("  %-*s  %s", width, event.Resource, event.Status))
		if event.Reason != "" && event.Reason != "User Initiated" {
			d.paragraph("    ", "    "+event.Reason)
		}
	}
	var signals []string
	for _, signal := range result.Signals {
		if signal.Kind != "stack" && signal.Kind != "handle" || signal.Outcome != report.Delivered {
			signals = append(signals, signal.Text())
		}
	}
	d.section("Signals", signals)
	d.section("Stubbed", stubLines(result.Stubbed))
	d.section("Skipped", result.Skipped)

	colour := map[report.Verdict]string{report.Success: green, report.Failure: red}[result.Verdict]
	fmt.Fprintf(d.Out, "\n%s after %s\n", d.paint(bold+";"+colour, string(result.Verdict)), result.Elapsed)
	if result.Summary != "" {
		d.paragraph("  ", fmt.Sprintf("  %s [%s]", result.Summary, result.Rule))
	}
	if len(result.LogTail) > 0 {
		fmt.Fprintf(d.Out, "\n%s\n", d.paint(bold, "Last output"))
	}
	for _, line := range result.LogTail {
		fmt.Fprintln(d.Out, "  "+printable.Text(line))
	}
	d.section("Notes", result.Notes)
}

// ConcludeUpdate prints what cfn-hup made of an update.
func (d *Display) ConcludeUpdate(update *Update) {
	d.paragraph("    ", "  changed: "+cmp.Or(strings.Join(update.Changed, ", "), "no resource's metadata"))
	d.section("Log", update.Log)
	d.section("Stubbed", stubLines(update.Stubbed))
	var hooks []string
	for _, hook := range update.Hooks {
		hooks = append(hooks, hook.Lines()...)
	}
	d.section("Hooks", hooks)
	d.section("Notes", update.Notes)
}

func stubLines(stubs []Stub) (lines []string) {
	for _, stub := range stubs {
		lines = append(lines, stub.lines()...)
	}
	return lines
}

func (d *Display) section(title string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(d.Out, "\n%s\n", d.paint(bold+";"+yellow, title))
	}
	for _, line := range lines {
		d.paragraph("    ", "  "+line)
	}
}

// paragraph breaks a line at its spaces to fit the terminal.
func (d *Display) paragraph(indent, line string) {
	for line = printable.Line(line); d.Width > 0 && len(line) > d.Width; {
		at := strings.LastIndexByte(line[:d.Width+1], ' ')
		if at <= len(indent) {
			break
		}
		fmt.Fprintln(d.Out, line[:at])
		line = indent + line[at+1:]
	}
	fmt.Fprintln(d.Out, line)
}

func (d *Display) paint(code, text string) string {
	return printable.Paint(d.Colour, code, text)
}
