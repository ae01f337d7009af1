package mime

import (
	"bytes"
	stdmime "mime"
	"strings"
)

// This file splits MIME text by the forgiving rules of Python's email package,
// which cloud-init uses. Go's own readers refuse much that it accepts.

// entity is a header block and the body after it.
type entity struct {
	text    []byte
	line    int // of text
	headers []header
	bodyAt  int
}

type header struct {
	name, value string
	at          int
}

// cutLine splits after the first LF, CRLF or lone CR.
func cutLine(text []byte) (line, rest []byte) {
	end := bytes.IndexAny(text, "\r\n")
	switch {
	case end < 0:
		return text, nil
	case bytes.HasPrefix(text[end:], []byte("\r\n")):
		end++
	}
	return text[:end+1], text[end+1:]
}

func trimLineEnd(text []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(text, []byte("\n")), []byte("\r"))
}

func parseEntity(text []byte, firstLine int) entity {
	e := entity{text: text, line: firstLine}
	for e.bodyAt < len(text) {
		line, rest := cutLine(text[e.bodyAt:])
		name, _, hasColon := bytes.Cut(line, []byte(":"))
		named := hasColon && !bytes.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' })
		if !named && !isContinuation(line) && !bytes.HasPrefix(line, []byte("From ")) {
			if len(trimLineEnd(line)) == 0 {
				e.bodyAt += len(line)
			}
			break
		}
		for isContinuation(rest) {
			_, rest = cutLine(rest)
		}
		end := len(text) - len(rest)
		if named {
			value := bytes.TrimSpace(text[e.bodyAt+len(name)+1 : end])
			e.headers = append(e.headers, header{string(name), string(value), e.bodyAt})
		}
		e.bodyAt = end
	}
	return e
}

func isContinuation(text []byte) bool { return len(text) > 0 && (text[0] == ' ' || text[0] == '\t') }

func (e entity) body() []byte { return e.text[e.bodyAt:] }

func (e entity) lineAt(offset int) int { return e.line + countLines(e.text[:offset]) }

// header returns the first header of that name, in any letter case.
func (e entity) header(name string) header {
	for _, h := range e.headers {
		if strings.EqualFold(h.name, name) {
			return h
		}
	}
	return header{}
}

// mediaType is "" without a Content-Type, and text/plain for a malformed one.
func (e entity) mediaType() string {
	h := e.header("Content-Type")
	mediaType, _, _ := strings.Cut(h.value, ";")
	if h.name != "" && strings.Count(mediaType, "/") != 1 {
		return typePlain
	}
	return strings.ToLower(strings.TrimSpace(mediaType))
}

func (e entity) isMultipart() bool { return strings.HasPrefix(e.mediaType(), "multipart/") }

// parameter reads name=value from a header, where the value needs no quotes.
func (h header) parameter(name string) string {
	for _, field := range splitOutsideQuotes(h.value) {
		key, value, _ := strings.Cut(field, "=")
		key, value = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
		switch {
		case strings.HasPrefix(key, name+"*"):
			if _, extended, err := stdmime.ParseMediaType(h.value); err == nil {
				return extended[name]
			}
			return ""
		case key == name && len(value) > 1 && value[0] == '"' && value[len(value)-1] == '"':
			return strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(value[1 : len(value)-1])
		case key == name:
			return value
		}
	}
	return ""
}

func splitOutsideQuotes(value string) []string {
	var fields []string
	start, quoted := 0, false
	for i := range len(value) {
		switch {
		case value[i] == '"' && (i == 0 || value[i-1] != '\\'):
			quoted = !quoted
		case value[i] == ';' && !quoted:
			fields, start = append(fields, value[start:i]), i+1
		}
	}
	return append(fields, value[start:])
}

// span is a run of text and the line on which it starts.
type span struct {
	text []byte
	line int
}

// sections is a multipart body, split at its boundary.
type sections struct {
	preamble, epilogue span
	parts              []span
	closed             bool
}

// split stops once it has more parts than anyone may have.
func (e entity) split(boundary string) sections {
	var s sections
	body, delimiter := e.body(), []byte("--"+boundary)
	start, startLine, opened := 0, e.lineAt(e.bodyAt), false
	finish := func(end int) {
		if section := (span{trimLineEnd(body[start:end]), startLine}); opened {
			s.parts = append(s.parts, section)
		} else {
			s.preamble = section
		}
	}
	for at := 0; at < len(body) && len(s.parts) <= MaxParts; {
		line, _ := cutLine(body[at:])
		suffix, delimits := bytes.CutPrefix(bytes.TrimRight(line, " \t\r\n"), delimiter)
		if closes := string(suffix) == "--"; delimits && (closes || len(suffix) == 0) {
			// A delimiter straight after another is skipped, even a closing one.
			if !opened || at > start {
				finish(at)
				s.closed = closes
			}
			startLine += countLines(body[start : at+len(line)])
			start, opened = at+len(line), true
			if s.closed {
				s.epilogue = span{body[start:], startLine}
				return s
			}
		}
		at += len(line)
	}
	finish(len(body))
	return s
}
