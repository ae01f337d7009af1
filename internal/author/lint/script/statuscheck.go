package script

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/shell"
)

// lastCommand is the command whose failure errexit acts on at the end of a statement, if any.
func lastCommand(statement *syntax.Stmt) command {
	if statement.Negated || statement.Background {
		return command{}
	}
	switch node := statement.Cmd.(type) {
	case *syntax.CallExpr:
		if len(node.Args) == 0 {
			return substituted(node)
		}
		if cmd := commandOf(node); !shell.Harmless(cmd.name) || cmd.is("wait") {
			return cmd
		}
	case *syntax.BinaryCmd:
		if node.Op == syntax.Pipe || node.Op == syntax.PipeAll {
			return lastCommand(node.Y)
		}
	}
	return command{}
}

// statusTest is the $? that the first of the statements tests, or saves for the second to test.
func statusTest(next []*syntax.Stmt) *syntax.ParamExp {
	if read := tests(next[0], "?"); read != nil || len(next) == 1 {
		return read
	}
	var assigns []*syntax.Assign
	switch node := next[0].Cmd.(type) {
	case *syntax.CallExpr:
		assigns = node.Assigns
	case *syntax.DeclClause:
		assigns = node.Args
	}
	if len(assigns) != 1 || assigns[0].Name == nil {
		return nil
	}
	const reach = 4 // A message or a clean-up may come between.
	read, _ := shell.Parameter(assigns[0].Value)
	if shell.PlainName(read) == "?" && slices.ContainsFunc(next[1:min(len(next), reach)], func(s *syntax.Stmt) bool { return tests(s, assigns[0].Name.Value) != nil }) {
		return read
	}
	return nil
}

// tests finds a parameter in the test with which a statement starts.
func tests(statement *syntax.Stmt, name string) *syntax.ParamExp {
	var test syntax.Node
	switch node := statement.Cmd.(type) {
	case *syntax.IfClause:
		if len(node.Cond) > 0 {
			return tests(node.Cond[0], name)
		}
	case *syntax.WhileClause:
		if len(node.Cond) > 0 {
			return tests(node.Cond[0], name)
		}
	case *syntax.BinaryCmd:
		return tests(node.X, name)
	case *syntax.CaseClause:
		test = node.Word
	case *syntax.TestClause, *syntax.ArithmCmd:
		test = node
	case *syntax.CallExpr:
		if commandOf(node).is("[", "test") {
			test = node
		}
	}
	if test == nil {
		return nil
	}
	for node := range syntax.Preorder(test) {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			return nil
		case *syntax.ParamExp:
			if shell.PlainName(node) == name {
				return node
			}
		}
	}
	return nil
}
