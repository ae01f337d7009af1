package signalflow

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/shell"
)

func (t *tracer) call(s state, node *syntax.CallExpr, c scope) []state {
	if len(node.Args) == 0 {
		return t.assign(s, node.Assigns, "an assignment", c)
	}
	e := t.expander(s, c)
	words, at := e.fields(node.Args), c.place(node)
	if s = e.state; t.fuel < 0 {
		return nil
	} else if len(words) == 0 {
		return []state{s.passed("an empty command")}
	}
	if body := t.functions[words[0].text]; body != nil {
		return t.function(s, body, words[1:], c)
	}
	if states, is := t.builtin(s, words, at, c); is {
		return states
	}
	states := t.program(s, words, at, c)
	if words[0].text == "exec" && len(words) > 1 {
		return t.then(states, func(s state) []state {
			s.jump, s.ender = replaced, site{at: at, name: "exec"}
			return []state{s}
		})
	}
	return states
}

// builtin runs the commands that steer the shell.
func (t *tracer) builtin(s state, words []value, at syntax.Pos, c scope) (states []state, is bool) {
	name, args := words[0].text, words[1:]
	switch name {
	case "exit", "return":
		return []state{s.ended(name, args, at)}, true
	case "break", "continue":
		if s.jump, s.levels = breaking, countIn(args); name == "continue" {
			s.jump = continuing
		}
	case "shift":
		s.shifted += countIn(args)
	case "set":
		s.options.Set(textsOf(args))
	case "shopt":
		s.inheritErrexit = s.inheritErrexit || slices.Contains(textsOf(args), "inherit_errexit")
	case "false":
		s.status = value{text: "1", computed: true}
		return []state{s}, true
	case "[", "test":
		e := t.expander(s, c)
		return e.answer(e.testWords(name, args)), true
	case "trap":
		return t.setTrap(s, args, at), true
	case "eval":
		return t.eval(s, args, at, c), true
	case "unset", "read", "mapfile", "readarray", "getopts":
		return t.forget(s, name, args, c), true
	default:
		return nil, false
	}
	return []state{s.passed(name)}, true
}

func countIn(args []value) int {
	if len(args) > 0 {
		if count, err := strconv.ParseUint(args[0].text, 10, 8); err == nil && count > 0 {
			return int(count)
		}
	}
	return 1
}

// ended is the state after exit or return.
func (s state) ended(name string, args []value, at syntax.Pos) state {
	if s.jump = returning; name == "exit" {
		s.jump, s.ender = exiting, site{at: at, name: name}
	}
	if len(args) > 0 {
		s.status = args[0]
		s.status.computed = true
		// A status that the script makes up for a failure stands for that failure.
		s.status.failed = s.status.failed || s.fault == seen && !s.succeeded()
	}
	return s
}

func (t *tracer) forget(s state, name string, args []value, c scope) []state {
	content := value{text: unknown}
	if name == "unset" {
		content = value{}
	}
	for _, arg := range args {
		s = t.assigned(s, arg.text, content)
	}
	if c.tested {
		return []state{s.answered(true), s.answered(false)}
	}
	return []state{s.passed(name)}
}

func (t *tracer) setTrap(s state, args []value, at syntax.Pos) []state {
	if len(args) > 0 && args[0].text == "--" {
		args = args[1:]
	}
	var action *trap
	if len(args) > 1 && args[0].text == "-p" {
		args = nil
	} else if len(args) > 1 && args[0].text != "-" {
		if action = t.parse(args[0], at); action == nil || args[0].text == unknown {
			t.partial = true
			return nil
		}
		args = args[1:]
	}
	for _, condition := range args {
		switch strings.ToUpper(condition.text) {
		case "EXIT", "0":
			s.onExit = action
		case "ERR":
			s.onError = action
		}
	}
	return []state{s.passed("trap")}
}

func (t *tracer) eval(s state, args []value, at syntax.Pos, c scope) []state {
	text := t.parse(value{text: strings.Join(textsOf(args), " ")}, at)
	if c.depth++; text == nil || c.depth > maxCalls {
		t.partial = true
		return nil
	}
	c.anchor = at
	return t.list(s, text.statements, c)
}

// program runs whatever is not the shell's own.
func (t *tracer) program(s state, words []value, at syntax.Pos, c scope) []state {
	texts, _ := shell.Unwrap(textsOf(words))
	words = words[len(words)-len(texts):]
	name := path.Base(texts[0])
	if sent, signals := t.readSignal(words); signals {
		return t.send(s, sent, site{at: at, name: name}, c)
	}
	switch {
	case t.maySignal(name, texts):
		return t.send(s, signal{Signal: selfsignal.Signal{Outcome: selfsignal.Doubtful}}, site{at: at, name: name}, c)
	case (name == "source" || name == ".") && !setsEnvironment(texts):
		// It may bring its own traps and helpers.
		t.partial = true
		return nil
	case shell.Harmless(name) && (name != "wait" || len(texts) == 1), c.filtering && shell.Filters(name):
		return []state{s.passed(name)}
	}
	for _, word := range words {
		s = s.looked(value{failed: word.failed})
	}
	switch asks := shell.Asks(name, texts[1:]); {
	case asks && needOf(texts, c) == installsProgram && !c.tested:
		return []state{s.answered(true)}
	case asks, c.polling:
		return []state{s.answered(true), s.answered(false)}
	case c.calm:
		return []state{s.answered(true).passed(shown(name))}
	case s.fault == unseen || s.sent != unsent:
		return []state{s.answered(true)}
	}
	failed := s.answered(false)
	failed.status.failed, failed.fault, failed.fresh, failed.misled = true, unseen, true, ""
	failed.relaxed, failed.need, failed.culprit = s.options.Relaxed, needOf(texts, c), site{at: at, name: shown(name)}
	if c.tested && s.options.Errexit {
		failed.culprit.hidden = inTested
	}
	return []state{s.answered(true), failed}
}

func needOf(words []string, c scope) need {
	installs := slices.ContainsFunc(words[1:], func(word string) bool {
		name := path.Base(word)
		return strings.Contains(word, "cfn-bootstrap") || name == "cfn-signal" || strings.HasPrefix(name, "liftoff") && !ref.Starts(name)
	})
	switch {
	case installs:
		return installsProgram
	case c.needed:
		return givesArgument
	}
	return notNeeded
}

func setsEnvironment(words []string) bool {
	return len(words) > 1 && slices.ContainsFunc([]string{"/etc/", "env", "profile", "shrc", "activate", "nvm", ".conf"},
		func(part string) bool { return strings.Contains(words[1], part) })
}

// maySignal reports a command that signals in a way that is not followed: through
// another shell, or a script of its own.
func (t *tracer) maySignal(name string, words []string) bool {
	if (name == "sh" || name == "bash") && len(words) > 1 {
		name = path.Base(words[1])
	}
	return t.helpers[name] || strings.Contains(name, "signal") && name != "cfn-signal" ||
		slices.ContainsFunc(words, selfsignal.MaySignal) && selfsignal.Has(shell.Quote(words...), t.writesBody)
}

func shown(name string) string {
	if strings.Contains(name, nonzero) {
		name = ""
	}
	return shell.Shown(name)
}

// send notes a signal. The stack believes the first, so only a path that has sent
// FAILURE goes on, to see what it tells another target.
func (t *tracer) send(s state, sent signal, by site, c scope) []state {
	t.signals++
	target := sent.Resource + " " + sent.Handle
	if s.sent == unsent {
		t.noteSignal(s, sent, by, c.trap)
		s.sent, s.target = sent.Outcome, target
	} else if target != s.target && sent.Outcome == selfsignal.Success && sent.status.masks == aSignal {
		t.wrong.consider(outcome{call: by, masks: aSignal})
	}
	if s.sent != selfsignal.Failure {
		s.jump = settled
	}
	return []state{s.passed(aSignal)}
}
