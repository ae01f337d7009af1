package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/ref"
)

// Passage is text that a script hands to a command.
type Passage struct {
	// Text has [ref.Unknown] for each expansion.
	Text string
	// Lines has the script's line for each line of Text.
	Lines []int
}

// Document is what a here-document or a here-string gives its command.
func Document(redirect *syntax.Redirect) (_ Passage, isDocument bool) {
	switch {
	case redirect.Op == syntax.WordHdoc:
		return Argument(redirect.Word), true
	case redirect.Hdoc == nil:
		return Passage{}, false
	}
	delimiter := redirect.Word.Lit()
	quoted := delimiter == "" || strings.Contains(delimiter, `\`)
	escapes := strings.NewReplacer(`\$`, "$", "\\`", "`", `\\`, `\`)
	passage := passageOf(redirect.Hdoc.Parts, func(part syntax.WordPart) string {
		text, isText := part.(*syntax.Lit)
		switch {
		case !isText:
			return ref.Unknown
		case quoted:
			return text.Value
		}
		return escapes.Replace(text.Value)
	})
	if redirect.Op == syntax.DashHdoc {
		var trimmed strings.Builder
		for line := range strings.Lines(passage.Text) {
			trimmed.WriteString(strings.TrimLeft(line, "\t"))
		}
		passage.Text = trimmed.String()
	}
	return passage, true
}

// Argument is the [Text] of a word, with its lines.
func Argument(word *syntax.Word) Passage {
	var parts []syntax.WordPart
	for _, part := range word.Parts {
		quoted, isQuoted := part.(*syntax.DblQuoted)
		if !isQuoted {
			parts = append(parts, part)
			continue
		}
		// An escaped newline ends a piece, so each piece knows its own line.
		for _, piece := range quoted.Parts {
			parts = append(parts, &syntax.DblQuoted{Left: piece.Pos(), Parts: []syntax.WordPart{piece}})
		}
	}
	return passageOf(parts, func(part syntax.WordPart) string { return Text(&syntax.Word{Parts: []syntax.WordPart{part}}) })
}

func passageOf(parts []syntax.WordPart, textOf func(syntax.WordPart) string) (passage Passage) {
	var whole strings.Builder
	startsLine := true
	for _, part := range parts {
		number := int(part.Pos().Line())
		for line := range strings.Lines(textOf(part)) {
			if startsLine {
				passage.Lines = append(passage.Lines, number)
			}
			whole.WriteString(line)
			startsLine = strings.HasSuffix(line, "\n")
			number++
		}
	}
	passage.Text = whole.String()
	return passage
}
