package diff

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"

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
func (c *comparison) unified(before, after string, secret bool) []string {
	switch {
	case before == after:
		return nil
	case isBinary(before) || isBinary(after):
		return []string{fmt.Sprintf(`\ binary content: %d -> %d bytes`, len(before), len(after))}
	}
	w := hunkWriter{comparison: c, a: newText(before, secret), b: newText(after, secret)}
	for rest := edits(w.a.lines, w.b.lines); len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Start-rest[n-1].End <= 2*contextLines {
			n++
		}
		w.hunk(rest[:n])
		rest = rest[n:]
	}
	if w.omitted > 0 {
		return append(w.out, `\ `+wording.Count(w.omitted, "more line")+" not shown")
	}
	return w.out
}

// hunkWriter shows the lines of two texts for as long as the comparison has room.
type hunkWriter struct {
	*comparison
	a, b    text
	out     []string
	omitted int
	// shift leads from a line of context in a to the same line in b.
	shift int
}

func (w *hunkWriter) hunk(edits []lcs.Diff) {
	first, last := edits[0], edits[len(edits)-1]
	lead, trail := min(contextLines, first.Start), min(contextLines, len(w.a.lines)-last.End)
	if w.fits() {
		w.out = append(w.out, fmt.Sprintf("@@ -%s +%s @@", span(first.Start-lead, last.End+trail), span(first.ReplStart-lead, last.ReplEnd+trail)))
	}
	at := first.Start - lead
	for _, edit := range edits {
		w.shift = edit.ReplStart - edit.Start
		w.show(" ", w.a, at, edit.Start)
		w.show("-", w.a, edit.Start, edit.End)
		w.show("+", w.b, edit.ReplStart, edit.ReplEnd)
		at = edit.End
	}
	w.shift = last.ReplEnd - last.End
	w.show(" ", w.a, at, at+trail)
}

func (w *hunkWriter) show(sign string, t text, from, to int) {
	for i := from; i < to; i++ {
		if !w.fits() {
			continue
		}
		line, ended := strings.CutSuffix(t.lines[i], "\n")
		w.diffBytes += min(len(line), maxSearched)
		// A line of context may lie in a secret on the other side alone.
		if t.secret[i] || sign == " " && w.b.secret[w.shift+i] {
			line = hidden
		}
		w.out = append(w.out, sign+printable.Text(showLine(line)))
		if !ended && len(w.a.lines) > 0 && len(w.b.lines) > 0 && sign != " " {
			w.out = append(w.out, `\ no newline at the end`)
		}
	}
}

func (w *hunkWriter) fits() bool {
	if w.diffLines++; w.diffLines > maxDiffLines || w.diffBytes > maxText {
		w.omitted++
	}
	return w.omitted == 0
}

func span(from, to int) string {
	if from == to {
		return fmt.Sprintf("%d,0", from)
	}
	return fmt.Sprintf("%d,%d", from+1, to-from)
}
