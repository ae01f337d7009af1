package scripts

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// failsBySilence reports a signal that the script can pass over, and still end well. The stack
// then fails for want of a signal, whereas the agent would take the exit status for success.
func (s *signalRemover) failsBySilence(t trail) bool {
	if s.isTrap || exitsBadly(s.file.Stmts[len(s.file.Stmts)-1]) || s.signalsAfter(t.up(0)) {
		return false
	}
	for ; len(t) > 2; t = t[:len(t)-1] {
		if s.mayPassOver(t) {
			return true
		}
	}
	return false
}

func (s *signalRemover) signalsAfter(call syntax.Node) bool {
	for node := range syntax.Preorder(s.file) {
		if words, _ := command(node); len(words) > 0 && start(node) > start(call) {
			if _, sends := selfsignal.Read(words, s.writesBody); sends {
				return true
			}
		}
	}
	return false
}

// mayPassOver reports whether the last node of a trail may be skipped by its parent with no bad status.
func (s *signalRemover) mayPassOver(t trail) bool {
	switch parent := t.up(1).(type) {
	case *syntax.CaseItem:
		return true
	case *syntax.IfClause:
		// A test of a stack value is the template's choice, and no verdict on the boot.
		if len(parent.Cond) == 0 || ref.In(s.source(parent.Cond[0])) && onlyAsks(parent.Cond[0]) {
			return false
		}
		for parent.Else != nil {
			parent = parent.Else
		}
		return len(parent.Cond) > 0 || len(parent.Then) == 0 || onlySays(parent.Then[len(parent.Then)-1])
	case *syntax.BinaryCmd:
		if parent.Op != syntax.AndStmt || parent.Y != t.up(0) {
			return false
		}
		if outer, is := t.up(3).(*syntax.BinaryCmd); is && outer.Op == syntax.OrStmt {
			return onlySays(outer.Y)
		}
		_, after, _ := t[:len(t)-2].siblings()
		return len(after) > 0 || onlyAsks(parent.X)
	}
	return false
}

func onlySays(statement *syntax.Stmt) bool {
	return slices.Contains([]string{"echo", "printf", "logger", "true", ":"}, shell.Program(statement.Cmd))
}
