package script

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// circumstances are how a command comes to run.
type circumstances struct {
	// guarded says that it may never run, and tolerated that the script is ready for it to fail.
	guarded, tolerated bool
	// unawaited says that the script may go on before it ends, and fed that its input is a pipe or a file.
	unawaited, fed bool
	// inBackground says that the script does not wait for it at all, as it does under timeout or in a pipeline.
	inBackground bool
}

// invocation is a simple command in its circumstances.
type invocation struct {
	command
	circumstances

	node *syntax.CallExpr
	// outputs are the files that it is redirected to.
	outputs []string
	// silenced says that its standard output goes to /dev/null.
	silenced bool
}

// wrappers are the words before the command's name, such as sudo -u shop.
func (i invocation) wrappers() []string {
	words := shell.Words(i.node)
	return words[:max(len(words)-len(i.args)-1, 0)]
}

func (i invocation) isBehind(wrapper string) bool {
	return slices.ContainsFunc(i.wrappers(), func(word string) bool { return path.Base(word) == wrapper })
}

// commandRun is a script's commands in the order in which they run. A function's come where it is called.
type commandRun struct {
	calls []invocation
	// surest has the circumstances of each call, by its place. A function's may come to run in several.
	surest map[syntax.Pos]circumstances
	// lastFallbackToken is the place of the last request for a metadata token that is made only on some condition.
	lastFallbackToken syntax.Pos
	// loops are the while and until loops that the script waits for.
	loops     []*syntax.WhileClause
	functions map[string]*syntax.Stmt
	// values has the text of each variable that is given only one.
	values map[string]string

	// read has the last circumstances of each function's body, which is read again only for surer ones.
	read map[string]circumstances
	// mayHaveLeft says that the script, or the function being read, may have ended well by now.
	mayHaveLeft bool
}

// runOf takes the circumstances of the command that runs the script, if another script does.
func runOf(file *syntax.File, around circumstances) *commandRun {
	r := &commandRun{functions: map[string]*syntax.Stmt{}, values: map[string]string{}, read: map[string]circumstances{}}
	var declared []string
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			if node.Name != nil {
				r.functions[node.Name.Value], declared = node.Body, append(declared, node.Name.Value)
			}
		case *syntax.Assign:
			r.assign(node)
		}
	}
	r.list(file.Stmts, around)
	for _, name := range declared { // A trap or a wrapper may call the rest.
		if _, called := r.read[name]; !called {
			r.enter(name, circumstances{guarded: true, unawaited: true, fed: true})
		}
	}
	r.surest = make(map[syntax.Pos]circumstances, len(r.calls))
	for _, call := range r.calls { // A function is read again only for surer ones.
		r.surest[call.at] = call.circumstances
		if call.guarded && asksForToken(call.command) {
			r.lastFallbackToken = call.at
		}
	}
	return r
}

func (r *commandRun) assign(assignment *syntax.Assign) {
	const longest = 256
	if assignment.Name == nil || assignment.Naked {
		return
	}
	name, value := assignment.Name.Value, r.expand(assignment.Value)
	if old, assigned := r.values[name]; assigned && old != value || assignment.Append || assignment.Array != nil || len(value) > longest {
		value = ref.Unknown
	}
	r.values[name] = value
}

// expand is a word's text, with ref.Unknown for each expansion whose value is not known.
func (r *commandRun) expand(word *syntax.Word) string {
	return shell.Expand(word, func(part syntax.WordPart) string {
		parameter, _ := part.(*syntax.ParamExp)
		if value, known := r.values[shell.PlainName(parameter)]; known {
			return value
		}
		return ref.Unknown
	})
}

func (r *commandRun) list(statements []*syntax.Stmt, around circumstances) {
	for _, statement := range statements {
		r.statement(statement, around)
	}
}

func (r *commandRun) statement(statement *syntax.Stmt, around circumstances) {
	around.guarded = around.guarded || r.mayHaveLeft
	around.tolerated = around.tolerated || statement.Negated
	around.unawaited = around.unawaited || statement.Background
	around.inBackground = around.inBackground || statement.Background
	var outputs []string
	silenced := false
	for _, redirect := range statement.Redirs {
		r.substitutions(redirect, around)
		if strings.HasPrefix(redirect.Op.String(), "<") {
			around.fed = true
		} else {
			outputs = append(outputs, r.expand(redirect.Word))
			silenced = silenced || outputs[len(outputs)-1] == "/dev/null" && (redirect.N == nil || redirect.N.Value == "1")
		}
	}
	branch, condition := around, around
	branch.guarded, condition.tolerated = true, true
	switch node := statement.Cmd.(type) {
	case nil, *syntax.FuncDecl, *syntax.CoprocClause:
	case *syntax.CallExpr:
		r.substitutions(node, around)
		r.call(invocation{command: commandOf(node), circumstances: around, node: node, outputs: outputs, silenced: silenced})
	case *syntax.BinaryCmd:
		r.binary(node, around)
	case *syntax.IfClause:
		for clause := node; clause != nil; clause = clause.Else {
			r.list(clause.Cond, condition)
			r.list(clause.Then, branch)
			condition.guarded = true
		}
	case *syntax.CaseClause:
		r.substitutions(node.Word, around)
		for _, item := range node.Items {
			r.list(item.Stmts, branch)
		}
	case *syntax.WhileClause:
		if !around.unawaited {
			r.loops = append(r.loops, node)
		}
		r.list(node.Cond, around) // A retry does not make up for a command that always fails.
		r.list(node.Do, branch)
	default:
		r.substitutions(node, around)
	}
}

// substitutions reads the statements inside a node that does not decide whether they run.
func (r *commandRun) substitutions(root syntax.Node, around circumstances) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ProcSubst:
			r.list(node.Stmts, circumstances{guarded: around.guarded, tolerated: true, unawaited: true, fed: true})
		case *syntax.Stmt:
			r.statement(node, around)
		default:
			return true
		}
		return false
	})
}

func (r *commandRun) binary(node *syntax.BinaryCmd, around circumstances) {
	left, right := around, around
	switch node.Op {
	case syntax.OrStmt:
		left.tolerated, right.guarded = around.tolerated || !givesUp(node.Y), true
	case syntax.AndStmt:
		right.guarded = around.guarded || r.asks(node.X)
	default: // A reader that has seen enough ends the writer.
		left.unawaited, right.fed = around.unawaited || !commandOf(node.Y.Cmd).is("tee", "logger", "cat"), true
	}
	r.statement(node.X, left)
	r.statement(node.Y, right)
}

// asks reports whether a statement may be there for its answer, rather than to do something.
func (r *commandRun) asks(statement *syntax.Stmt) bool {
	const longestChain = 16
	for range longestChain {
		chain, chained := statement.Cmd.(*syntax.BinaryCmd)
		if chained {
			statement = chain.Y
		}
		cmd := commandOf(statement.Cmd)
		if statement.Negated || cmd.name == "" || shell.Asks(cmd.name, cmd.args) || r.functions[cmd.name] != nil || cmd.has("--version") {
			return true
		} else if !chained {
			return false
		}
		statement = chain.X
	}
	return true
}

// givesUp reports whether what follows || ends the script as a failure.
func givesUp(statement *syntax.Stmt) bool {
	if block, is := statement.Cmd.(*syntax.Block); is && len(block.Stmts) > 0 {
		statement = block.Stmts[len(block.Stmts)-1]
	}
	cmd := commandOf(statement.Cmd)
	return cmd.is("exit") && !cmd.has("0") || cmd.is("die", "fail", "fatal", "error_exit")
}

func (r *commandRun) call(call invocation) {
	if r.functions[call.name] != nil && len(call.wrappers()) == 0 {
		r.enter(call.name, call.circumstances)
		return
	}
	call.inBackground = call.inBackground || call.isBehind("sudo") && command{args: call.wrappers()}.has("-b", "--background")
	call.unawaited = call.unawaited || call.detached || call.inBackground || call.isBehind("timeout")
	r.calls = append(r.calls, call)
	if call.is("exit", "return") && (len(call.args) == 0 || call.has("0")) {
		r.mayHaveLeft = true
	}
}

func (r *commandRun) enter(function string, around circumstances) {
	last, called := r.read[function]
	if called && (around != circumstances{} || last == around) {
		return
	}
	r.read[function] = around
	before := r.mayHaveLeft
	r.statement(r.functions[function], around)
	r.mayHaveLeft = before
}
