package scripts

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// place is how the shell treats an expansion somewhere.
type place int

const (
	// bare would split it into words.
	bare place = iota
	// inQuotes is within double quotes or a here-document.
	inQuotes
	// unsplit is arithmetic or a pattern, where quotes would change the meaning.
	unsplit
	inName
)

// placeOf is the place of the literal or the quoted text that the trail ends in.
func placeOf(t trail) place {
	switch t.up(1).(type) {
	case *syntax.DblQuoted:
		return inQuotes
	case *syntax.ExtGlob:
		return unsplit
	case *syntax.Assign:
		if _, declared := t.up(2).(*syntax.DeclClause); declared {
			return bare
		}
		return inName
	case *syntax.Word:
		return placeOfWord(t[:len(t)-1])
	}
	return inName
}

func placeOfWord(t trail) place {
	word, is := t.up(0), func(yes bool, then place) place {
		if yes {
			return then
		}
		return bare
	}
	switch parent := t.up(1).(type) {
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.BinaryArithm, *syntax.UnaryArithm, *syntax.ParenArithm,
		*syntax.LetClause, *syntax.CStyleLoop, *syntax.CaseItem:
		return unsplit
	case *syntax.BinaryTest:
		return is(parent.Y == word, unsplit)
	case *syntax.Assign:
		return is(parent.Index == word, unsplit)
	case *syntax.ArrayElem:
		return is(parent.Index == word, unsplit)
	case *syntax.Redirect:
		return is(parent.Hdoc == word, inQuotes)
	case *syntax.ParamExp:
		if parent.Exp != nil && strings.ContainsAny(parent.Exp.Op.String(), "-=+?") {
			return is(placeOf(t[:len(t)-1]) == inQuotes, inQuotes)
		}
		return is(parent.Repl == nil && parent.Exp == nil, unsplit)
	}
	return bare
}
