package signalflow

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/shell"
)

// trap is text that the shell runs later.
type trap struct {
	statements []*syntax.Stmt
	at         syntax.Pos
	// early says that the text had $? filled in when the trap was set.
	early bool
}

// parse reads the text of a trap or an eval once, however often it runs.
func (t *tracer) parse(text value, at syntax.Pos) *trap {
	key := at.String() + " " + text.text
	parsed, done := t.traps[key]
	if !done {
		if file, err := shell.Parse(text.text); err == nil {
			parsed = &trap{statements: file.Stmts, at: at, early: text.computed}
			t.add(file)
		}
		t.traps[key] = parsed
	}
	return parsed
}

// spring runs a trap, which leaves $? as it was.
func (t *tracer) spring(s state, action *trap, c scope) []state {
	// The script's last command is as good a source of its status as any.
	status := s.status
	s.status.masks = ""
	states := t.list(s, action.statements, scope{calm: true, trap: action, anchor: action.at, frame: c.frame, depth: c.depth})
	for i := range states {
		if states[i].jump == running {
			states[i].status = status
		}
	}
	return states
}

// leave ends a shell.
func (t *tracer) leave(s state, c scope) []state {
	if s.onExit == nil || s.jump >= replaced {
		return []state{s}
	}
	action, inTrap := s.onExit, s
	inTrap.onExit, inTrap.jump = nil, running
	states := t.spring(inTrap, action, c)
	for i := range states {
		if states[i].jump < exiting || s.jump >= exiting && states[i].jump != settled {
			states[i].jump, states[i].ender = s.jump, s.ender
		}
	}
	return states
}

// inward is the state inside a function or a subshell.
func (s state) inward() state {
	if s.onError != nil && !s.options.Errtrace {
		s.onError, s.errorTrapHidden = nil, true
	}
	return s
}

// subshell keeps nothing of what run changes but the status, a failure and a signal.
func (t *tracer) subshell(outer state, c scope, run func(state) []state) (states []state) {
	inner := outer.inward()
	inner.onExit = nil
	for _, ending := range run(inner) {
		for _, s := range t.leave(ending, c) {
			if s.jump != settled {
				s.jump, s.levels = running, 0
			}
			s.options, s.inheritErrexit, s.variables, s.shifted = outer.options, outer.inheritErrexit, outer.variables, outer.shifted
			s.onExit, s.onError, s.errorTrapHidden = outer.onExit, outer.onError, outer.errorTrapHidden
			states = append(states, s)
		}
	}
	return t.merge(states)
}

// maxCalls is how many functions and evals inside one another are followed.
const maxCalls = 16

func (t *tracer) function(outer state, body *syntax.Stmt, args []value, c scope) []state {
	if c.depth++; c.depth > maxCalls {
		t.partial = true
		return nil
	}
	c.frame, c.anchor, c.filtering = &frame{args: args, locals: map[int]bool{}}, syntax.Pos{}, false
	inner := outer.inward()
	inner.shifted = 0
	states := t.statement(inner, body, c)
	for i, s := range states {
		if s.jump >= exiting {
			continue
		}
		s.jump, s.levels, s.shifted, s.errorTrapHidden = running, 0, outer.shifted, outer.errorTrapHidden
		if s.onError == nil && !outer.options.Errtrace {
			s.onError = outer.onError
		}
		for slot := range c.frame.locals {
			s = s.withVariable(slot, outer.variable(slot))
		}
		states[i] = s
	}
	return t.merge(states)
}

func (t *tracer) pipeline(s state, node *syntax.BinaryCmd, c scope) []state {
	asks := shell.Asks(shell.Program(node.Y.Cmd), nil)
	return t.then(t.piped(s, node.X, c), func(left state) []state {
		next := left
		if next.status = s.status; asks {
			next = next.excusedSince(s)
		}
		return t.then(t.piped(next, node.Y, c), func(right state) []state {
			right.firstStatus = left.firstStatus
			switch {
			case !right.succeeded():
			case s.options.Pipefail && !left.succeeded():
				right.status = left.status
			case left.failedSince(s) && !left.succeeded():
				right.culprit.hidden = inPipeline
			}
			return []state{right}
		})
	})
}

// piped runs one side of a pipe.
func (t *tracer) piped(s state, statement *syntax.Stmt, c scope) []state {
	if isPipe(statement.Cmd) {
		return t.command(s, statement, c)
	}
	_, c.filtering = statement.Cmd.(*syntax.CallExpr)
	return alone(t.subshell(s, c, func(s state) []state { return t.command(s, statement, c) }))
}

// background follows a job only if it signals.
func (t *tracer) background(s state, statement *syntax.Stmt, c scope) []state {
	before := t.signals
	states := t.subshell(s, c, func(s state) []state { return t.command(s, statement, c) })
	if t.signals == before {
		states = []state{s}
	}
	return t.then(states, func(s state) []state { return []state{s.passed(aBackgroundJob)} })
}

// substitute runs the $(…) of an assignment. The status is that of the last.
func (t *tracer) substitute(s state, substitution *syntax.CmdSubst, c scope) []state {
	states := t.subshell(s, c, func(s state) []state {
		s.options.Errexit = s.options.Errexit && s.inheritErrexit
		return t.list(s, substitution.Stmts, c)
	})
	// A failure that is lost on the way out shows in the output, which the script may check.
	return slices.DeleteFunc(states, func(after state) bool { return after.jump == running && after.failedSince(s) && after.succeeded() })
}
