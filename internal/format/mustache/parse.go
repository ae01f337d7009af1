// Package mustache fills in the Mustache templates of Init metadata, with the spellings of
// AWS's engine, pystache.
//
// Go's Mustache libraries call methods by reflection. That makes the linker keep every method
// of every package, which adds 5 MB to the binary and takes its download past 6 MB. The tests
// hold this package to one of those libraries.
package mustache

import (
	"fmt"
	"strings"
)

const maxDepth = 64

// element is plain text, or a tag with the name in it.
type element struct {
	// sigil is 0 for text, '{' for a value as it is, 'e' for one to escape, and '#' or '^' for a section.
	sigil byte
	text  string
	body  []element
}

type parser struct {
	text        string
	at          int
	open, close string
}

func parse(template string) ([]element, error) {
	return (&parser{text: template, open: "{{", close: "}}"}).section("", 0)
}

// Check says why a template cannot be read, whatever its context.
func Check(template string) error {
	_, err := parse(template)
	return err
}

// errorAt never quotes the template, which may hold a secret.
func (p *parser) errorAt(offset int, problem string) error {
	return fmt.Errorf("line %d is not Mustache: %s", 1+strings.Count(p.text[:offset], "\n"), problem)
}

// section reads up to the tag that ends the named section or, at depth 0, to the end.
func (p *parser) section(name string, depth int) (elements []element, err error) {
	for opened := p.at; ; {
		before, _, found := strings.Cut(p.text[p.at:], p.open)
		switch {
		case !found && depth > 0:
			return nil, p.errorAt(max(opened-1, 0), "a section is never ended")
		case !found:
			return append(elements, element{text: before}), nil
		}
		start := p.at + len(before)
		tag, err := p.tag(start)
		if err != nil {
			return nil, err
		}
		if tag.sigil != '{' && tag.sigil != 'e' {
			before = p.dropLineOfItsOwn(before, start)
		}
		elements = append(elements, element{text: before})
		switch tag.sigil {
		case '!', '>': // There are no partials, so each is empty.
			continue
		case '=':
			pair := strings.Fields(strings.TrimSuffix(tag.text, "="))
			if len(pair) != 2 {
				return nil, p.errorAt(start, "a change of delimiters needs two of them")
			}
			p.open, p.close = pair[0], pair[1]
			continue
		case '/':
			if depth == 0 || tag.text != name {
				return nil, p.errorAt(start, "it ends a section that is not open")
			}
			return elements, nil
		case '#', '^':
			if depth == maxDepth {
				return nil, p.errorAt(start, fmt.Sprintf("sections nest more than %d deep", maxDepth))
			}
			if tag.body, err = p.section(tag.text, depth+1); err != nil {
				return nil, err
			}
		}
		elements = append(elements, tag)
	}
}

// tag reads the tag at start, and moves past it.
func (p *parser) tag(start int) (element, error) {
	rest, end := p.text[start+len(p.open):], p.close
	if strings.HasPrefix(rest, "{") {
		end = "}" + end
	}
	inside, _, closed := strings.Cut(rest, end)
	if !closed {
		return element{}, p.errorAt(start, "a tag is never closed")
	}
	p.at = start + len(p.open) + len(inside) + len(end)
	inside = strings.TrimSpace(inside)
	switch {
	case strings.IndexAny(inside, "{&") == 0:
		return element{sigil: '{', text: strings.TrimSpace(inside[1:])}, nil
	case strings.IndexAny(inside, "#^/!>=") == 0:
		return element{sigil: inside[0], text: strings.TrimSpace(inside[1:])}, nil
	}
	return element{sigil: 'e', text: inside}, nil
}

// dropLineOfItsOwn skips the rest of a line that has nothing but the tag at start, and gives before without its indent.
func (p *parser) dropLineOfItsOwn(before string, start int) string {
	trimmed := strings.TrimRight(before, " \t")
	if lineStart := start - (len(before) - len(trimmed)); lineStart > 0 && p.text[lineStart-1] != '\n' {
		return before
	}
	rest := p.text[p.at:] // To pystache, even a space after the tag keeps the line.
	for _, end := range []string{"\n", "\r\n"} {
		if after, ends := strings.CutPrefix(rest, end); ends || rest == "" {
			p.at = len(p.text) - len(after)
			return trimmed
		}
	}
	return before
}
