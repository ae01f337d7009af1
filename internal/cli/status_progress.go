package cli

import (
	"fmt"
	"io"
	"os"
	"time"
)

// progressLine counts the reports of a long read on one line, which it rewrites. A short read never shows it.
type progressLine struct {
	out   io.Writer
	now   func() time.Time
	due   time.Time
	shown bool
}

const wipeLine = "\r\x1b[K"

// newProgressLine writes only to a terminal.
func newProgressLine(out io.Writer) *progressLine {
	if !isTerminal(out) || os.Getenv("TERM") == "dumb" {
		out = io.Discard
	}
	return &progressLine{out: out, now: time.Now}
}

func (p *progressLine) begin() { p.due = p.now().Add(500 * time.Millisecond) }

func (p *progressLine) update(done, total int) {
	if p.now().Before(p.due) {
		return
	}
	p.due, p.shown = p.now().Add(100*time.Millisecond), true
	text := fmt.Sprint("reading reports: ", done)
	if total > 0 {
		text += fmt.Sprint(" of ", total)
	}
	_, _ = io.WriteString(p.out, wipeLine+text)
}

func (p *progressLine) end() {
	if p.shown {
		_, _ = io.WriteString(p.out, wipeLine)
	}
	p.shown = false
}
