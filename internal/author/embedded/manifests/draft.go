package manifests

import (
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// draft is user data in the making, which knows where each of its lines comes from.
type draft struct {
	source  *yamlx.Source
	text    []byte
	origins []origin
}

// origin is a line of a scalar, by its number and its bytes in the scalar's text.
// A line that the tool adds has the number 0, and stands at the scalar that it is for.
type origin struct {
	scalar           *yamlx.Node
	line, start, end int
}

// frame adds whole lines that the tool puts around a scalar.
func (d *draft) frame(lines string, scalar *yamlx.Node) {
	d.text = append(d.text, lines...)
	for range strings.Lines(lines) {
		d.origins = append(d.origins, origin{scalar: scalar})
	}
}

// quote adds a scalar's own text.
func (d *draft) quote(scalar *yamlx.Node) {
	d.text = append(d.text, scalar.Text...)
	from := origin{scalar: scalar}
	for line := range strings.Lines(scalar.Text) {
		from.line, from.start, from.end = from.line+1, from.end, from.end+len(line)
		d.origins = append(d.origins, from)
	}
}

// quoteLines is quote for text that more lines will follow.
func (d *draft) quoteLines(scalar *yamlx.Node) {
	if d.quote(scalar); !strings.HasSuffix(scalar.Text, "\n") {
		d.text = append(d.text, '\n')
	}
}

// locate is a [yamlx.Locator], for a draft that is not empty.
func (d *draft) locate(line, column int) diag.Position {
	from := d.origins[min(max(line, 1), len(d.origins))-1]
	if from.line == 0 {
		return from.scalar.At
	}
	// Only what is not white space has one sure place in the file.
	rest := strings.TrimLeft(from.scalar.Text[min(from.start+max(column-1, 0), from.end):from.end], " \t\r\n")
	if rest == "" {
		return from.scalar.LineAt(from.line)
	}
	at := d.source.At(from.scalar, from.end-len(rest))
	if column == 0 {
		at.Column = 0
	}
	return at
}
