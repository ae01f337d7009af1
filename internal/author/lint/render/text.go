// Package render writes findings for people and for programs.
package render

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/lint"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/base/wording"
)

// An excerpt shows this many characters of a long line, on each side of its caret.
const beforeCaret, afterCaret = 40, 60

// Text writes findings as compilers do, each with the line that it is about.
type Text struct {
	// Lines returns a file's lines, or nil if they cannot be shown.
	Lines func(file string) []string
	// Subjects may be nil.
	Subjects lint.Subjects
	Colour   bool
}

// Render gives all the findings, each ending in a newline.
func (t Text) Render(findings diag.Findings) string {
	secretLines := map[diag.Position]bool{}
	for _, f := range findings {
		if lint.IsAboutASecret(f) {
			at, _ := t.source(f)
			secretLines[diag.Position{File: at.File, Line: at.Line}] = true
		}
	}
	blocks := map[string][]bool{}
	var out strings.Builder
	for _, f := range findings {
		if at := f.Position.String(); at != "" {
			out.WriteString(t.paint(bold, at+":") + " ")
		}
		colour := map[diag.Severity]string{diag.Error: red, diag.Warning: yellow, diag.Note: cyan}[f.Severity]
		fmt.Fprintf(&out, "%s %s %s\n", t.paint(colour, string(f.Severity)+":"), printable.Line(f.Message), t.paint(faint, "["+f.Rule+"]"))
		if at, lines := t.source(f); at.Line >= 1 && at.Line <= len(lines) && !secretLines[diag.Position{File: at.File, Line: at.Line}] {
			if blocks[at.File] == nil {
				blocks[at.File] = redact.Blocks(lines)
			}
			if !blocks[at.File][at.Line-1] {
				out.WriteString(t.excerpt(lines[at.Line-1], at, colour))
			}
		}
		if f.Hint != "" {
			fmt.Fprintf(&out, "  %s %s\n", t.paint(bold, "hint:"), printable.Line(f.Hint))
		}
	}
	return out.String()
}

// source is the text that a finding's excerpt comes from, and its place there.
func (t Text) source(f diag.Finding) (diag.Position, []string) {
	if subject := t.Subjects[f]; subject.Apart {
		return diag.Position{File: f.Position.String() + subject.Name, Line: subject.Line, Column: subject.Column}, subject.Lines
	}
	return f.Position, t.Lines(f.File)
}

func (t Text) excerpt(line string, at diag.Position, colour string) string {
	runes := []rune(strings.TrimRightFunc(line, unicode.IsSpace))
	caret := min(at.Column-1, len(runes))
	if at.Column == 0 {
		caret = len(runes) - len([]rune(strings.TrimLeftFunc(string(runes), unicode.IsSpace)))
	}
	if len(runes) == 0 || !redact.MayShow(line) {
		return ""
	}
	before, after := shown(runes[max(caret-beforeCaret, 0):caret]), shown(runes[caret:min(caret+afterCaret, len(runes))])
	if caret > beforeCaret {
		before = "..." + before
	}
	if caret+afterCaret < len(runes) {
		after += "..."
	}
	number := strconv.Itoa(at.Line)
	return fmt.Sprintf("  %s %s%s\n  %s %s%s\n",
		t.paint(faint, number+" |"), before, after,
		t.paint(faint, strings.Repeat(" ", len(number))+" |"), strings.Repeat(" ", cells(before)), t.paint(colour, "^"))
}

func shown(runes []rune) string {
	return printable.Line(strings.ReplaceAll(string(runes), "\t", "    "))
}

// cells is the room that text takes on a terminal.
func cells(text string) int {
	total := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.Is(unicode.Mn, r):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			total += 2
		default:
			total++
		}
	}
	return total
}

const (
	bold   = "1"
	faint  = "2"
	red    = "1;31"
	yellow = "1;33"
	cyan   = "1;36"
)

func (t Text) paint(style, text string) string {
	return printable.Paint(t.Colour, style, text)
}

// Summary counts findings by severity, such as "1 error, 2 warnings".
func Summary(findings diag.Findings) string {
	counts := map[diag.Severity]int{}
	for _, f := range findings {
		counts[f.Severity]++
	}
	var parts []string
	for _, severity := range []diag.Severity{diag.Error, diag.Warning, diag.Note} {
		if n := counts[severity]; n > 0 {
			parts = append(parts, wording.Count(n, string(severity)))
		}
	}
	return strings.Join(parts, ", ")
}
