package selfsignal

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
)

var (
	// probe matches a look for cfn-signal that liftoff's own links satisfy.
	probe = lazyregexp.New(`(?:\b(?:which|type|hash|command)(?: +-\w+)* +cfn-signal` +
		`|(?:\[|\btest) +(?:! +)?-[defxLhs] +["']?(?:/opt/aws(?:/bin)?/?|(?:/opt/aws|/usr)/bin/cfn-signal))(?:$|[^\w./-])`)
	negation = lazyregexp.New(`(?:^|\s)(?:!|-z)\s`)
)

// probing follows a script's tests of whether cfn-signal is there.
type probing struct {
	text    string
	skipped map[*syntax.Stmt]bool
}

// onlyWithoutCFNSignal finds the statements that a script runs only after it has
// looked for cfn-signal in vain. With liftoff's there they do not run, and the rest
// of the script counts on it.
func onlyWithoutCFNSignal(file *syntax.File, text string) map[*syntax.Stmt]bool {
	p := probing{text, map[*syntax.Stmt]bool{}}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Stmt:
			_, skipped := p.branches(node)
			p.skip(skipped)
		case *syntax.Block:
			if i := slices.IndexFunc(node.Stmts, p.returnsEarly); i >= 0 {
				p.skip(node.Stmts[i+1:])
			}
		}
	}
	return p.skipped
}

// branches gives those of a statement that looks for cfn-signal and finds it.
func (p probing) branches(statement *syntax.Stmt) (taken, skipped []*syntax.Stmt) {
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
	switch source := p.lastTest(condition); {
	case !probe().MatchString(source):
		return nil, nil
	case negation().MatchString(source):
		return skipped, taken
	}
	return taken, skipped
}

// lastTest is the text of the simple command or test with which a condition ends.
func (p probing) lastTest(condition *syntax.Stmt) string {
	if condition == nil {
		return ""
	}
	switch command := condition.Cmd.(type) {
	case *syntax.BinaryCmd:
		return p.lastTest(command.Y)
	case *syntax.CallExpr, *syntax.TestClause:
		end := min(int(command.End().Offset()), len(p.text))
		return p.text[min(int(condition.Pos().Offset()), end):end]
	}
	return ""
}

func (p probing) returnsEarly(statement *syntax.Stmt) bool {
	taken, _ := p.branches(statement)
	return slices.ContainsFunc(taken, func(s *syntax.Stmt) bool {
		call, ok := s.Cmd.(*syntax.CallExpr)
		return ok && len(call.Args) > 0 && call.Args[0].Lit() == "return"
	})
}

func (p probing) skip(statements []*syntax.Stmt) {
	for _, top := range statements {
		if p.skipped[top] {
			continue
		}
		for node := range syntax.Preorder(top) {
			if statement, ok := node.(*syntax.Stmt); ok {
				p.skipped[statement] = true
			}
		}
	}
}
