package script

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// bashMayAccept knows where the parser is the stricter: it decides early between
// arithmetic, a subshell and an array's key, and reads inside a ${...} that bash
// leaves until it runs. A missing quote or keyword is neither.
func bashMayAccept(mistake syntax.ParseError, text string, offset int) bool {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(mistake.Text, phrase) })
	}
	rest, _, _ := strings.Cut(text[offset:], "\n")
	line := text[strings.LastIndexByte(text[:offset], '\n')+1:offset] + rest
	switch {
	case says("reached EOF", "closing quote"):
		return false
	case says("parameter", "expansion"):
		return strings.Contains(rest, "}")
	}
	return says("arithmetic") || (strings.Contains(line, "((") || strings.Contains(line, "${")) &&
		says("an expression", "must follow a name", "ternary", "`))`", "matching `[`", "cannot index", "cannot combine", "operator")
}

// unclosedDocument gives the word that should have ended a here-document.
func unclosedDocument(mistake syntax.ParseError) (word string, unclosed bool) {
	quoted, unclosed := strings.CutPrefix(mistake.Text, "unclosed here-document ")
	word, err := strconv.Unquote(quoted)
	return word, unclosed && err == nil
}

// hasNearTerminator looks below the first line for one that was meant to be word:
// indented, in another case, with punctuation beside it, or with one wrong letter.
func hasNearTerminator(text, word string) bool {
	_, body, _ := strings.Cut(text, "\n")
	for line := range strings.Lines(body) {
		line = strings.Trim(line, " \t\r\n'\"\\;)")
		if fields := strings.Fields(line); strings.EqualFold(line, word) || len(fields) > 1 && fields[0] == word {
			return true
		}
		if len(line) == len(word) && len(word) >= 3 {
			wrong := 0
			for i := range len(word) {
				if line[i] != word[i] {
					wrong++
				}
			}
			if wrong == 1 {
				return true
			}
		}
	}
	return false
}
