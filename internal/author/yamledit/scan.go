package yamledit

import "strings"

// entry is where a key and its value stand in the text. The parser gives only
// the start of each, so the rest is found by passing over the tokens.
type entry struct {
	// colon is just past the key's colon, body is the value's first token after
	// any anchor or tag, and end is just past its last.
	colon, body, end int
	// beforeLast is just past the last token but one.
	beforeLast int
	// comments are those between colon and end.
	comments []string
}

// scanner reads YAML that is known to parse, and JSON as the flow style that it is.
type scanner struct {
	text string
	at   int
	// depth counts the open brackets.
	depth int
	// parent is the column of the latest key or dash, beyond which a scalar's lines lie.
	parent int
}

// scanEntry reads the entry whose key starts at an offset, in a flow mapping or a block one.
func scanEntry(text string, key int, flow bool) entry {
	s := scanner{text: text, at: key, parent: column(text, key)}
	if flow {
		s.depth = 1
	}
	indent, outside := s.parent, s.depth
	for s.at < len(text) && !s.atIndicator(':') {
		s.token()
		s.skipSpace()
	}
	s.at = min(s.at+1, len(text))
	e := entry{colon: s.at, body: -1, end: s.at}

	var comments []string
	for previous := s.at; ; {
		newLine := s.skipSpace()
		if s.at == len(text) {
			break
		}
		start, first := s.at, text[s.at]
		if first == '#' {
			s.at = lineEnd(text, start)
			comments = append(comments, text[start:s.at])
			continue
		}
		if flow && s.depth == outside && strings.IndexByte(",}", first) >= 0 {
			break
		}
		if s.depth == 0 && newLine && s.isOutside(indent) {
			break
		}
		s.trackParent(previous)
		if e.body < 0 && first != '&' && first != '!' {
			e.body = start
		}
		if first == '|' || first == '>' {
			if _, comment, found := strings.Cut(text[start:lineEnd(text, start)], "#"); found {
				comments = append(comments, "#"+comment)
			}
		}
		s.token()
		previous, e.beforeLast, e.end, e.comments = start, e.end, s.at, comments
	}
	if e.body < 0 {
		e.body = e.end
	}
	return e
}

// isOutside reports whether a line's first token is no part of the value of a key at
// that indentation. A list's dashes may stand right below the key.
func (s *scanner) isOutside(indent int) bool {
	at := column(s.text, s.at)
	return at < indent || at == indent && !s.atIndicator('-')
}

// trackParent is given the start of the previous token, which a colon makes a key.
func (s *scanner) trackParent(previous int) {
	switch {
	case s.depth > 0:
	case s.atIndicator(':'):
		s.parent = column(s.text, previous)
	case s.atIndicator('-'):
		s.parent = column(s.text, s.at)
	}
}

// skipSpace reports whether it has come to a new line.
func (s *scanner) skipSpace() bool {
	start := s.at
	for s.at < len(s.text) && isSpace(s.text[s.at]) {
		s.at++
	}
	return strings.Contains(s.text[start:s.at], "\n")
}

// atIndicator tells the colon of a key, or the dash of an item, from the same character in text.
func (s *scanner) atIndicator(c byte) bool {
	return s.text[s.at] == c && (c == ':' && s.depth > 0 || s.at+1 == len(s.text) || isSpace(s.text[s.at+1]))
}

// token moves past one token, and always by at least one byte.
func (s *scanner) token() {
	switch c := s.text[s.at]; {
	case c == '{' || c == '[':
		s.depth++
		s.at++
	case c == '}' || c == ']':
		s.depth--
		s.at++
	case c == ',' || s.atIndicator(':') || s.atIndicator('-'):
		s.at++
	case c == '"' || c == '\'':
		s.quoted(c)
	case c == '|' || c == '>':
		s.block()
	case c == '!' || c == '&' || c == '*':
		for s.at++; s.at < len(s.text) && !isSpace(s.text[s.at]) && !s.endsFlowText(s.at); {
			s.at++
		}
	default:
		s.plain()
	}
}

func (s *scanner) endsFlowText(at int) bool {
	return s.depth > 0 && strings.IndexByte(",[]{}", s.text[at]) >= 0
}

// quoted takes a doubled single quote for two scalars side by side, which end where the one does.
func (s *scanner) quoted(quote byte) {
	for s.at++; s.at < len(s.text) && s.text[s.at] != quote; s.at++ {
		if quote == '"' && s.text[s.at] == '\\' {
			s.at++
		}
	}
	s.at = min(s.at+1, len(s.text))
}

func (s *scanner) plain() {
	s.at++
	for i := s.at; i < len(s.text); i++ {
		c := s.text[i]
		switch {
		case isSpace(c):
			continue
		case c == '#' && i > s.at, c == ':' && (i+1 == len(s.text) || isSpace(s.text[i+1])), s.endsFlowText(i):
			return
		case s.depth == 0 && strings.Contains(s.text[s.at:i], "\n") && column(s.text, i) <= s.parent:
			return
		}
		s.at = i + 1
	}
}

// block moves to the end of a | or > scalar's last line.
func (s *scanner) block() {
	end := lineEnd(s.text, s.at)
	header, _, _ := strings.Cut(s.text[s.at:end], "#")
	indent := 0
	if digit := strings.IndexAny(header, "123456789"); digit >= 0 {
		indent = s.parent + int(header[digit]-'0')
	}
	s.at = end
	for start := nextLine(s.text, end); start < len(s.text); start = nextLine(s.text, end) {
		end = lineEnd(s.text, start)
		spaces := indentation(s.text[start:end])
		blank := start+spaces == end
		if !blank && indent == 0 {
			indent = max(spaces, s.parent+1)
		}
		if !blank && spaces < indent {
			return
		}
		if !blank || strings.Contains(header, "+") || indent > 0 && spaces > indent {
			s.at = end
		}
	}
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func lineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }

func column(text string, at int) int { return at - lineStart(text, at) }

// lineEnd comes before the line's LF or CRLF.
func lineEnd(text string, at int) int {
	line, _, _ := strings.Cut(text[at:], "\n")
	return at + len(strings.TrimSuffix(line, "\r"))
}

func nextLine(text string, at int) int {
	if length := strings.IndexByte(text[at:], '\n'); length >= 0 {
		return at + length + 1
	}
	return len(text)
}
