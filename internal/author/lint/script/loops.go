package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/shell"
)

// maxPolls is how many loops inside one another are read as polls, each in full.
const maxPolls = 8

// poll is a loop that repeats with no limit until some command's answer changes.
type poll struct {
	// deciding has the commands that could end the loop.
	deciding map[syntax.Node]bool
	// awaitsDone says that it looks for the word that cloud-init status prints at the end.
	awaitsDone bool
}

func isLoop(node syntax.Node) bool {
	switch node.(type) {
	case *syntax.WhileClause, *syntax.ForClause:
		return true
	}
	return false
}

// pollOf is the zero poll for a loop that goes through a list or counts its tries.
func pollOf(loop syntax.Node) poll {
	deciding, until := loop, false
	switch loop := loop.(type) {
	case *syntax.ForClause:
		if header, is := loop.Loop.(*syntax.CStyleLoop); !is || header.Cond != nil {
			return poll{}
		}
	case *syntax.WhileClause:
		until = loop.Until
		if len(loop.Cond) != 1 || !commandOf(loop.Cond[0].Cmd).is("true", ":", "false", "sleep") {
			deciding = &syntax.File{Stmts: loop.Cond}
		}
	}
	if counts(loop) {
		return poll{}
	}
	found := poll{deciding: map[syntax.Node]bool{}}
	for node := range syntax.Preorder(deciding) {
		switch node.(type) {
		case *syntax.CallExpr, *syntax.TestClause:
			found.deciding[node] = true
		}
	}
	found.awaitsDone = slices.ContainsFunc(wordsIn(deciding), func(word string) bool {
		return strings.Contains(word, "done") || !until && strings.Contains(word, "running")
	})
	return found
}

// counts reports whether a loop compares numbers, as one with a limit does.
func counts(loop syntax.Node) (found bool) {
	syntax.Walk(loop, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.BinaryArithm:
			found = found || slices.Contains([]string{"<", "<=", ">", ">=", "=="}, node.Op.String())
		case *syntax.BinaryTest:
			found = found || slices.Contains(comparisons, node.Op.String())
		case *syntax.CallExpr:
			cmd := commandOf(node)
			found = found || cmd.is("[", "test") && cmd.has(comparisons...)
		}
		return !found
	})
	return found
}

var comparisons = []string{"-lt", "-le", "-gt", "-ge", "-eq", "-ne"}

func wordsIn(root syntax.Node) (words []string) {
	for node := range syntax.Preorder(root) {
		if word, is := node.(*syntax.Word); is {
			words = append(words, shell.Text(word))
		}
	}
	return words
}
