package lint

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/lint/script"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// checkTemplate checks what a Jinja part yields, as far as that is known before it is rendered.
func checkTemplate(part mime.Part, inPart yamlx.Locator) diag.Findings {
	_, source, _ := strings.Cut(string(part.Body), "\n")
	locate := func(line, column int) diag.Position { return inPart(line+1, column) }
	filler := "x"
	if part.RenderedType() == mime.TypeScript {
		filler = "$"
	}
	t := outlineOf(source, filler)
	if t.unclosed != "" {
		return diag.Findings{rule.UnclosedJinjaTag.At(locate(t.line, 0), "close it, or put the text between {% raw %} and {% endraw %}",
			"Jinja finds no end to this %s, so cloud-init drops the part", t.unclosed)}
	}
	if t.unknowable {
		return nil
	}
	var c Checker
	var findings diag.Findings
	switch text := []byte(t.text); part.RenderedType() {
	case mime.TypeScript:
		c.scripts = []script.Script{{Kind: script.Part, Text: text, Locate: locate}}
	case mime.TypeCloudConfig:
		var config ccdoc.Config
		config, findings = ccdoc.Parse(ccdoc.Source{Text: text, Locate: locate})
		c.addTree(config, text, locate)
		findings = append(findings, findUndoneApart(config)...)
	}
	filled := map[int]bool{}
	for _, line := range t.filledLines {
		filled[locate(line, 0).Line] = true
	}
	// Another part may create an owner, and the composer judges how a template merges.
	findings = slices.DeleteFunc(append(findings, c.Findings(false)...), func(f diag.Finding) bool {
		return filled[f.Line] || f.Rule == rule.UnknownOwner.ID || f.Rule == rule.InvalidMergeRule.ID
	})
	for i, f := range findings {
		if len(filled) > 0 && (f.Rule == rule.InvalidYAML.ID || f.Rule == rule.ShellSyntax.ID) {
			findings[i].Severity = diag.Warning
		}
	}
	return findings
}

// outline is a template without its comments, and with a placeholder for each expression.
type outline struct {
	text        string
	filledLines []int
	// unknowable says that rendering decides which lines there are.
	unknowable bool
	// unclosed is the opening of a tag that has no end, on line.
	unclosed string
	line     int
}

var (
	tagStart = lazyregexp.New(`\{[{%#]`)
	rawStart = lazyregexp.New(`^\{%[-+]?\s*raw\s*[-+]?%\}$`)
	rawEnd   = lazyregexp.New(`\{%[-+]?\s*endraw\s*[-+]?%\}`)
	tagEnds  = map[string]string{"{{": "}}", "{%": "%}", "{#": "#}"}
)

func outlineOf(source, filler string) outline {
	t := outline{line: 1}
	var text strings.Builder
	keep := func(s string) {
		text.WriteString(s)
		t.line += strings.Count(s, "\n")
	}
	skip := func(tag string) {
		t.unknowable = t.unknowable || strings.Contains(tag, "\n") || tag[2] == '-' || tag[len(tag)-3] == '-'
		t.line += strings.Count(tag, "\n")
	}
	for at := tagStart().FindStringIndex(source); at != nil; at = tagStart().FindStringIndex(source) {
		keep(source[:at[0]])
		opening := source[at[0]:at[1]]
		inside, rest, closed := strings.Cut(source[at[1]:], tagEnds[opening])
		if !closed {
			t.unclosed = opening
			return t
		}
		tag := opening + inside + tagEnds[opening]
		skip(tag)
		source = rest
		switch {
		case opening == "{{":
			// A brace or an open quote may mean that the tag ends later.
			t.unknowable = t.unknowable || strings.Contains(inside, "{") || strings.Count(inside, `"`)%2+strings.Count(inside, "'")%2 > 0
			t.filledLines = append(t.filledLines, t.line)
			keep(filler + strings.Repeat("x", len(tag)-1))
		case rawStart().MatchString(tag):
			end := rawEnd().FindStringIndex(source)
			if end == nil {
				t.unclosed = "{% raw %}"
				return t
			}
			keep(source[:end[0]])
			skip(source[end[0]:end[1]])
			source = source[end[1]:]
		case opening == "{%":
			t.unknowable = true
		}
	}
	t.text = text.String() + source
	return t
}
