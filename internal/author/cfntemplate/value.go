package cfntemplate

import (
	"bytes"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/liftoff/liftoff/diag"
)

// Value is what an expression gives in one Case.
type Value struct {
	// Data has a plain word, a placeholder, for each thing that is known only at
	// deploy time. For user data it is what the instance gets, so it is not base64.
	Data []byte
	// Absent means that there is no value, as with AWS::NoValue.
	Absent bool
	// NotBase64 marks user data that EC2 would refuse. Data is then the text as it stands.
	NotBase64 bool
	// Gap, if not nil, is why there is no Data.
	Gap *Gap
	// At is the place of the expression.
	At   diag.Position
	Case Case
	// References are what went into Data, and Undefined the names that refer to nothing.
	References, Undefined []Reference

	template *Template
	pieces   pieces
	// starts has the offset in Data of each piece, and lines that of each line.
	starts, lines []int
}

// Reference is one use of a parameter, pseudo parameter, resource, attribute
// (A.B) or dynamic reference ({{resolve:…}}).
type Reference struct {
	Name string
	// InSub means that it is written ${Name}.
	InSub bool

	template *Template
	origin   piece
}

// At is where the reference is written.
func (r Reference) At() diag.Position { return r.template.locate(r.origin, 0) }

func (t *Template) locate(p piece, within int) diag.Position {
	switch {
	case p.verbatim:
		return t.source.At(p.node, p.offset+within)
	case p.offset >= 0:
		return t.source.At(p.node, p.offset)
	}
	return p.node.At
}

func (v *Value) fill(ps pieces) {
	v.pieces, v.lines = ps, []int{0}
	for _, p := range ps {
		v.starts, v.Data = append(v.starts, len(v.Data)), append(v.Data, p.text...)
	}
	for line := range bytes.Lines(v.Data) {
		v.lines = append(v.lines, v.lines[len(v.lines)-1]+len(line))
	}
}

// span gives the offsets of a line of Data, or of the nearest that there is.
func (v *Value) span(line int) (start, end int) {
	if len(v.lines) < 2 {
		return 0, 0
	}
	line = min(max(line, 1), len(v.lines)-1)
	return v.lines[line-1], v.lines[line]
}

func (v *Value) pieceAt(offset int) int { return sort.SearchInts(v.starts, offset+1) - 1 }

// Locate gives the template's place for one in Data. Column 0 is the first word of the line.
func (v *Value) Locate(line, column int) diag.Position {
	start, end := v.span(line)
	if start == end {
		return v.At
	}
	rest := v.Data[start:end]
	if column == 0 {
		rest = bytes.TrimLeft(rest, " \t")
	}
	for ; column > 1 && len(rest) > 0; column-- {
		_, size := utf8.DecodeRune(rest)
		rest = rest[size:]
	}
	offset := min(end-len(rest), end-1)
	i := v.pieceAt(offset)
	return v.template.locate(v.pieces[i], offset-v.starts[i])
}

// IsOpen reports whether any of Data is known only at deploy time.
func (v *Value) IsOpen() bool { return v.pieces.isOpen() }

// IsOpenOn reports the same of one line.
func (v *Value) IsOpenOn(line int) bool {
	start, end := v.span(line)
	return start < end && v.pieces[v.pieceAt(start):v.pieceAt(end-1)+1].isOpen()
}

// KnownBytes is the size of Data without its placeholders.
func (v *Value) KnownBytes() int {
	size := 0
	for _, p := range v.pieces {
		if !p.open {
			size += len(p.text)
		}
	}
	return size
}

// maxSuspects bounds the names for which Unsubstituted searches the whole text.
const maxSuspects = 100

// Unsubstituted finds the first ${Name} that no Fn::Sub has read, though it names something
// of the template's and nothing suggests that it is a variable of the script's.
func (v *Value) Unsubstituted() (Reference, bool) {
	searched := map[string]bool{}
	for _, p := range v.pieces {
		for start, end := range variables(p.text) {
			variable := p.text[start:end]
			name := variableName(variable)
			if !p.verbatim || searched[name] || len(searched) == maxSuspects || !v.template.Defines(name) {
				continue
			}
			searched[name] = true
			// A name in capitals may come from the environment, and one that stands elsewhere may be set there.
			if strings.Contains(name, "::") || name != strings.ToUpper(name) && bytes.Count(v.Data, []byte(name)) == bytes.Count(v.Data, []byte(variable)) {
				p.offset += start
				return Reference{Name: name, template: v.template, origin: p}, true
			}
		}
	}
	return Reference{}, false
}
