package script

import (
	"maps"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// mode is how a shell surely runs a command: where paths differ, an option counts as off.
type mode struct {
	errexit, xtrace bool
	// tested says that the command is inside a condition, where errexit does not hold.
	tested bool
	// muted says that the trace is thrown away.
	muted bool
}

func (m mode) and(other mode) mode {
	m.errexit, m.xtrace, m.muted = m.errexit && other.errexit, m.xtrace && other.xtrace, m.muted || other.muted
	return m
}

type functionCall struct {
	function string
	mode
}

// optionWalk follows set -e and set -x through a script, and into a function at each call.
type optionWalk struct {
	*checker
	functions map[string]*syntax.Stmt
	// after has the mode that each call ends in, so that it is followed once.
	after map[functionCall]mode
	// checks has each test of $?, and whether errexit comes first on every way to it.
	checks  map[*syntax.ParamExp]statusCheck
	secrets secrets
	// substitutions counts the $(…) around the command.
	substitutions int
}

type statusCheck struct {
	of   command
	dead bool
}

func (c *checker) checkOptions(file *syntax.File) {
	w := optionWalk{checker: c, functions: map[string]*syntax.Stmt{}, after: map[functionCall]mode{}, checks: map[*syntax.ParamExp]statusCheck{}, secrets: newSecrets()}
	w.list(file.Stmts, mode{errexit: c.options.Errexit, xtrace: c.options.Xtrace, muted: c.mentions("BASH_XTRACEFD")})
	for _, read := range slices.SortedFunc(maps.Keys(w.checks), func(a, b *syntax.ParamExp) int { return int(a.Pos().Offset()) - int(b.Pos().Offset()) }) {
		// A signal that errexit skips has a rule of its own.
		if check := w.checks[read]; check.dead && (len(c.signal.Findings) == 0 || read.Pos().Offset() >= c.signal.Judged) {
			c.report(rule.DeadStatusCheck, read.Pos(), "test the command itself, as in if COMMAND; then, or save its status with COMMAND || status=$?",
				"$? is always 0 here: if %s fails, %s ends the script first", check.of.shown(), c.errexitName())
		}
	}
}

func (c *checker) errexitName() string {
	switch {
	case !c.options.Errexit:
		return "set -e"
	case c.Kind == StepRun && c.outer == nil:
		return "errexit, which is on in a step,"
	}
	return "the shell's option -e"
}

func (w *optionWalk) list(statements []*syntax.Stmt, m mode) mode {
	for i, statement := range statements {
		before := m
		if m = w.statement(statement, m); i+1 == len(statements) {
			break
		}
		if cmd, read := lastCommand(statement), statusTest(statements[i+1:]); cmd.at.IsValid() && read != nil {
			earlier, seen := w.checks[read]
			w.checks[read] = statusCheck{cmd, before.errexit && m.errexit && !m.tested && (earlier.dead || !seen)}
		}
	}
	return m
}

func (w *optionWalk) condition(statements []*syntax.Stmt, m mode) mode {
	inner := m
	inner.tested = true
	inner = w.list(statements, inner)
	inner.tested = m.tested
	return inner
}

func (w *optionWalk) statement(statement *syntax.Stmt, m mode) mode {
	inner := m
	inner.tested = m.tested || statement.Negated
	_, isSimple := statement.Cmd.(*syntax.CallExpr)
	mutes := dropsErrors(statement.Redirs)
	if mutes && isSimple && slices.Equal(shell.Words(statement.Cmd), []string{"exec"}) {
		m.muted = true
		return m
	}
	inner.muted = m.muted || mutes && !isSimple
	after := w.command(statement.Cmd, inner)
	if statement.Background {
		return m
	}
	if after.tested = m.tested; mutes {
		after.muted = m.muted
	}
	return after
}

// dropsErrors reports whether the redirections leave standard error at /dev/null.
func dropsErrors(redirects []*syntax.Redirect) bool {
	var output, errors bool
	for _, r := range redirects {
		null := r.Word.Lit() == "/dev/null"
		switch {
		case r.Op == syntax.RdrAll:
			output, errors = null, null
		case r.N != nil && r.N.Value == "2":
			errors = null || r.Op == syntax.DplOut && output
		case r.Op == syntax.RdrOut:
			output = null
		}
	}
	return errors
}

func (w *optionWalk) command(node syntax.Command, m mode) mode {
	switch node := node.(type) {
	case *syntax.CallExpr:
		w.checkTrace(node, m)
		return w.call(node, m)
	case *syntax.DeclClause, *syntax.TestClause:
		w.checkTrace(node, m)
	case *syntax.FuncDecl:
		if node.Name != nil {
			w.functions[node.Name.Value] = node.Body
			w.secrets.noteFunction(node)
		}
	case *syntax.Block:
		return w.list(node.Stmts, m)
	case *syntax.Subshell:
		w.list(node.Stmts, m)
	case *syntax.BinaryCmd:
		if node.Op == syntax.AndStmt || node.Op == syntax.OrStmt {
			m = w.condition([]*syntax.Stmt{node.X}, m)
			return m.and(w.statement(node.Y, m))
		}
		w.statement(node.X, m)
		w.statement(node.Y, m)
	case *syntax.IfClause:
		m = w.condition(node.Cond, m)
		other := m
		if node.Else != nil {
			other = w.command(node.Else, m)
		}
		return other.and(w.list(node.Then, m))
	case *syntax.CaseClause:
		after := m
		for _, item := range node.Items {
			after = after.and(w.list(item.Stmts, m))
		}
		return after
	case *syntax.WhileClause:
		m = w.condition(node.Cond, m)
		return m.and(w.list(node.Do, m))
	case *syntax.ForClause:
		return m.and(w.list(node.Do, m))
	}
	return m
}

func (w *optionWalk) call(call *syntax.CallExpr, m mode) mode {
	cmd := commandOf(call)
	if cmd.is("set") {
		options := shell.Options{Errexit: m.errexit, Xtrace: m.xtrace}
		options.Set(cmd.args)
		m.errexit, m.xtrace = options.Errexit, options.Xtrace
		return m
	}
	body, isFunction := w.functions[cmd.name]
	if !isFunction {
		return m
	}
	key := functionCall{cmd.name, m}
	if _, followed := w.after[key]; !followed {
		w.after[key] = m // It may call itself.
		w.after[key] = w.statement(body, m)
	}
	return w.after[key]
}
