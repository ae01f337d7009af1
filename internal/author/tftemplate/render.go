package tftemplate

import (
	"bytes"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/ref"
)

// maxWork bounds the size of a template times the number of its branches.
const maxWork = 4 << 20

// Rendering is one text that a template can yield. Each loop has gone round once.
type Rendering struct {
	// Data has a word of package ref for each value.
	Data []byte

	template *Template
	pieces   []piece
	// starts has the offset in Data of each piece, and lineStarts that of each line.
	starts, lineStarts []int
	// shown has the template's lines of which Data has more than white space.
	shown map[int]bool
}

// Renderings has the text with every condition true, with every condition false, and for
// each branch with only those true that lead to it. It is nil if there would be too much text.
func (t *Template) Renderings() []*Rendering {
	if len(t.branches)*len(t.text) > maxWork {
		return nil
	}
	all := []*Rendering{t.Fullest()}
	seen := map[string]bool{string(all[0].Data): true}
	for _, wanted := range append([]*branch{nil}, t.branches...) {
		holds := map[string]bool{}
		for b := wanted; b != nil; b = b.outer {
			holds[b.condition] = b.holds
		}
		if r := t.render(func(condition string) bool { return holds[condition] }); !seen[string(r.Data)] {
			seen[string(r.Data)], all = true, append(all, r)
		}
	}
	return all
}

// Fullest is the text with every condition true.
func (t *Template) Fullest() *Rendering { return t.render(func(string) bool { return true }) }

func (t *Template) render(holds func(condition string) bool) *Rendering {
	r := &Rendering{template: t, lineStarts: []int{0}, shown: map[int]bool{}}
	taken := map[*branch]bool{nil: true}
	for _, b := range t.branches {
		taken[b] = taken[b.outer] && holds(b.condition) == b.holds
	}
	for _, p := range t.pieces {
		if !taken[p.in] {
			continue
		}
		text := t.text[p.start:p.end]
		if p.isValue {
			text = ref.Named(text)
		}
		r.pieces, r.starts, r.Data = append(r.pieces, p), append(r.starts, len(r.Data)), append(r.Data, text...)
		number := t.lineAt(p.start)
		for line := range strings.Lines(text) {
			r.shown[number] = r.shown[number] || strings.TrimSpace(line) != ""
			number++
		}
	}
	for line := range bytes.Lines(r.Data) {
		r.lineStarts = append(r.lineStarts, r.lineStarts[len(r.lineStarts)-1]+len(line))
	}
	return r
}

func (t *Template) lineAt(offset int) int { return sort.SearchInts(t.lineStarts, offset+1) }

func (t *Template) position(offset int) diag.Position {
	line := t.lineAt(offset)
	return diag.Position{File: t.name, Line: line, Column: 1 + utf8.RuneCountInString(t.text[t.lineStarts[line-1]:offset])}
}

var placeholder = lazyregexp.New(ref.Prefix + `\d+x`)

// Restorer gives a function that writes each placeholder in a message as the template does.
func (t *Template) Restorer() func(string) string {
	written := map[string]string{}
	for _, p := range t.pieces {
		if tag := t.text[p.start:p.end]; p.isValue && !strings.ContainsAny(tag, "\"\n") {
			written[ref.Named(tag)] = tag
		}
	}
	return func(text string) string {
		return placeholder().ReplaceAllStringFunc(text, func(word string) string {
			if tag, short := written[word]; short {
				return tag
			}
			return "${...}"
		})
	}
}

// Shows reports whether some of a line of the template is in the rendering.
func (r *Rendering) Shows(line int) bool { return r.shown[line] }

// Locate gives the template's place for one in Data. Column 0 stays unknown.
func (r *Rendering) Locate(line, column int) diag.Position {
	if len(r.Data) == 0 {
		return diag.Position{File: r.template.name, Line: 1}
	}
	line = min(max(line, 1), len(r.lineStarts)-1)
	end := r.lineStarts[line]
	rest := r.Data[r.lineStarts[line-1]:end]
	if column == 0 {
		rest = bytes.TrimLeft(rest, " \t")
	}
	for skipped := 1; skipped < column && len(rest) > 0; skipped++ {
		_, size := utf8.DecodeRune(rest)
		rest = rest[size:]
	}
	offset := min(end-len(rest), end-1)
	i := sort.SearchInts(r.starts, offset+1) - 1
	source := r.pieces[i].start
	if !r.pieces[i].isValue {
		source += offset - r.starts[i]
	}
	at := r.template.position(source)
	if column == 0 {
		at.Column = 0
	}
	return at
}
