package initspec

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/author/importer/scripts"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// commands makes a step of each. A step's run is bash with errexit, and a command is plain
// /bin/sh, so all but the simplest go into a script.
func (t *translation) commands(config *initmeta.Config) {
	for _, command := range config.Commands {
		if command.Defaults != nil || command.RunAs != "" {
			t.refuse(command.At, "%s has %s", command.Path, either(command.Defaults != nil, "defaults", "runas"))
			continue
		}
		c := commandStep{translation: t, command: command, step: Step{Name: t.stepName(config, command.Name)}}
		c.write()
		t.Steps, t.past = append(t.Steps, c.step), anything
		text := command.Run.Script + strings.Join(command.Run.Argv, " ")
		if t.forgetStopped(text); rebooting().MatchString(text) {
			t.note(command.At, "%s may reboot, and a step that a reboot cuts short runs again: give the step %s reboot: true instead", command.Path, c.step.Name)
		}
	}
}

var (
	stopping  = lazyregexp.New(`\b(?:stop|disable|mask|kill|pkill|killall)\b`)
	rebooting = lazyregexp.New(`(?m)(?:^|[\s;&|/])(?:reboot|shutdown +-r)(?:$|[\s;&|])`)
)

// forgetStopped takes back the check of each service that a command may stop.
func (t *translation) forgetStopped(text string) {
	if stopping().MatchString(text) {
		t.Units = slices.DeleteFunc(t.Units, func(unit string) bool { return strings.Contains(text, strings.TrimSuffix(unit, ".service")) })
	}
}

// commandStep is one command on its way to being a step.
type commandStep struct {
	*translation

	command initmeta.Command
	step    Step
}

func (c *commandStep) write() {
	lines := c.setting()
	if test := c.command.Test; test != nil {
		if text := c.shell(test); isOneProgram(text) {
			lines = append(lines, text+" || exit 0")
		} else {
			// Before ||, a set -e in the test would have no effect.
			lines = append(lines, "(", text, ")", `[ "$?" -eq 0 ] || exit 0`)
		}
	}
	switch text := c.shell(c.command.Run); {
	case c.command.IgnoreErrors && isOneProgram(text):
		lines = append(lines, text+" || true")
	case c.command.IgnoreErrors:
		lines = append(lines, "(", text, ")", "exit 0")
	case lines == nil && isOneProgram(text) && !differsInBash().MatchString(text):
		c.step.Run = text
		return
	default:
		lines = append(lines, text)
	}
	c.step.File, c.step.Script = "steps/"+c.step.Name+".sh", "#!/bin/sh\n"+strings.Join(lines, "\n")+"\n"
	if _, err := shell.Parse(c.step.Script); err != nil {
		c.refuse(c.command.At, "%s is not shell that liftoff can read", c.command.Path)
	}
}

var (
	differsInBash = lazyregexp.New("[\\\\&`]|\\$[('\"]|(?:^|[^$])\\{|^echo -")
	homeFolder    = lazyregexp.New(`^~[\w.-]*(?:/|$)`)
)

// setting gives the lines for cwd and env.
func (c *commandStep) setting() (lines []string) {
	if cwd := c.command.Cwd; cwd != "" {
		home := homeFolder().FindString(cwd)
		if cwd = cwd[len(home):]; cwd != "" {
			cwd = c.words(either(cwd[0] == '-', "./", "") + cwd)
		}
		lines = append(lines, "cd "+home+cwd+" || exit")
	}
	var assignments []string
	for _, variable := range c.command.Env {
		name, value, _ := strings.Cut(variable, "=")
		if !variableName().MatchString(name) {
			c.refuse(c.command.At, "%s has a variable that a shell cannot set", c.command.Path)
		}
		assignments = append(assignments, name+"="+c.words(value))
	}
	if assignments != nil {
		c.note(c.command.At, "%s now gets its env on top of the step's variables, and not in their place", c.command.Path)
		// In one command, so that no value sees another.
		lines = append(lines, "export "+strings.Join(assignments, " "))
	}
	return lines
}

func (c *commandStep) words(list ...string) string {
	return ref.ReplaceFunc(words(list...), func(word string) string { return "${" + c.variable(word, &c.step.Secrets) + "}" })
}

// shell gives a program as shell text that reads its stack values from variables.
func (c *commandStep) shell(program *initmeta.Program) string {
	names := scripts.Names{}
	ref.ReplaceFunc(strings.Join(program.Args(), " "), func(word string) string {
		name := c.variable(word, &c.step.Secrets)
		isReplaced := func(variable string) bool { return strings.HasPrefix(variable, name+"=") && variable != name+"="+word }
		if names[word] = name; scripts.Mentions(program.Script, name) || slices.ContainsFunc(c.command.Env, isReplaced) {
			c.refuse(c.command.At, "%s has a use of its own for the variable %s", c.command.Path, name)
		}
		return word
	})
	if program.Argv != nil {
		if strings.Contains(program.Argv[0], "=") {
			c.refuse(c.command.At, "%s names a program that a shell would take for a variable", c.command.Path)
		}
		// env runs the program itself, where a shell has a command of that name.
		return either(slices.Contains(builtIns, program.Argv[0]), "env ", "") + c.words(program.Argv...)
	}
	text := program.Script
	if len(names) > 0 {
		filled, notes, err := scripts.Fill(text, names)
		if err != nil {
			c.refuse(c.command.At, "in %s, %v", c.command.Path, err)
		}
		for _, note := range notes {
			c.note(c.command.At, "in %s, %s", c.command.Path, note.Message)
		}
		text = filled.Text
	}
	if text = strings.TrimLeft(text, "\n"); strings.HasSuffix(strings.TrimRight(text, " \t\n"), `\`) {
		c.refuse(c.command.At, "%s ends in a backslash", c.command.Path)
	}
	if text = strings.TrimRight(text, "\n"); strings.TrimSpace(text) == "" {
		return "true"
	}
	return text
}

// builtIns are the words that a shell takes for its own, and that differ from a program or change the shell.
var builtIns = strings.Fields(`. : alias case cd command declare do done echo elif else esac eval exec exit export fi for function if
	printf read readonly return set shift source then time trap ulimit umask unset until while`)

// isOneProgram reports a line that can stand before ||, and leaves the shell as it was.
func isOneProgram(text string) bool {
	file, err := shell.Parse(text)
	if err != nil || len(file.Stmts) != 1 || strings.ContainsAny(text, "\n#") {
		return false
	}
	statement := file.Stmts[0]
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	if !isCall || len(call.Args) == 0 || statement.Negated || statement.Semicolon.IsValid() {
		return false
	}
	program := shell.Program(call)
	return program == "echo" || program == "printf" || program != "" && !slices.Contains(builtIns, program)
}
