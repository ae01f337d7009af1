// Package shell parses and quotes shell text.
package shell

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxOpenings keeps the parser, which recurses, from a script nested without end.
const maxOpenings = 20000

// TooDeep reports a script that must not be given to the parser.
func TooDeep(script string) bool {
	openings := 0
	for _, opening := range []string{"(", "{", "[", "!", "|", "&&", "if", "while", "until", "for", "select", "case", "time", "coproc", "function"} {
		openings += strings.Count(script, opening)
	}
	return openings > maxOpenings
}

// Parse reads a script for bash or for a POSIX shell, since /bin/sh may be either.
func Parse(script string) (*syntax.File, error) {
	if TooDeep(script) {
		return nil, errors.New("there are too many brackets and compound commands")
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(script), "")
	}
	return file, nil
}

// Quote uses single quotes, the one POSIX form that holds every text, newlines too.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
