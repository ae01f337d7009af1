package selfsignal

import (
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/shell"
)

// statuses finds where a script reads the exit status of a command that has failed.
type statuses struct {
	failed map[*syntax.ParamExp]bool
	// accounted counts, for the name of a function or a variable, the mentions that
	// run it after a failure or give it a failure's status.
	accounted map[string]int
}

// failedStatuses gives the expansions that cannot be 0: a $? that comes first after
// a failure, also in a function that runs only then, and a variable that holds nothing else.
func failedStatuses(file *syntax.File, text string, afterFailure bool) map[*syntax.ParamExp]bool {
	s := statuses{map[*syntax.ParamExp]bool{}, map[string]int{}}
	if afterFailure {
		s.follow(file.Stmts)
	}
	var functions []*syntax.FuncDecl
	reads := map[string][]*syntax.ParamExp{}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.BinaryCmd:
			if node.Op == syntax.OrStmt {
				s.follow([]*syntax.Stmt{node.Y})
			}
		case *syntax.IfClause:
			if node.Else != nil && len(node.Else.Cond) == 0 {
				s.follow(node.Else.Then)
			}
		case *syntax.CallExpr:
			s.followTrap(node)
		case *syntax.FuncDecl:
			functions = append(functions, node)
		case *syntax.ParamExp:
			if name := shell.PlainName(node); name != "" {
				reads[name] = append(reads[name], node)
			}
		}
	}
	// Counting in the text also sees a name in a string, or as an argument of read.
	mentions := map[string]int{}
	for _, name := range strings.FieldsFunc(text, func(r rune) bool { return r != '_' && r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		mentions[name]++
	}
	onlyAfterFailure := func(name string, others int) bool {
		return s.accounted[name] > 0 && s.accounted[name]+others == mentions[name]
	}
	for _, function := range functions {
		if function.Name != nil && onlyAfterFailure(function.Name.Value, 1) {
			s.follow([]*syntax.Stmt{function.Body})
		}
	}
	for name, expansions := range reads {
		for _, expansion := range expansions {
			s.failed[expansion] = s.failed[expansion] || onlyAfterFailure(name, len(expansions))
		}
	}
	return s.failed
}

// follow takes statements that run straight after a failure.
func (s statuses) follow(statements []*syntax.Stmt) {
	if len(statements) == 0 {
		return
	}
	switch command := statements[0].Cmd.(type) {
	case *syntax.Block:
		s.follow(command.Stmts)
	case *syntax.Subshell:
		s.follow(command.Stmts)
	case *syntax.BinaryCmd:
		s.follow([]*syntax.Stmt{command.X})
	case *syntax.DeclClause:
		s.expand(command)
	case *syntax.CallExpr:
		if s.expand(command) && len(command.Args) > 0 {
			s.accounted[command.Args[0].Lit()]++
		}
	}
}

// expand marks each $? in a simple command. It gives up at a command substitution,
// which sets a status of its own, and reports whether there was none.
func (s statuses) expand(command syntax.Command) bool {
	for node := range syntax.Preorder(command) {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			return false
		case *syntax.ParamExp:
			if shell.PlainName(node) == "?" {
				s.failed[node] = true
			}
		case *syntax.Assign:
			if value, _ := shell.Parameter(node.Value); node.Name != nil && shell.PlainName(value) == "?" {
				s.accounted[node.Name.Value]++
			}
		}
	}
	return true
}

// followTrap counts the function that a trap for errors runs first.
func (s statuses) followTrap(call *syntax.CallExpr) {
	words := shell.Words(call)
	if len(words) == 3 && words[0] == "trap" && trapsOnlyErrors(words[1:]) && !strings.Contains(words[1], "$(") && !strings.Contains(words[1], "`") {
		s.accounted[shell.FirstProgram(words[1])]++
	}
}

// trapsOnlyErrors takes the arguments of trap.
func trapsOnlyErrors(arguments []string) bool {
	if len(arguments) > 0 && arguments[0] == "--" {
		arguments = arguments[1:]
	}
	return len(arguments) > 1 && !slices.ContainsFunc(arguments[1:], func(condition string) bool { return !strings.EqualFold(condition, "ERR") })
}
