package selfsignal

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/shell"
)

const (
	cfnSignal = "cfn-signal"
	liftoff   = "liftoff"

	// maxDepth limits scripts within scripts. Deeper ones are matched as text.
	maxDepth = 8
	// maxValue keeps variables that double each other from growing without end.
	maxValue = 4096
)

// Unknown stands for text that is known only on the instance. It is a character
// for private use, which the shell reads as part of a word.
const Unknown = "\uE000"

// Placeholder starts the words that stand for a template's refs. They name no program.
const Placeholder = "liftoffref"

// search reads one shell's commands.
type search struct {
	reach reach
	// variables holds the values that name a signalling program, and in a wide
	// search all others too.
	variables map[string]string
	// failed has the expansions that surely give the exit status of a failure.
	failed map[*syntax.ParamExp]bool
	depth  int
}

func (r reach) search() *search {
	return &search{reach: r, variables: map[string]string{}, failed: map[*syntax.ParamExp]bool{}}
}

func isShell(program string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "ash", "ksh", "zsh"}, path.Base(program))
}

func (s *search) script(text string) []Command {
	first, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(text, "## template: jinja")), "\n")
	if interpreter, named := strings.CutPrefix(first, "#!"); named && !slices.ContainsFunc(strings.Fields(interpreter), isShell) {
		return byText(text)
	}
	return s.shell(text)
}

// writtenFile takes a script or a unit to be written so that it runs.
func (s *search) writtenFile(text string) (found []Command) {
	if strings.HasPrefix(text, "#!") {
		return s.script(text)
	}
	for i, line := range strings.Split(text, "\n") {
		key, command, _ := strings.Cut(strings.TrimSpace(line), "=")
		if strings.HasPrefix(key, "ExecSt") {
			found = append(found, moved(s.shell(strings.TrimLeft(command, "-+!@: ")), func(int) int { return i + 1 })...)
		}
	}
	return found
}

func (s *search) shell(text string) []Command { return s.shellAfter(text, false) }

// shellAfter is told whether the text runs only straight after a failure.
func (s *search) shellAfter(text string, failure bool) (found []Command) {
	if len(s.variables) == 0 && !s.reach.worthReading(text) {
		return nil
	}
	if s.depth >= maxDepth {
		return byText(text)
	}
	file, err := shell.Parse(text)
	if err != nil {
		return byText(text)
	}
	s.depth++
	defer func() { s.depth-- }()
	var skipped map[*syntax.Stmt]bool
	switch s.reach {
	case narrow:
		maps.Copy(s.failed, failedStatuses(file, text, failure))
	case placing:
		skipped = onlyWithoutCFNSignal(file, text)
	case wide:
	}
	// Twice, since a function or a trap may use a variable that is set below it.
	for node := range syntax.Preorder(file) {
		if assign, ok := node.(*syntax.Assign); ok {
			s.remember(assign)
		}
	}
	for node := range syntax.Preorder(file) {
		if loop, ok := node.(*syntax.WordIter); ok && s.reach == placing {
			s.rememberLoop(loop)
		} else if statement, ok := node.(*syntax.Stmt); ok && !skipped[statement] {
			found = append(found, s.statement(statement)...)
		}
	}
	return found
}

func (s *search) remember(assign *syntax.Assign) {
	value := s.text(assign.Value)
	if assign.Array != nil {
		var words []string
		for _, element := range assign.Array.Elems {
			words = append(words, s.text(element.Value))
		}
		value = strings.Join(words, " ")
	}
	if assign.Name == nil || assign.Naked {
		return
	}
	name := assign.Name.Value
	value = value[:min(len(value), maxValue)]
	switch earlier := s.variables[name]; {
	case s.reach == narrow && mayChangeOutcome(earlier, value):
		s.variables[name] = withAnyOptions(earlier, value)
	case mentionsSignal(value):
		s.variables[name] = value
	case s.reach == narrow || mentionsSignal(earlier):
	case earlier == "" || earlier == value:
		s.variables[name] = value
	default:
		s.variables[name] = Unknown
	}
}

func (s *search) statement(statement *syntax.Stmt) (found []Command) {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return nil
	}
	var words []string
	for _, word := range call.Args {
		if text := s.text(word); isSplit(word) {
			words = append(words, strings.Fields(text)...)
		} else {
			words = append(words, text)
		}
	}
	found = moved(s.signals(words), func(int) int { return int(call.Pos().Line()) })
	for _, redirect := range statement.Redirs {
		if redirect.Hdoc == nil {
			continue
		}
		read := s.writtenFile
		if slices.ContainsFunc(words, isShell) {
			read = s.shell
		}
		found = append(found, moved(read(s.text(redirect.Hdoc)), func(line int) int {
			return min(int(redirect.Hdoc.Pos().Line())+line-1, int(redirect.Hdoc.End().Line()))
		})...)
	}
	return found
}

// isSplit reports a word that may expand to several: $command, or "${command[@]}".
func isSplit(word *syntax.Word) bool {
	part := word.Parts[0]
	quoted, isQuoted := part.(*syntax.DblQuoted)
	if isQuoted && len(quoted.Parts) == 1 {
		part = quoted.Parts[0]
	}
	parameter, ok := part.(*syntax.ParamExp)
	return ok && (!isQuoted || parameter.Index != nil)
}

// text is as much of a word's value as can be told without running anything.
func (s *search) text(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	var text strings.Builder
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(s.text(&syntax.Word{Parts: part.Parts}))
		case *syntax.ParamExp:
			text.WriteString(s.parameter(part))
		case *syntax.CmdSubst:
			text.WriteString(LookedUp(part))
		default:
			text.WriteString(Unknown)
		}
	}
	return text.String()
}

func (s *search) parameter(parameter *syntax.ParamExp) string {
	switch name := nameOf(parameter); {
	case s.failed[parameter]:
		return "1"
	case s.variables[name] != "":
		return s.variables[name]
	case s.reach == narrow && (name == "@" || name == "*"):
		return anyOptions
	case parameter.Exp == nil:
		return Unknown
	}
	fallback := s.text(parameter.Exp.Word) // ${SIGNAL:-cfn-signal}
	if s.reach == narrow {
		return onlyAsProgram(fallback)
	}
	return fallback
}

func nameOf(parameter *syntax.ParamExp) string {
	if parameter.Param == nil {
		return ""
	}
	return parameter.Param.Value
}

// LookedUp is the program that $(which NAME) and its like find, or else Unknown.
func LookedUp(substitution *syntax.CmdSubst) string {
	if len(substitution.Stmts) == 1 {
		command := substitution.Stmts[0].Cmd
		if either, ok := command.(*syntax.BinaryCmd); ok {
			command = either.X.Cmd
		}
		if call, ok := command.(*syntax.CallExpr); ok && len(call.Args) > 1 && slices.Contains([]string{"which", "command", "type"}, call.Args[0].Lit()) {
			return call.Args[len(call.Args)-1].Lit()
		}
	}
	return Unknown
}
