package build

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// marks hands out the words that stand for pieces while user data is written, and
// turns the result back into pieces. A mark is the prefix, a number and markEnd. It
// needs no quoting anywhere, and is valid as a label's value.
type marks struct {
	// prefix is one that no input can hold. It never reaches the result.
	prefix string
	pieces []Piece
	// lengths has what is assumed of each ref's value.
	lengths map[string]int
}

const markEnd = "x"

func newMarks() *marks {
	return &marks{prefix: ref.Prefix + rand.Text(), lengths: map[string]int{}}
}

func (m *marks) add(piece Piece) string {
	m.pieces = append(m.pieces, piece)
	return m.prefix + strconv.Itoa(len(m.pieces)-1) + markEnd
}

// ref marks a value of up to length bytes.
func (m *marks) ref(name string, length int) string {
	m.lengths[name] = max(m.lengths[name], length)
	return m.add(Piece{Ref: name})
}

// base64 marks the base64 of text that holds marks.
func (m *marks) base64(text string) string { return m.add(Piece{Base64: m.split(text)}) }

// areIn is false for a nil receiver, which is a build that defers nothing.
func (m *marks) areIn(text []byte) bool { return m != nil && bytes.Contains(text, []byte(m.prefix)) }

// isEncoded reports whether the whole of a body is one mark from base64.
func (m *marks) isEncoded(body []byte) bool {
	pieces := m.split(string(body))
	return len(pieces) == 1 && pieces[0].Base64 != nil
}

func (m *marks) split(text string) []Piece {
	var pieces []Piece
	for i, literal := range strings.Split(text, m.prefix) {
		if i > 0 {
			var digits string
			digits, literal, _ = strings.Cut(literal, markEnd)
			number, _ := strconv.Atoi(digits) // Only add writes the prefix.
			pieces = append(pieces, m.pieces[number])
		}
		if literal != "" {
			pieces = append(pieces, Piece{Text: literal})
		}
	}
	return pieces
}

// encodeEach makes each mark of the text stand for the base64 of what it stood for.
func (m *marks) encodeEach(text []byte) []byte {
	if !m.areIn(text) {
		return text
	}
	var encoded []byte
	for _, piece := range m.split(string(text)) {
		if encoded = append(encoded, piece.Text...); piece.Text == "" {
			encoded = append(encoded, m.add(Piece{Base64: []Piece{piece}})...)
		}
	}
	return encoded
}

// encodeScalars copies a tree, making !!binary of each scalar that holds a mark.
func (m *marks) encodeScalars(root *yamlx.Node) *yamlx.Node {
	return root.Rebuild(func(node *yamlx.Node) *yamlx.Node {
		if !m.areIn([]byte(node.Text)) {
			return node
		}
		return &yamlx.Node{Tag: yamlx.Binary, Text: m.base64(node.Text), At: node.At}
	})
}

// settle replaces the random prefix with a digest of the parts, since an
// archive's boundary may depend on their every byte. So rewording it changes built bytes.
func (m *marks) settle(parts []mime.Part) {
	random, digest := []byte(m.prefix), sha256.New()
	for _, part := range parts {
		digest.Write(bytes.ReplaceAll(part.Body, random, nil))
	}
	m.prefix = fmt.Sprintf("liftoff-unfilled-ref%x", digest.Sum(nil)[:16])
	for i, part := range parts {
		parts[i].Body = bytes.ReplaceAll(part.Body, random, []byte(m.prefix))
	}
}

// filledSize is the size of text once each value has its assumed length.
func (m *marks) filledSize(text []byte) int { return m.sizeOf(m.split(string(text))) }

func (m *marks) sizeOf(pieces []Piece) (size int) {
	for _, piece := range pieces {
		size += len(piece.Text) + piece.length + m.lengths[piece.Ref] + base64.StdEncoding.EncodedLen(m.sizeOf(piece.Base64))
	}
	return size
}
