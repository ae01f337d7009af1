package cfntemplate

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// piece is a stretch of evaluated text with one origin.
type piece struct {
	text string
	// The text starts at offset in the scalar node. Unless verbatim, all of it stems from that one place.
	node     *yamlx.Node
	offset   int
	verbatim bool
	// open means that the text is, or encodes, a placeholder.
	open bool
	// encodes is what the text is the base64 of.
	encodes pieces
}

type pieces []piece

func (ps pieces) String() string {
	var text strings.Builder
	for _, p := range ps {
		text.WriteString(p.text)
	}
	return text.String()
}

func (ps pieces) isOpen() bool { return slices.ContainsFunc(ps, func(p piece) bool { return p.open }) }

// cut splits off the first n bytes. It uses up the receiver.
func (ps pieces) cut(n int) (head, rest pieces) {
	for len(ps) > 0 && len(ps[0].text) <= n {
		head, n, ps = append(head, ps[0]), n-len(ps[0].text), ps[1:]
	}
	if n > 0 && len(ps) > 0 {
		ps[0].encodes = nil
		first := ps[0]
		first.text, ps[0].text = first.text[:n], first.text[n:]
		if head = append(head, first); first.verbatim {
			ps[0].offset += n
		}
	}
	return head, ps
}
