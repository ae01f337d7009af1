package terraform

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"

	"github.com/liftoff/liftoff/diag"
)

// scanner walks JSON that is known to be sound. Most of a plan is about other things,
// so it builds no tree, and takes out one resource at a time.
type scanner struct {
	text    []byte
	decoder *json.Decoder
	// at is the position of offset.
	at     diag.Position
	offset int
}

func newScanner(name string, text []byte) *scanner {
	return &scanner{text: text, decoder: json.NewDecoder(bytes.NewReader(text)), at: diag.Position{File: name, Line: 1, Column: 1}}
}

// advance gives the position of an offset that is not before the last one.
func (s *scanner) advance(to int) diag.Position {
	for ; s.offset < to; s.offset++ {
		if c := s.text[s.offset]; c == '\n' {
			s.at.Line, s.at.Column = s.at.Line+1, 1
		} else if utf8.RuneStart(c) {
			s.at.Column++
		}
	}
	return s.at
}

// next is the offset of the next value.
func (s *scanner) next() int {
	return len(s.text) - len(bytes.TrimLeft(s.text[s.decoder.InputOffset():], " \t\r\n,:"))
}

// take consumes the next value.
func (s *scanner) take() (value json.RawMessage) {
	_ = s.decoder.Decode(&value)
	return value
}

// items calls consume for each item of the next value, if that is a list.
func (s *scanner) items(consume func()) { s.within('[', consume) }

// members calls consume for each value in the next value, if that is an object.
func (s *scanner) members(consume func(key string)) {
	s.within('{', func() {
		token, _ := s.decoder.Token()
		key, _ := token.(string)
		consume(key)
	})
}

func (s *scanner) within(opening byte, consume func()) {
	if s.text[s.next()] != opening {
		s.take()
		return
	}
	_, _ = s.decoder.Token()
	for s.decoder.More() {
		consume()
	}
	_, _ = s.decoder.Token()
}
