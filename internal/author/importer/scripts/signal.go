package scripts

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// The agent judges a script by its exit status. So a signal of success just goes, and one
// that may tell of failure becomes an exit.

// signalRemover reads a script, or the action of one of its traps.
type signalRemover struct {
	*draft
	result *Result
	// isTrap is set within a trap, and onExit if that runs as the script ends, whose status then stands.
	isTrap, onExit bool
	writesBody     bool
	// known has the script's signals by line, with its variables filled in.
	known map[int]selfsignal.Signal
	edits []edit
}

func removeSignals(d *draft, r *Result) error {
	if err := unwrapCDKInit(d, r); err != nil {
		return err
	}
	s := signalRemover{draft: d, result: r, writesBody: selfsignal.HasBody(d.text), known: map[int]selfsignal.Signal{}}
	for _, c := range selfsignal.CommandsIn([]byte(d.text)) {
		s.known[c.Line] = c.Signal
	}
	walk(d.file, s.visit)
	return d.apply(s.edits)
}

func (s *signalRemover) visit(t trail) bool {
	words, args := command(t.up(0))
	if len(words) == 0 {
		return true
	}
	if words[0] == "trap" && len(words) > 2 && !s.isTrap {
		s.trap(t, words, args)
		return false
	}
	signal, sends := selfsignal.Read(words, s.writesBody)
	if !sends {
		return true
	}
	// A stack may read the data that a signal carries.
	if signal.Wraps || flagValue(words, args, "d", "data") != nil {
		return false
	}
	if signal.Outcome == selfsignal.Success && s.failsBySilence(t) {
		return false
	}
	// What only tells that the call failed goes with it.
	if list, is := t.up(1).(*syntax.BinaryCmd); is && list.Op == syntax.OrStmt && list.X == t.up(0) && onlySays(list.Y) && !hasHereDocument(list) {
		t = t[:len(t)-2]
	}
	text, ok := s.replacement(t, signal, words, args)
	if !ok {
		return false
	}
	s.edits = append(s.edits, replacing(t.up(0), text))
	note := s.note(start(t.up(0)), "the signal, which the agent now sends")
	if known, is := s.known[note.Line]; is && known.Outcome == signal.Outcome {
		signal = known
	}
	s.result.Signals, s.result.Removed = append(s.result.Signals, signal), append(s.result.Removed, note)
	if _, after, _ := t.siblings(); len(t) == 2 && !s.isTrap && signal.Outcome != selfsignal.Failure && slices.ContainsFunc(after, doesWork) {
		message := "commands follow this signal, and the stack now waits for them too"
		if signal.Outcome != selfsignal.Success {
			message += "; they no longer run after the failure that it told of"
		}
		s.result.Notes = append(s.result.Notes, Note{note.Line, message})
	}
	return false
}

func doesWork(statement *syntax.Stmt) bool {
	return !onlyFails(statement, nil) && !doesNothing([]*syntax.Stmt{statement})
}

// flagValue is the word after a flag of cfn-signal, or the flag's own if the value is joined to it.
func flagValue(words []string, args []*syntax.Word, letter, long string) *syntax.Word {
	for i := 1; i < len(words) && path.Base(words[0]) != "curl"; i++ {
		name, _, joined := strings.Cut(words[i], "=")
		if name == "-"+letter || strings.HasPrefix(name, "--") && selfsignal.FlagName(name[2:]) == long {
			if !joined && i+1 < len(words) {
				i++
			}
			return args[i]
		}
	}
	return nil
}

// replacement is what keeps the script failing where the call told of failure.
func (s *signalRemover) replacement(t trail, signal selfsignal.Signal, words []string, args []*syntax.Word) (text string, ok bool) {
	before, after, listed := t.siblings()
	switch {
	case signal.Outcome == selfsignal.Success && len(before) > 0 && len(after) == 0 && mayAnswerNo(before[len(before)-1]):
		return "true", true
	case signal.Outcome == selfsignal.Success:
		return gone, true
	case inSubshell(t):
		return "", false
	case signal.Outcome == selfsignal.Failure && len(t) == 2 && !s.isTrap && slices.ContainsFunc(after, doesWork):
		return "", false // An exit would cut off the rest of the script.
	}
	var steps []string
	if signal.Outcome == selfsignal.Failure {
		if reason := flagValue(words, args, "r", "reason"); reason != nil && !strings.HasPrefix(s.source(reason), "-") {
			steps = append(steps, "echo "+s.source(reason)+" >&2")
		}
		if i := slices.IndexFunc(after, shell.Ends); i < 0 || !exitsBadly(after[i]) {
			steps = append(steps, "exit 1")
		}
	} else if steps, ok = s.passOn(t, words, args, signal.OutcomeAt); !ok {
		return "", false
	}
	switch text = strings.Join(steps, "; "); {
	case text == "":
		return gone, true
	case !listed && (len(steps) > 1 || strings.Contains(text, "||")):
		return "{ " + text + "; }", true
	}
	return text, true
}

// passOn makes an exit of an outcome that is known only when the script runs.
func (s *signalRemover) passOn(t trail, words []string, args []*syntax.Word, at int) (steps []string, ok bool) {
	if at == 0 || path.Base(words[0]) == "aws" {
		return nil, false
	}
	value, flag := s.source(args[at]), words[at-1]
	if strings.HasPrefix(value, "--") {
		flag, value, _ = strings.Cut(value, "=")
	} else if strings.HasPrefix(value, "-") {
		flag, value = value[:2], value[2:]
	}
	if !strings.ContainsAny(value, `"'`) {
		value = `"` + value + `"`
	}
	before, after, _ := t.siblings()
	isLast := len(t) == 2 && len(after) == 0
	ending := s.runsOnExit(t)
	if ending && len(before) > 0 && `"$`+savedStatus(s.source(before[0]))+`"` == strings.NewReplacer("{", "", "}", "").Replace(value) {
		if len(before) == 1 && len(after) == 0 {
			s.edits = append(s.edits, replacing(before[0], gone))
		}
		return nil, true
	}
	switch isStatus := value == `"$?"` || value == `"${?}"`; {
	case strings.HasPrefix(strings.TrimLeft(flag, "-"), "s"):
		return []string{"[ " + value + " = true ] || exit 1"}, true
	case isStatus && ending && len(before) == 0, isStatus && isLast && !s.isTrap:
		return nil, true
	case isStatus && len(t) == 2 && !s.isTrap && s.errexitAfter(before) && (len(before) == 0 || !mayAnswerNo(before[len(before)-1])):
		return nil, true
	case isStatus && len(t) == 2 && len(before) > 0 && isOneCommand(before[len(before)-1]):
		last := end(before[len(before)-1])
		s.edits = append(s.edits, edit{last, last, " || exit"})
		return nil, true
	case isStatus && len(t) == 2 && s.isTrap && !s.onExit && len(after) == 0:
		return []string{"exit $?"}, true
	case isStatus:
		return []string{"exit_status=$?", `[ "$exit_status" -eq 0 ] || exit "$exit_status"`}, true
	case isLast && !s.isTrap:
		return []string{"exit " + value}, true
	case len(after) == 1 && slices.Contains([]string{"exit " + value, "exit " + strings.Trim(value, `"`)}, s.source(after[0])):
		return nil, true
	}
	return []string{fmt.Sprintf("[ %s -eq 0 ] || exit %[1]s", value)}, true
}

// runsOnExit reports a statement of an EXIT trap, or of a function that is only such a trap.
func (s *signalRemover) runsOnExit(t trail) bool {
	function, is := t.up(3).(*syntax.FuncDecl)
	if !is || function.Name == nil {
		return s.onExit && len(t) == 2
	}
	return strings.Count(s.text, function.Name.Value) == 2 && slices.ContainsFunc(s.file.Stmts, func(statement *syntax.Stmt) bool {
		return slices.Equal(shell.Words(statement.Cmd), []string{"trap", function.Name.Value, "EXIT"})
	})
}

var statusAssignment = lazyregexp.New(`^(?:local )?(\w+)="?\$\?"?$`)

// savedStatus is the NAME in NAME=$?, or else "".
func savedStatus(statement string) string {
	if match := statusAssignment().FindStringSubmatch(statement); match != nil {
		return match[1]
	}
	return ""
}

func isOneCommand(statement *syntax.Stmt) bool {
	words, _ := command(statement)
	return len(words) > 0 && !statement.Background && !selfsignal.MaySignal(strings.Join(words, " "))
}

// errexitAfter reports whether set -e is surely on after the script's first statements.
func (d *draft) errexitAfter(statements []*syntax.Stmt) bool {
	_, options := interpreter(d.text)
	for _, statement := range statements {
		for node := range syntax.Preorder(statement) {
			if was := options.Errexit; shell.Program(node) == "set" {
				options.Set(shell.Words(node)[1:])
				options.Errexit = options.Errexit && (was || node == statement.Cmd)
			}
		}
	}
	return options.Errexit
}

// trap rewrites an action in single quotes. It can only drop one that is quoted otherwise.
func (s *signalRemover) trap(t trail, words []string, args []*syntax.Word) {
	if !selfsignal.Has(words[1], s.writesBody) {
		return
	}
	action, err := newDraft(shell.Expand(args[1], func(part syntax.WordPart) string { return s.source(part) }))
	if err != nil {
		return
	}
	line := s.note(start(args[1]), "").Line
	for i := range action.origins {
		action.origins[i] += line - 1
	}
	inner := signalRemover{draft: action, result: &Result{}, isTrap: true, writesBody: s.writesBody, known: s.known}
	inner.onExit = len(words) == 3 && (strings.EqualFold(words[2], "EXIT") || words[2] == "0")
	walk(action.file, inner.visit)
	if len(inner.edits) == 0 || action.apply(inner.edits) != nil || sweep(action) != nil {
		return
	}
	before, _, _ := t.siblings()
	rest := strings.TrimSpace(action.text)
	repeatsErrexit := len(t) == 2 && len(words) == 3 && words[2] == "ERR" && s.errexitAfter(before) && (rest == "exit 1" || rest == "exit $?")
	switch {
	case rest == "" || repeatsErrexit:
		s.edits = append(s.edits, replacing(t.up(0), gone))
	case words[1] == shell.Expand(args[1], func(syntax.WordPart) string { return "" }) || !strings.ContainsAny(rest, "$`"):
		s.edits = append(s.edits, replacing(args[1], shell.Quote(rest)))
	default:
		return
	}
	s.result.Signals = append(s.result.Signals, inner.result.Signals...)
	s.result.Removed = append(s.result.Removed, inner.result.Removed...)
}

// inSubshell reports a place where exit would not end the script.
func inSubshell(t trail) bool {
	return slices.ContainsFunc(t, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell, *syntax.CmdSubst, *syntax.ProcSubst:
			return true
		case *syntax.BinaryCmd:
			return isPipe(node)
		case *syntax.Stmt:
			return node.Background
		}
		return false
	})
}

func exitsBadly(statement *syntax.Stmt) bool {
	words := shell.Words(statement.Cmd)
	return len(words) == 2 && words[0] == "exit" && selfsignal.OfExitCode(words[1]) == selfsignal.Failure
}

// mayAnswerNo reports a statement whose bad status is no failure, even under set -e.
func mayAnswerNo(statement *syntax.Stmt) bool {
	list, is := statement.Cmd.(*syntax.BinaryCmd)
	return statement.Negated || is && list.Op == syntax.AndStmt && onlyAsks(list.X)
}
