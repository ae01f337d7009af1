package scripts

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/mime"
)

// halves is a script cut round its call of cfn-init. One that is not cut has only before.
type halves struct{ before, call, after *draft }

// functions are those that a script declares at its top level.
type functions map[string]*syntax.Stmt

func split(d *draft, r *Result) (h halves, err error) {
	calls := selfsignal.InitCommands([]mime.Part{{Type: "text/x-shellscript", Body: []byte(d.text)}})
	if len(calls) == 0 {
		return halves{before: d}, nil
	}
	unsplit := func(line int, why string) (halves, error) {
		r.Unsplit = &Note{line, why}
		return halves{before: d}, nil
	}
	line := d.origins[calls[len(calls)-1].Line-1]
	if len(calls) > 1 {
		return unsplit(line, "the script runs cfn-init more than once")
	}
	all, declared := d.file.Stmts, functions{}
	var call *syntax.Stmt
	at := slices.IndexFunc(all, func(statement *syntax.Stmt) bool {
		if function, is := statement.Cmd.(*syntax.FuncDecl); is && function.Name != nil {
			declared[function.Name.Value] = statement
		}
		call = plainInit(statement, declared)
		return call != nil
	})
	if at < 0 {
		return unsplit(line, "cfn-init runs within another command, or the script handles its failure")
	}
	words, args := command(call)
	if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, ref.Unknown) }) {
		return unsplit(line, "the arguments of cfn-init are worked out by the script")
	}
	if lead := d.text[start(call):start(args[0])]; lead != "" && strings.TrimSpace(lead) != "sudo" {
		return unsplit(line, "cfn-init is run with settings of its own")
	}
	before, after := all[:at], all[at+1:]
	if len(after) > 0 && !doesNothing(after) && readsStatus(d, after[0]) {
		return unsplit(line, "the script reads cfn-init's exit status, and handles its failure")
	}
	carried := carriedOver(d, before, after, declared)
	if node, why := crossing(d, before, slices.Concat(carried, after)); why != "" {
		return unsplit(d.note(start(node), "").Line, why)
	}

	if h, err = cutRound(d, at, args, carried); err != nil {
		return h, err
	}
	r.Init = &Init{Line: line}
	r.Init.Call, _ = initmeta.ReadCall(words)
	r.Init.Words = words
	if i := slices.IndexFunc(before, redirectsShell); i >= 0 {
		r.Notes = append(r.Notes, d.note(start(before[i]), "this redirection ends where cfn-init ran; later output is in the logs of the steps"))
	}
	return h, nil
}

// cutRound cuts at a top-level statement, whose call of cfn-init has args. The second half repeats what is carried.
func cutRound(d *draft, at int, args []*syntax.Word, carried []*syntax.Stmt) (h halves, err error) {
	before := d.file.Stmts[:at]
	cut := d.deletion(d.file.Stmts[at], before)
	edits := []edit{{cut.start, len(d.text), ""}}
	if at > 0 && mayAnswerNo(before[at-1]) {
		edits[0].text = "\ntrue\n"
	}
	for i, statement := range before {
		// A function such as error_exit is of no use once its only caller is gone.
		if function, is := statement.Cmd.(*syntax.FuncDecl); is && function.Name != nil && onlyFails(function.Body, nil) &&
			strings.Count(d.text[:cut.start], function.Name.Value) == 1 {
			edits = append(edits, d.deletion(statement, before[:i]))
		}
	}
	if h.before, err = d.edited(edits); err != nil {
		return h, err
	}
	if h.after, err = d.edited(keeping(d, carried, cut.end)); err != nil {
		return h, err
	}
	h.call, err = d.edited(oneLine(d, args))
	return h, err
}

// readsStatus looks at a statement's first line, where $? can only be that of the one before.
func readsStatus(d *draft, statement *syntax.Stmt) bool {
	line, _, _ := strings.Cut(d.source(statement), "\n")
	return strings.Contains(line, "$?") || strings.Contains(line, "${?}") || strings.Contains(line, "PIPESTATUS")
}

func redirectsShell(statement *syntax.Stmt) bool {
	return shell.Program(statement.Cmd) == "exec" && len(statement.Redirs) > 0
}

// plainInit is the call in a statement that only runs cfn-init, and perhaps fails with it.
func plainInit(statement *syntax.Stmt, declared functions) *syntax.Stmt {
	if statement.Background || statement.Negated {
		return nil
	}
	if list, is := statement.Cmd.(*syntax.BinaryCmd); is && list.Op == syntax.OrStmt && onlyFails(list.Y, declared) {
		statement = list.X
	}
	words, _ := command(statement)
	if call, runs := initmeta.ReadCall(words); !runs || call.File == "-" {
		return nil
	}
	return statement
}

// onlyFails reports a statement that does no more than say something and exit.
func onlyFails(statement *syntax.Stmt, declared functions) bool {
	if block, is := statement.Cmd.(*syntax.Block); is {
		last := len(block.Stmts) - 1
		return last >= 0 && onlyFails(block.Stmts[last], declared) && !slices.ContainsFunc(block.Stmts[:last], func(s *syntax.Stmt) bool {
			return !slices.Contains([]string{"echo", "printf", "logger"}, shell.Program(s.Cmd))
		})
	}
	if function := declared[shell.Program(statement.Cmd)]; function != nil {
		return onlyFails(function.Cmd.(*syntax.FuncDecl).Body, nil)
	}
	words := shell.Words(statement.Cmd)
	return len(words) > 0 && words[0] == "exit" && words[len(words)-1] != "0"
}

// carriedOver has what the second half repeats of the first: the shell's options, and the functions that it needs.
func carriedOver(d *draft, before, after []*syntax.Stmt, declared functions) []*syntax.Stmt {
	if doesNothing(after) {
		return nil
	}
	needed := map[*syntax.Stmt]bool{}
	for pending := []string{d.text[start(after[0]):]}; len(pending) > 0; pending = pending[1:] {
		for name, function := range declared {
			if !needed[function] && strings.Contains(pending[0], name) {
				needed[function], pending = true, append(pending, d.source(function))
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(before), func(s *syntax.Stmt) bool {
		return !needed[s] && shell.Program(s.Cmd) != "set" && shell.Program(s.Cmd) != "shopt"
	})
}

// crossing finds what the first half leaves in its shell for cfn-init or for the second half.
func crossing(d *draft, before, after []*syntax.Stmt) (found syntax.Node, why string) {
	var later strings.Builder
	if !doesNothing(after) {
		for _, statement := range after {
			later.WriteString(d.text[start(statement):statement.End().Offset()] + "\n")
		}
	}
	walk(&syntax.File{Stmts: before}, func(t trail) bool {
		if why != "" || inSubshell(t[:len(t)-1]) {
			return false
		}
		found, why = t.up(0), lastingEffect(t, later.String())
		for _, name := range assigned(t) {
			if slices.Contains([]string{"PATH", "HOME", "LANG", "LC_ALL"}, name) {
				why = "cfn-init's commands inherit " + name
			} else if plainWord().MatchString(name) && Mentions(later.String(), name) {
				why = "the variable " + name + " is used both before and after cfn-init"
			}
		}
		return true
	})
	return found, why
}

// assigned has the variables that the last node of a trail may set in its shell.
func assigned(t trail) []string {
	switch node := t.up(0).(type) {
	case *syntax.Assign:
		if node.Name != nil && len(shell.Words(t.up(1))) == 0 {
			return []string{node.Name.Value}
		}
	case *syntax.WordIter:
		return []string{node.Name.Value}
	case *syntax.CallExpr:
		if slices.Contains([]string{"read", "mapfile", "readarray"}, shell.Program(node)) {
			return shell.Words(node)[1:]
		}
	}
	return nil
}

// lastingEffect says how the last node of a trail bears on cfn-init or on the later text, if it does.
func lastingEffect(t trail, later string) string {
	switch node := t.up(0).(type) {
	case *syntax.Stmt:
		if node.Background && (strings.Contains(later, "wait") || strings.Contains(later, "$!")) {
			return "the script waits after cfn-init for a command that it starts before"
		}
	case *syntax.DeclClause:
		if node.Variant.Value == "export" || slices.ContainsFunc(node.Args, func(a *syntax.Assign) bool { return a.Naked && shell.HasLetter(shell.Text(a.Value), "x") }) {
			return "cfn-init's commands inherit what the script exports"
		}
	case *syntax.CallExpr:
		switch program, words := shell.Program(node), shell.Words(node); program {
		case "cd", "pushd", "umask", "ulimit", "source", ".", "eval", "trap":
			return "the effect of `" + program + "` lasts beyond cfn-init"
		case "set":
			_, isTopLevel := t.up(2).(*syntax.File)
			if !isTopLevel && later != "" || slices.ContainsFunc(words, func(word string) bool { return word == "allexport" || shell.HasLetter(word, "a") }) {
				return "the effect of `set` lasts beyond cfn-init"
			}
		case "exit":
			if len(words) > 1 && words[1] == "0" {
				return "the script may end well without running cfn-init"
			}
		}
	}
	return ""
}

// keeping deletes all before an offset but the #! line and some statements.
func keeping(d *draft, statements []*syntax.Stmt, offset int) []edit {
	head, _ := cutHead(d.text)
	var edits []edit
	at := 0
	for _, statement := range statements {
		edits = append(edits, edit{at, start(statement), head})
		at, head = end(statement), "\n"
	}
	return append(edits, edit{at, offset, head})
}

// oneLine deletes all but some words, and the line breaks between them.
func oneLine(d *draft, words []*syntax.Word) []edit {
	edits := []edit{{0, start(words[0]), ""}, {end(words[len(words)-1]), len(d.text), ""}}
	for i, word := range words[1:] {
		edits = append(edits, edit{end(words[i]), start(word), " "})
	}
	return edits
}
