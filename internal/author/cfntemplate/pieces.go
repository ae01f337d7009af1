package cfntemplate

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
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

const wordPrefix = "liftoffref"

// wordFor is a placeholder that needs no quoting in shell, YAML, JSON or a URL.
// The same expression has the same word in every template.
func wordFor(expression string) string {
	sum := sha256.Sum256([]byte(expression))
	return fmt.Sprintf("%s%012dx", wordPrefix, binary.BigEndian.Uint64(sum[:])%1e12)
}

var word = lazyregexp.New(wordPrefix + `\d{12}x`)

// HasPlaceholder reports whether evaluated text holds one.
func HasPlaceholder(text string) bool { return word().MatchString(text) }

// StartsWithPlaceholder reports whether only white space comes before one.
func StartsWithPlaceholder(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), wordPrefix)
}

// ReplacePlaceholders puts the same text in the place of each.
func ReplacePlaceholders(text, with string) string { return word().ReplaceAllLiteralString(text, with) }
