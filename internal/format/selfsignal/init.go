package selfsignal

import (
	"path"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/mime"
)

// InitCommands searches where [Commands] does, for the runs of cfn-init, whose words
// initmeta.ReadCall reads. It finds none in text that is not shell.
func InitCommands(parts []mime.Part) []Command { return searchParts(parts, search{goal: inits}) }

func runsInit(words []string) bool {
	_, runs := initmeta.ReadCall(words)
	return runs
}

func mayRunInit(word string) bool {
	return path.Base(word) == initmeta.Helper || path.Base(word) == liftoff
}

// guardedIn has the statements that may not run, or whose failure the script expects.
func guardedIn(file *syntax.File) map[*syntax.Stmt]bool {
	guarded := map[*syntax.Stmt]bool{}
	guard := func(root syntax.Node) {
		for node := range syntax.Preorder(root) {
			if statement, ok := node.(*syntax.Stmt); ok {
				guarded[statement] = true
			}
		}
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.IfClause, *syntax.CaseClause, *syntax.WhileClause, *syntax.FuncDecl:
			guard(node)
			return false
		case *syntax.BinaryCmd:
			if node.Op == syntax.OrStmt && slices.Contains([]string{"true", ":", "echo", initmeta.Helper}, shell.Program(node.Y.Cmd)) {
				guard(node)
				return false
			} else if node.Op == syntax.OrStmt || node.Op == syntax.AndStmt {
				guard(node.Y)
			}
		}
		return true
	})
	return guarded
}

func asGuarded(commands []Command) []Command {
	for i := range commands {
		commands[i].Guarded = true
	}
	return commands
}
