package script

import (
	"slices"
	"sort"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/shell"
)

func (c command) canFail() bool {
	sourcesEnv := c.is(".", "source") && c.has(envFile)
	return c.at.IsValid() && !shell.Harmless(c.name) && !shell.Asks(c.name, c.args) && !sourcesEnv
}

// checkFailures follows the statements in order, as options change.
func (c *checker) checkFailures(statements []*syntax.Stmt) {
	f := flow{checker: c, options: c.options}
	for i, statement := range statements {
		// The composer, or else the script's own exit status, reports the last one.
		last := i == len(statements)-1 || c.EntriesChecked && c.entryOf(statement.End()) != c.entryOf(statements[i+1].Pos())
		f.statement(statement, last || f.statusRead(statements[i+1:]))
	}
	// A function runs later, under the options that the script has set by then.
	for len(f.functions) > 0 { // Reading one may find more.
		body := f.functions[0]
		f.functions = f.functions[1:]
		f.statement(body, true)
	}
}

func (c *checker) entryOf(at syntax.Pos) int { return sort.SearchInts(c.EntryLines, int(at.Line())+1) }

type flow struct {
	*checker
	options   shell.Options
	functions []*syntax.Stmt
	// trapsErrors says that a trap on ERR notices what errexit would.
	trapsErrors bool
}

// reportUnchecked leaves a command that comes before a signal to the signal's rules.
func (f *flow) reportUnchecked(r rule.Rule, at syntax.Pos, hint, format string, args ...any) {
	if at.Offset() >= f.signal.Judged {
		f.report(r, at, hint, format, args...)
	}
}

// statusRead reports whether the first of the statements looks at $?, or passes it on.
func (f *flow) statusRead(next []*syntax.Stmt) bool {
	if len(next) == 0 {
		return false
	}
	end := min(int(next[0].End().Offset()), len(f.text))
	first, _, _ := strings.Cut(f.text[min(int(next[0].Pos().Offset()), end):end], "\n")
	cmd := commandOf(next[0].Cmd)
	return strings.Contains(first, "$?") || strings.Contains(first, "${?}") || cmd.is("exit", "return") && len(cmd.args) == 0
}

func (f *flow) list(statements []*syntax.Stmt, noticed bool) {
	for i, statement := range statements {
		f.statement(statement, noticed && i == len(statements)-1 || f.statusRead(statements[i+1:]))
	}
}

// statement takes whether something looks at the statement's exit status.
func (f *flow) statement(statement *syntax.Stmt, noticed bool) {
	if statement.Background || statement.Negated {
		return
	}
	switch node := statement.Cmd.(type) {
	case *syntax.CallExpr:
		f.call(node, noticed)
	case *syntax.BinaryCmd:
		f.binary(node, noticed)
	case *syntax.DeclClause:
		if cmd := substituted(node); cmd.canFail() && !shell.Filters(cmd.name) && !f.options.Relaxed {
			f.reportUnchecked(rule.UncheckedCommand, cmd.at, "assign the variable on a line of its own", "%s hides a failure of %s", node.Variant.Value, cmd.shown())
		}
	case *syntax.Block:
		f.list(node.Stmts, noticed)
	case *syntax.Subshell:
		outer, trapped := f.options, f.trapsErrors
		f.list(node.Stmts, noticed || outer.Errexit || trapped)
		f.options, f.trapsErrors = outer, trapped
	case *syntax.IfClause:
		for branch := node; branch != nil; branch = branch.Else {
			f.list(branch.Then, noticed)
		}
	case *syntax.CaseClause:
		for _, item := range node.Items {
			f.list(item.Stmts, noticed)
		}
	case *syntax.WhileClause:
		for i, inner := range node.Do {
			f.statement(inner, f.statusRead(node.Do[i+1:]) || f.feedsCondition(inner, node))
		}
	case *syntax.ForClause:
		f.list(node.Do, false)
	case *syntax.FuncDecl:
		f.functions = append(f.functions, node.Body)
	}
}

// feedsCondition reports an assignment that the loop's condition reads, so that a failure is tried again.
func (f *flow) feedsCondition(statement *syntax.Stmt, loop *syntax.WhileClause) bool {
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	if !isCall || len(call.Args) > 0 || len(call.Assigns) != 1 || len(loop.Cond) != 1 {
		return false
	}
	condition := f.text[min(int(loop.Cond[0].Pos().Offset()), len(f.text)):min(int(loop.Cond[0].End().Offset()), len(f.text))]
	name := call.Assigns[0].Name.Value
	return strings.Contains(condition, "$"+name) || strings.Contains(condition, "${"+name)
}

// substituted is the first command in a $(…) inside node.
func substituted(node syntax.Node) (cmd command) {
	syntax.Walk(node, func(inner syntax.Node) bool {
		if substitution, is := inner.(*syntax.CmdSubst); is && len(substitution.Stmts) > 0 && !cmd.at.IsValid() {
			cmd = commandOf(substitution.Stmts[0].Cmd)
		}
		return !cmd.at.IsValid()
	})
	return cmd
}

func (f *flow) call(call *syntax.CallExpr, noticed bool) {
	cmd := commandOf(call)
	if len(call.Args) == 0 {
		cmd = substituted(call)
	}
	f.checkCurl(cmd, len(call.Args) == 0)
	switch {
	case cmd.is("set"):
		f.options.Set(cmd.args)
	case cmd.is("trap") && cmd.has("ERR"):
		f.trapsErrors = true
	case cmd.canFail() && !noticed && !f.options.Errexit && !f.trapsErrors && !f.options.Relaxed:
		hint := "put set -e at the top of the script"
		switch {
		case f.signal.Signals:
			hint = "check its status, and signal FAILURE if it fails: set -e alone would skip the signal"
		case f.EntriesChecked && len(f.EntryLines) > 0:
			hint = "give each command its own entry"
		case len(f.EntryLines) > 0:
			hint = "make set -e the first entry; liftoff build checks each entry when it is given a stack to signal"
		}
		f.reportUnchecked(rule.UncheckedCommand, cmd.at, hint, "if %s fails, the rest runs and nothing reports it", cmd.shown())
	}
}

func (f *flow) binary(node *syntax.BinaryCmd, noticed bool) {
	left := commandOf(node.X.Cmd)
	if inner, chained := node.X.Cmd.(*syntax.BinaryCmd); chained {
		left = commandOf(inner.Y.Cmd)
	}
	switch node.Op {
	case syntax.OrStmt:
		// The right side is how the author handles the left.
	case syntax.AndStmt:
		if jumps := commandOf(node.Y.Cmd).is("break", "continue", "return", "exit"); left.canFail() && !noticed && !jumps && !f.options.Relaxed {
			f.reportLeftOfAnd(left)
		}
		f.statement(node.X, true)
		f.statement(node.Y, noticed)
	default:
		f.checkCurl(left, true)
		if left.canFail() && !shell.Filters(left.name) && !f.options.Pipefail && !f.options.Relaxed {
			f.reportUnchecked(rule.UncheckedPipeline, left.at, "use bash with set -o pipefail, or write to a file first", "a failure of %s is lost in this pipeline", left.shown())
		}
		if _, chained := node.X.Cmd.(*syntax.BinaryCmd); chained {
			f.statement(node.X, true)
		}
		f.statement(node.Y, noticed)
	}
}

func (f *flow) reportLeftOfAnd(left command) {
	hint, outcome := "put the commands on lines of their own", "the script goes on: set -e does not stop left of &&"
	switch {
	case f.options.Errexit:
	case f.trapsErrors:
		outcome = "the script goes on: a trap on ERR does not run left of &&"
	default:
		hint, outcome = "end the line with || exit 1", "the lines after this one run and nothing reports it"
		if f.signal.Signals {
			hint = "check its status, and signal FAILURE if it fails"
		}
	}
	f.reportUnchecked(rule.UncheckedCommand, left.at, hint, "if %s fails, %s", left.shown(), outcome)
}

func (f *flow) checkCurl(cmd command, outputUsed bool) {
	if !cmd.is("curl") || cmd.mayHideOptions() || cmd.hasLetter("fwI") || cmd.has("--write-out") {
		return
	}
	fails := slices.ContainsFunc(cmd.args, func(arg string) bool { return strings.HasPrefix(arg, "--fail") })
	if !fails && (outputUsed || cmd.hasLetter("oO") || cmd.has("--output", "--remote-name")) {
		f.report(rule.CurlWithoutFail, cmd.at, "add --fail", "curl takes an HTTP error page for the content")
	}
}
