package selfsignal

import (
	"path"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/shell"
)

// onlyWithoutHelpers finds the statements that a script runs only after it has
// looked for a helper in vain. With liftoff's there they do not run, and the rest
// of the script counts on it.
func onlyWithoutHelpers(file *syntax.File) map[*syntax.Stmt]bool {
	all := map[*syntax.Stmt]bool{}
	for node := range syntax.Preorder(file) {
		var skipped []*syntax.Stmt
		switch node := node.(type) {
		case *syntax.Stmt:
			_, skipped = branches(node)
		case *syntax.Block:
			if i := slices.IndexFunc(node.Stmts, returnsEarly); i >= 0 {
				skipped = node.Stmts[i+1:]
			}
		}
		skipped = slices.DeleteFunc(slices.Clone(skipped), func(s *syntax.Stmt) bool { return all[s] })
		for inner := range syntax.Preorder(&syntax.File{Stmts: skipped}) {
			if statement, ok := inner.(*syntax.Stmt); ok {
				all[statement] = true
			}
		}
	}
	return all
}

// branches gives those of a statement that looks for a helper and finds it.
func branches(statement *syntax.Stmt) (taken, skipped []*syntax.Stmt) {
	var condition *syntax.Stmt
	switch command := statement.Cmd.(type) {
	case *syntax.IfClause:
		if taken = command.Then; len(command.Cond) > 0 {
			condition = command.Cond[len(command.Cond)-1]
		}
		for other := command.Else; other != nil; other = other.Else {
			skipped = append(skipped, other.Then...)
		}
	case *syntax.BinaryCmd:
		switch command.Op {
		case syntax.AndStmt:
			condition, taken = command.X, []*syntax.Stmt{command.Y}
		case syntax.OrStmt:
			condition, skipped = command.X, []*syntax.Stmt{command.Y}
		default:
		}
	}
	switch looks, negated := probes(condition); {
	case !looks:
		return nil, nil
	case negated:
		return skipped, taken
	}
	return taken, skipped
}

// probes reports a condition that ends with a look for a helper which liftoff's own links satisfy.
func probes(condition *syntax.Stmt) (looks, negated bool) {
	if condition == nil {
		return false, false
	}
	switch command := condition.Cmd.(type) {
	case *syntax.BinaryCmd:
		return probes(command.Y)
	case *syntax.CallExpr, *syntax.TestClause:
	default:
		return false, false
	}
	for node := range syntax.Preorder(condition) {
		words := shell.Words(node)
		if test, is := node.(*syntax.UnaryTest); is {
			operand, _ := test.X.(*syntax.Word)
			words = []string{"test", test.Op.String(), shell.Text(operand)}
		}
		words, _ = shell.Unwrap(words)
		for i := 1; i < len(words); i++ {
			switch word := words[i]; path.Base(words[0]) {
			case "which", "type", "hash", "command":
				looks = looks || slices.Contains(Helpers, word)
			case "[", "test":
				negated = negated || word == "!" || word == "-z"
				looks = looks || shell.HasLetter(words[i-1], "defxLhs") && slices.Contains(usualPlaces(), path.Clean(word))
			}
		}
	}
	return looks, negated != condition.Negated
}

func returnsEarly(statement *syntax.Stmt) bool {
	taken, _ := branches(statement)
	return slices.ContainsFunc(taken, func(s *syntax.Stmt) bool { return shell.Program(s.Cmd) == "return" })
}
