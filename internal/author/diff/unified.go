package diff

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/base/wording"
)

const contextLines = 3

// text is one side of a line diff. Lines are compared as they are and hidden only
// afterwards, so that a changed secret still shows as a change.
type text struct {
	lines  []string
	secret []bool
}

func newText(s string, secret bool) text {
	lines := slices.Collect(strings.Lines(s))
	if secret {
		return text{lines, slices.Repeat([]bool{true}, len(lines))}
	}
	return text{lines, redact.Blocks(lines)}
}

func isBinary(s string) bool { return !utf8.ValidString(s) || strings.ContainsRune(s, 0) }

// unified gives the hunks of a unified diff, and at least one line if the texts differ.
func (c *comparison) unified(before, after string, secret bool) (out []string) {
	switch {
	case before == after:
		return nil
	case isBinary(before) || isBinary(after):
		return []string{fmt.Sprintf(`\ binary content: %d -> %d bytes`, len(before), len(after))}
	}
	a, b := newText(before, secret), newText(after, secret)
	// shift leads from a line of context in a to the same line in b.
	omitted, shift := 0, 0
	fits := func() bool {
		if c.diffLines++; c.diffLines > maxDiffLines || c.diffBytes > maxText {
			omitted++
		}
		return omitted == 0
	}
	show := func(sign string, t text, from, to int) {
		for i := from; i < to; i++ {
			if !fits() {
				continue
			}
			line, ended := strings.CutSuffix(t.lines[i], "\n")
			c.diffBytes += min(len(line), maxSearched)
			// A line of context may lie in a secret on the other side alone.
			if t.secret[i] || sign == " " && b.secret[shift+i] {
				line = hidden
			}
			out = append(out, sign+printable.Text(showLine(line)))
			if !ended && before != "" && after != "" && sign != " " {
				out = append(out, `\ no newline at the end`)
			}
		}
	}
	for rest := edits(a.lines, b.lines); len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Start-rest[n-1].End <= 2*contextLines {
			n++
		}
		first, last := rest[0], rest[n-1]
		lead, trail := min(contextLines, first.Start), min(contextLines, len(a.lines)-last.End)
		if fits() {
			out = append(out, fmt.Sprintf("@@ -%s +%s @@", span(first.Start-lead, last.End+trail), span(first.ReplStart-lead, last.ReplEnd+trail)))
		}
		at := first.Start - lead
		for _, edit := range rest[:n] {
			shift = edit.ReplStart - edit.Start
			show(" ", a, at, edit.Start)
			show("-", a, edit.Start, edit.End)
			show("+", b, edit.ReplStart, edit.ReplEnd)
			at = edit.End
		}
		shift = last.ReplEnd - last.End
		show(" ", a, at, at+trail)
		rest = rest[n:]
	}
	if omitted > 0 {
		out = append(out, `\ `+wording.Count(omitted, "more line")+" not shown")
	}
	return out
}

func span(from, to int) string {
	if from == to {
		return fmt.Sprintf("%d,0", from)
	}
	return fmt.Sprintf("%d,%d", from+1, to-from)
}
