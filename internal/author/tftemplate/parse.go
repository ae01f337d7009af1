// Package tftemplate reads the files that Terraform's templatefile renders, and gives
// the texts that one can yield, with a placeholder for each value. It evaluates nothing.
package tftemplate

import (
	"fmt"
	"path"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// Limits on one template.
const (
	MaxBytes = 512 << 10
	MaxDepth = 64
)

// Is reports whether a file is a template, which only its name can tell.
// Other tools use .tpl too, so one that cloud-init renders is not.
func Is(name string, data []byte) bool {
	return strings.EqualFold(path.Ext(name), ".tftpl") || hasSharedEnding(name) && !jinjaHeader().Match(textfile.Decode(data))
}

func hasSharedEnding(name string) bool { return strings.EqualFold(path.Ext(name), ".tpl") }

// FirstTag is the line of the first thing that rendering would change, or 0 if there is none.
func FirstTag(data []byte) int {
	text := textfile.Decode(data)
	if at := tagStart().FindIndex(text); at != nil {
		return textfile.LineAt(text, at[0])
	}
	return 0
}

var (
	jinjaHeader = lazyregexp.New(`(?i)\A\s*##\s*template:\s*jinja`)
	tagStart    = lazyregexp.New(`\$?\$\{|%?%\{`)
	keyword     = lazyregexp.New(`\A(?:if|for)\b|\A(?:else|endif|endfor)\z`)
	// shellOnly matches the shell's expansions that are no expression of Terraform's.
	shellOnly = lazyregexp.New(`\A[$]\{(?:#\w|[@*}]|!?\w+(?::[^:]|#|%%|%[./*]|//|\^|,|\[@\]))`)
)

// Template is a parsed template.
type Template struct {
	name, text string
	lineStarts []int
	pieces     []piece
	// branches has, for each if and each else, the conditions under which it is rendered.
	branches []*branch
}

// piece is literal text, or a value, which then spans its whole tag.
type piece struct {
	start, end int
	isValue    bool
	// in is the innermost branch around it, or nil.
	in *branch
}

type branch struct {
	condition string
	holds     bool
	outer     *branch
}

// block is a directive that is not closed yet.
type block struct {
	keyword string
	start   int
	outer   *branch
}

type parser struct {
	*Template

	open []block
	in   *branch
	// literal is where the text starts that is in no piece yet.
	literal int
}

// Parse gives a template or, where Terraform would refuse it, the first reason.
func Parse(name string, data []byte) (*Template, diag.Findings) {
	if len(data) > MaxBytes {
		return nil, diag.Findings{rule.InputLimit.At(diag.Position{File: name, Line: 1}, "keep large content out of user data", "the template is larger than %d KiB", MaxBytes>>10)}
	}
	p := parser{Template: &Template{name: name, text: string(textfile.Clean(data)), lineStarts: []int{0}}}
	for i := range len(p.text) {
		if p.text[i] == '\n' {
			p.lineStarts = append(p.lineStarts, i+1)
		}
	}
	for from := 0; ; {
		at := tagStart().FindStringIndex(p.text[from:])
		if at == nil {
			break
		}
		start := from + at[0]
		if at[1]-at[0] == len("$${") {
			p.keep(start)
			p.literal, from = start+1, from+at[1]
			continue
		}
		if refusal := p.tag(start); refusal != nil {
			return nil, refusal
		}
		from = p.literal
	}
	p.keep(len(p.text))
	if len(p.open) > 0 {
		last := p.open[len(p.open)-1]
		return nil, p.refuse(last.start, "close it with %{ "+closers[last.keyword]+" }", "this "+last.keyword+" is never closed")
	}
	return p.Template, nil
}

func (p *parser) keep(end int) {
	if p.literal < end {
		p.pieces = append(p.pieces, piece{start: p.literal, end: end, in: p.in})
	}
}

func (p *parser) refuse(offset int, hint, why string) diag.Findings {
	f := rule.InvalidTerraformTemplate.At(p.position(offset), hint, "Terraform cannot render the file: %s", why)
	if hasSharedEnding(p.name) {
		f.Severity, f.Hint = diag.Warning, hint+"; if the file is not for Terraform, give it another ending than .tpl"
	}
	return diag.Findings{f}
}

func (p *parser) tag(start int) diag.Findings {
	sigil := p.text[start : start+1]
	escape := fmt.Sprintf("write %s%[1]s{ for a %[1]s{ that the instance should get", sigil)
	if shellOnly().MatchString(p.text[start:]) {
		return p.refuse(start, escape, "it takes this expansion of the shell's for an expression of its own")
	}
	end := tagEnd(p.text, start)
	if end < 0 {
		return p.refuse(start, "close it, or "+escape, "this "+sigil+"{ has no end")
	}
	inside, stripsBefore := strings.CutPrefix(p.text[start+2:end-1], "~")
	inside, stripsAfter := strings.CutSuffix(inside, "~")
	p.keep(p.strippedBefore(start, stripsBefore))
	p.literal = end
	// A value that has a line to itself, and strips the line end, brings its own.
	bringsLines := sigil == "$" && (start == 0 || p.text[start-1] == '\n')
	if stripsAfter && !bringsLines {
		p.literal = len(p.text) - len(strings.TrimPrefix(strings.TrimLeft(p.text[end:], " \t"), "\n"))
	}
	if sigil == "$" {
		p.pieces = append(p.pieces, piece{start, end, true, p.in})
		return nil
	}
	inside = strings.TrimSpace(inside)
	word := keyword().FindString(inside)
	if word == "" {
		return p.refuse(start, escape, "this %{ starts no if, else, endif, for or endfor")
	}
	return p.directive(start, word, strings.TrimSpace(inside[len(word):]))
}

// strippedBefore is where the text before a tag ends. A ~ reaches over one line end at most.
func (p *parser) strippedBefore(start int, strips bool) int {
	before := p.text[p.literal:start]
	if strips {
		before = strings.TrimRight(strings.TrimSuffix(before, "\n"), " \t")
	}
	return p.literal + len(before)
}

var closers = map[string]string{"if": "endif", "else": "endif", "for": "endfor"}

func (p *parser) directive(start int, word, condition string) diag.Findings {
	if word == "if" || word == "for" {
		if len(p.open) == MaxDepth {
			return diag.Findings{rule.InputLimit.At(p.position(start), "split the template", "directives are nested more than %d deep", MaxDepth)}
		}
		if p.open = append(p.open, block{word, start, p.in}); word == "if" {
			p.enter(&branch{condition, true, p.in})
		}
		return nil
	}
	last := len(p.open) - 1
	switch {
	case last >= 0 && word == "else" && p.open[last].keyword == "if":
		p.open[last].keyword = word
		p.enter(&branch{p.in.condition, false, p.in.outer})
	case last >= 0 && word == closers[p.open[last].keyword]:
		p.in, p.open = p.open[last].outer, p.open[:last]
	default:
		return p.refuse(start, "pair each if with an endif, and each for with an endfor", "this "+word+" matches no open directive")
	}
	return nil
}

func (p *parser) enter(b *branch) { p.in, p.branches = b, append(p.branches, b) }

// tagEnd is the offset after the brace that closes the tag at start, or -1.
// An expression may hold braces, comments and strings, and a string more tags.
func tagEnd(text string, start int) int {
	open := []byte{'{'}
	for i := start + 2; i < len(text); i++ {
		c, rest, inString := text[i], text[i:], open[len(open)-1] == '"'
		switch {
		case inString && c == '\\':
			i++
		case inString && (strings.HasPrefix(rest, "$${") || strings.HasPrefix(rest, "%%{")):
			i += 2
		case inString && (strings.HasPrefix(rest, "${") || strings.HasPrefix(rest, "%{")):
			open, i = append(open, '{'), i+1
		case inString && c == '"', !inString && c == '}':
			if open = open[:len(open)-1]; len(open) == 0 {
				return i + 1
			}
		case inString:
		case c == '"' || c == '{':
			open = append(open, c)
		case c == '#' || strings.HasPrefix(rest, "//"):
			comment, _, _ := strings.Cut(rest, "\n")
			i += len(comment)
		case strings.HasPrefix(rest, "/*"):
			comment, _, _ := strings.Cut(rest, "*/")
			i += len(comment) + 1
		case strings.HasPrefix(rest, "<<"):
			i += heredocLength(rest) - 1
		}
	}
	return -1
}

// heredocLength measures the here-document with which text starts.
func heredocLength(text string) (length int) {
	var marker string
	for line := range strings.Lines(text) {
		first := length == 0
		length += len(line)
		if line = strings.TrimSpace(line); first {
			marker = strings.TrimLeft(line, "<-")
		} else if line == marker {
			break
		}
	}
	return length
}
