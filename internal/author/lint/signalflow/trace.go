package signalflow

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// tracer runs a script in the abstract. Each command that can fail parts the path
// in two, and each path is followed until it signals or the script ends.
type tracer struct {
	Script
	survey
	functions map[string]*syntax.Stmt
	traps     map[string]*trap
	// helpers are the files that the script has written a signal into.
	helpers map[string]bool
	// fuel is spent by each step, and bounds the work by the length of the script.
	fuel int
	outcomes
}

// spend reports whether there is fuel for a step. A path without is given up.
func (t *tracer) spend(fuel int) bool {
	if t.fuel -= fuel; t.fuel < 0 {
		t.partial = true
	}
	return t.fuel >= 0
}

func (t *tracer) list(s state, statements []*syntax.Stmt, c scope) []state {
	states := []state{s}
	for _, statement := range statements {
		if !slices.ContainsFunc(states, func(s state) bool { return s.jump == running }) {
			break
		}
		states = t.then(states, func(s state) []state { return t.statement(s, statement, c) })
	}
	return states
}

func (t *tracer) statement(s state, statement *syntax.Stmt, c scope) []state {
	switch {
	case !t.spend(1):
		return nil
	case statement.Background:
		return t.background(s, statement, c)
	case statement.Negated:
		return t.branch(t.command(s, statement, c.testing()), func(s state, yes bool) []state { return []state{s.answered(!yes)} })
	}
	states := t.command(s, statement, c)
	if c.tested || !stopsErrexit(statement.Cmd) {
		return states
	}
	return t.then(states, func(after state) []state { return t.check(after, s.onError, statement, c) })
}

// stopsErrexit reports a command whose own status set -e and a trap on ERR act on.
func stopsErrexit(command syntax.Command) bool {
	switch command := command.(type) {
	case *syntax.CallExpr, *syntax.Subshell, *syntax.TestClause, *syntax.ArithmCmd:
		return true
	case *syntax.BinaryCmd:
		return isPipe(command)
	}
	return false
}

func isPipe(command syntax.Command) bool {
	binary, is := command.(*syntax.BinaryCmd)
	return is && (binary.Op == syntax.Pipe || binary.Op == syntax.PipeAll)
}

// check does what the shell does after a command that nothing tests.
func (t *tracer) check(s state, onError *trap, statement *syntax.Stmt, c scope) []state {
	if s.succeeded() {
		return []state{s}
	}
	states := []state{s}
	if onError != nil && s.onError != nil && c.trap == nil {
		states = t.spring(s, s.onError, c)
	}
	return t.then(states, func(s state) []state {
		if s.options.Errexit {
			s.jump, s.ender = erring, site{at: c.place(statement), name: shown(t.firstProgram(statement))}
			if s.status.failed {
				s.ender = s.culprit
			}
		}
		return []state{s}
	})
}

func (t *tracer) command(s state, statement *syntax.Stmt, c scope) []state {
	for _, name := range t.documents[statement] {
		// Nothing could report a failure to write the script that reports failures.
		t.helpers[name], c.calm = true, true
		t.spend(1)
	}
	switch node := statement.Cmd.(type) {
	case *syntax.CallExpr:
		return alone(t.call(s, node, c))
	case *syntax.DeclClause:
		return alone(t.declare(s, node, c))
	case *syntax.BinaryCmd:
		if isPipe(node) {
			return t.pipeline(s, node, c)
		}
		return t.andOr(s, node, c)
	case *syntax.Block:
		return t.list(s, node.Stmts, c)
	case *syntax.Subshell:
		return alone(t.subshell(s, c, func(s state) []state { return t.list(s, node.Stmts, c) }))
	case *syntax.IfClause:
		return t.ifClause(s, node, c)
	case *syntax.CaseClause:
		return t.caseClause(s, node, c)
	case *syntax.WhileClause:
		return t.whileClause(s, node, c)
	case *syntax.ForClause:
		return t.forClause(s, node, c)
	case *syntax.TestClause:
		e := t.expander(s, c)
		return alone(e.answer(e.test(node.X)))
	case *syntax.ArithmCmd:
		e := t.expander(s, c)
		return alone(e.answer(e.arithmeticTest(node.X)))
	case *syntax.LetClause:
		e := t.expander(s, c)
		e.opaque(node)
		return []state{e.state.passed("let")}
	case *syntax.TimeClause:
		if node.Stmt != nil {
			return t.statement(s, node.Stmt, c)
		}
	case *syntax.FuncDecl:
		if node.Name != nil {
			t.functions[node.Name.Value] = node.Body
		}
		return []state{s.passed("a function's definition")}
	}
	return []state{s.passed("a redirection")}
}

// alone is for a command that is a whole pipeline.
func alone(states []state) []state {
	for i := range states {
		states[i].firstStatus = states[i].status
	}
	return states
}

// branch acts on the status of each state.
func (t *tracer) branch(states []state, next func(s state, yes bool) []state) []state {
	return t.then(states, func(s state) []state {
		if s.status.asStatus() == selfsignal.Doubtful {
			return append(next(s.answered(true), true), next(s.answered(false), false)...)
		}
		if !s.succeeded() {
			s = s.looked(s.status)
		}
		return next(s, s.succeeded())
	})
}

// arm runs one arm of a choice. If it always reports a failure, its own commands
// are taken to work.
func (t *tracer) arm(s state, statements []*syntax.Stmt, c scope) []state {
	if len(statements) == 0 {
		return []state{s.passed("an empty branch")}
	}
	if !c.calm && s.fault != unseen && s.sent == unsent {
		calm := c
		calm.calm = true
		states := t.list(s, statements, calm)
		if !slices.ContainsFunc(states, func(s state) bool { return s.sent != selfsignal.Failure }) {
			return states
		}
	}
	return t.list(s, statements, c)
}

func (t *tracer) andOr(s state, node *syntax.BinaryCmd, c scope) []state {
	left, right := t.statement(s, node.X, c.testing()), []*syntax.Stmt{node.Y}
	program := shell.Program(node.Y.Cmd)
	if node.Op == syntax.OrStmt {
		if program == "true" || program == ":" {
			left = t.then(left, func(after state) []state { return []state{after.excusedSince(s)} })
		}
		return t.branch(left, func(s state, yes bool) []state {
			if yes {
				return []state{s}
			}
			return t.arm(s, right, c)
		})
	}
	return t.then(left, func(after state) []state {
		switch {
		case after.succeeded():
			return t.arm(after, right, c)
		case program == "trap":
			return nil // As in ifClause.
		case slices.Contains([]string{"break", "continue", "return", "exit"}, program), isAssignment(node.Y):
			after = after.looked(after.status)
		case after.status.failed:
			after.culprit.hidden = leftOfAnd
		}
		return []state{after}
	})
}

// excusedSince accepts a failure that has come about since an earlier state.
func (s state) excusedSince(earlier state) state {
	if s.failedSince(earlier) {
		s.fault = seen
	}
	return s
}

func (s state) failedSince(earlier state) bool { return s.fault == unseen && earlier.fault != unseen }

func (t *tracer) ifClause(s state, node *syntax.IfClause, c scope) []state {
	if len(node.Cond) == 0 {
		return t.arm(s, node.Then, c)
	}
	return t.branch(t.list(s, node.Cond, c.testing()), func(s state, yes bool) []state {
		switch {
		case yes:
			return t.arm(s, node.Then, c)
		case node.Else != nil:
			return t.ifClause(s, node.Else, c)
		case slices.ContainsFunc(node.Then, func(inner *syntax.Stmt) bool { return shell.Program(inner.Cmd) == "trap" }):
			// Without the trap the script is most likely not meant to signal at all.
			t.partial = true
			return nil
		}
		return []state{s.passed("an if statement")}
	})
}

func (t *tracer) caseClause(s state, node *syntax.CaseClause, c scope) (states []state) {
	e := t.expander(s, c)
	subject := e.word(node.Word)
	s = e.state.looked(subject)
	for _, item := range node.Items {
		matches := no
		for _, pattern := range item.Patterns {
			matches = max(matches, match(subject, e.word(pattern)))
		}
		if matches != no {
			states = t.merge(append(states, t.arm(s, item.Stmts, c)...))
		}
		if matches == yes {
			return states
		}
	}
	return append(states, s.passed("a case statement"))
}

// firstProgram names a pipeline, a subshell or an assignment by what it runs first.
func (t *tracer) firstProgram(root *syntax.Stmt) (name string) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if statement, is := node.(*syntax.Stmt); is && name == "" {
			name = shell.Program(statement.Cmd)
		}
		return name == "" && t.spend(1)
	})
	return name
}

func isAssignment(statement *syntax.Stmt) bool {
	call, is := statement.Cmd.(*syntax.CallExpr)
	return is && len(call.Args) == 0
}
