package yamlx

import (
	"sort"
	"strconv"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/liftoff/liftoff/diag"
)

// Source finds where each character of a scalar was written, whatever its
// quotes, escapes and folding, in YAML or JSON that was parsed with InFile.
// It is safe for concurrent use.
type Source struct {
	text    []byte
	filling sync.Mutex
	// These are filled on first use, as most files need no place found.
	runes      []rune
	lineStarts []int
	runs       map[diag.Position][]run
}

// run is a stretch of a scalar's text that stands in the file as it is.
type run struct{ inText, inFile int }

// NewSource takes the text that was parsed.
func NewSource(text []byte) *Source { return &Source{text: text} }

// At is the place of the byte at offset in a scalar's Text.
func (s *Source) At(scalar *Node, offset int) diag.Position {
	s.filling.Lock()
	defer s.filling.Unlock()
	if s.runs == nil {
		s.runes, s.lineStarts, s.runs = []rune(string(s.text)), []int{0}, map[diag.Position][]run{}
		for i, r := range s.runes {
			if r == '\n' {
				s.lineStarts = append(s.lineStarts, i+1)
			}
		}
	}
	runs, aligned := s.runs[scalar.At]
	if !aligned {
		runs = s.align(scalar)
		s.runs[scalar.At] = runs
	}
	i := sort.Search(len(runs), func(i int) bool { return runs[i].inText > offset }) - 1
	if i < 0 || offset > len(scalar.Text) {
		return scalar.At
	}
	index := runs[i].inFile + utf8.RuneCountInString(scalar.Text[runs[i].inText:offset])
	line := sort.SearchInts(s.lineStarts, index+1)
	return diag.Position{File: scalar.At.File, Line: line, Column: index - s.lineStarts[line-1] + 1}
}

// align pairs the characters of the text with those of the file. Every style
// keeps all but white space, in order. It is nil if the two do not match.
func (s *Source) align(scalar *Node) []run {
	if scalar.At.Line < 1 || scalar.At.Line > len(s.lineStarts) {
		return nil
	}
	next, quote := s.content(s.lineStarts[scalar.At.Line-1] + max(scalar.At.Column-1, 0))
	var runs []run
	expected := -1
	for offset, want := range scalar.Text {
		got, width := s.character(next, quote)
		for got != want && !unicode.IsSpace(want) && unicode.IsSpace(got) {
			next += width
			got, width = s.character(next, quote)
		}
		if got != want && !unicode.IsSpace(want) {
			return nil
		}
		if next != expected {
			runs = append(runs, run{offset, next})
		}
		if expected = next + 1; unicode.IsSpace(got) || got == want {
			next += width
		}
	}
	return runs
}

// content steps over a scalar's tag, anchor, block header and opening quote.
func (s *Source) content(i int) (start int, quote rune) {
	skipUntil := func(stop func(rune) bool) {
		for i < len(s.runes) && !stop(s.runes[i]) {
			i++
		}
	}
	endsLine := func(r rune) bool { return r == '\n' }
	for i < len(s.runes) {
		switch r := s.runes[i]; {
		case r == '!' || r == '&':
			skipUntil(unicode.IsSpace)
		case r == '#':
			skipUntil(endsLine)
		case r == '|' || r == '>':
			skipUntil(endsLine)
			return i + 1, 0
		case r == '"' || r == '\'':
			return i + 1, r
		case unicode.IsSpace(r):
			i++
		default:
			return i, 0
		}
	}
	return i, 0
}

// character reads one character or escape. It is negative past the end.
func (s *Source) character(i int, quote rune) (r rune, width int) {
	switch {
	case i >= len(s.runes):
		return -1, 0
	case quote == '\'' && s.runes[i] == quote:
		return quote, 2
	case quote != '"' || s.runes[i] != '\\' || i+1 == len(s.runes):
		return s.runes[i], 1
	}
	r, width = s.escape(i)
	if utf16.IsSurrogate(r) && i+width+1 < len(s.runes) {
		low, more := s.escape(i + width)
		return utf16.DecodeRune(r, low), width + more
	}
	return r, width
}

var (
	escapeDigits = map[rune]int{'x': 2, 'u': 4, 'U': 8}
	escapes      = map[rune]rune{'0': 0, 'a': '\a', 'b': '\b', 't': '\t', 'n': '\n', 'v': '\v', 'f': '\f', 'r': '\r', 'e': 0x1b, 'N': 0x85, '_': 0xa0, 'L': 0x2028, 'P': 0x2029}
)

func (s *Source) escape(i int) (r rune, width int) {
	letter := s.runes[i+1]
	if digits := escapeDigits[letter]; digits > 0 && i+2+digits <= len(s.runes) {
		code, _ := strconv.ParseInt(string(s.runes[i+2:i+2+digits]), 16, 32)
		return rune(code), 2 + digits
	}
	if r, named := escapes[letter]; named {
		return r, 2
	}
	return letter, 2
}
