package selfsignal

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/shell"
)

const (
	// maxDepth limits scripts within scripts. Deeper ones are matched as text.
	maxDepth = 8
	// maxValue keeps variables that double each other from growing without end.
	maxValue = 4096
	// anyOptions is unknown text that may well change the outcome, as -e does.
	anyOptions = ref.Unknown + "options"
)

// goal is the kind of command that a search finds.
type goal int

const (
	sendings goal = iota
	// placings are the calls of the placers.
	placings
	inits
)

// search reads one shell's commands.
type search struct {
	goal goal
	// helper is the program whose placings are sought.
	helper     string
	writesBody bool
	variables  map[string]string
	// failed has the expansions that surely give the exit status of a failure.
	failed map[*syntax.ParamExp]bool
	depth  int
}

// fresh is the same search in another shell.
func (s *search) fresh() *search {
	return &search{goal: s.goal, helper: s.helper, writesBody: s.writesBody, variables: map[string]string{}, failed: map[*syntax.ParamExp]bool{}}
}

func (s *search) worthReading(text string) bool {
	switch s.goal {
	case placings:
		return strings.Contains(text, "cfn") || strings.Contains(text, "/aws")
	case inits:
		return strings.Contains(text, initmeta.Helper)
	case sendings:
	}
	return s.writesBody || MaySignal(text)
}

func (s *search) script(text string) []Command {
	shebang := shell.ReadShebang(strings.TrimSpace(strings.TrimPrefix(text, "## template: jinja")))
	if program, _ := shebang.Interpreter(); shebang != nil && !shell.IsShell(program) {
		return s.byText(text)
	}
	return s.shell(text)
}

// writtenFile takes a script or a unit to be written so that it runs.
func (s *search) writtenFile(text string) (found []Command) {
	defer func() { found = asGuarded(found) }()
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
	if len(s.variables) == 0 && !s.worthReading(text) {
		return nil
	}
	if s.depth >= maxDepth {
		return s.byText(text)
	}
	file, err := shell.Parse(text)
	if err != nil {
		return s.byText(text)
	}
	s.depth++
	defer func() { s.depth-- }()
	var skipped, guarded map[*syntax.Stmt]bool
	switch s.goal {
	case placings:
		skipped = onlyWithoutHelpers(file)
	case inits:
		guarded = guardedIn(file)
	case sendings:
		guarded = guardedIn(file)
		maps.Copy(s.failed, failedStatuses(file, text, failure))
	}
	// Twice, since a function or a trap may use a variable that is set below it.
	for node := range syntax.Preorder(file) {
		if assign, ok := node.(*syntax.Assign); ok {
			s.remember(assign)
		}
	}
	for node := range syntax.Preorder(file) {
		if loop, ok := node.(*syntax.WordIter); ok && s.goal == placings {
			s.rememberLoop(loop)
		} else if statement, ok := node.(*syntax.Stmt); ok && !skipped[statement] {
			commands := s.statement(statement)
			if guarded[statement] {
				commands = asGuarded(commands)
			}
			found = append(found, commands...)
		}
	}
	return found
}

func (s *search) remember(assign *syntax.Assign) {
	if assign.Name == nil || assign.Naked {
		return
	}
	value := s.text(assign.Value)
	if assign.Array != nil {
		for _, element := range assign.Array.Elems {
			value = strings.TrimSpace(value[:min(len(value), maxValue)] + " " + s.text(element.Value))
		}
	}
	name := assign.Name.Value
	value = value[:min(len(value), maxValue)]
	earlier := s.variables[name]
	changes := earlier != "" && earlier != value
	if !changes || MaySignal(value) {
		s.variables[name] = value
	} else if !MaySignal(earlier) { // Otherwise it may still name the program.
		s.variables[name] = ref.Unknown
	}
	// Only a whole command that is set once is sure to send what it says.
	if (changes || !MaySignal(value)) && (hasOutcome(earlier) || hasOutcome(value)) {
		s.variables[name] = strings.TrimSuffix(s.variables[name], " "+anyOptions) + " " + anyOptions
	}
}

// hasOutcome reports text that may say how a signal turns out.
func hasOutcome(text string) bool {
	words := strings.Fields(text)
	for i := range words {
		if name, _, _ := cutFlag(words, i); slices.Contains([]string{"-e", "--exit-code", "-s", "--success"}, name) {
			return true
		}
	}
	return strings.Contains(text, anyOptions) || strings.Contains(text, "FAILURE")
}

func (s *search) statement(statement *syntax.Stmt) (found []Command) {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return nil
	}
	var words []string
	for _, word := range call.Args {
		if _, splits := shell.Parameter(word); splits {
			words = append(words, strings.Fields(s.text(word))...)
		} else {
			words = append(words, s.text(word))
		}
	}
	found = moved(s.command(words), func(int) int { return int(call.Pos().Line()) })
	for _, redirect := range statement.Redirs {
		if redirect.Hdoc == nil {
			continue
		}
		read := s.writtenFile
		if slices.ContainsFunc(words, shell.IsShell) {
			read = s.shell
		}
		found = append(found, moved(read(s.text(redirect.Hdoc)), func(line int) int {
			return min(int(redirect.Hdoc.Pos().Line())+line-1, int(redirect.Hdoc.End().Line()))
		})...)
	}
	return found
}

// text is as much of a word's value as can be told without running anything.
func (s *search) text(word *syntax.Word) string {
	return shell.Expand(word, func(part syntax.WordPart) string {
		switch part := part.(type) {
		case *syntax.ParamExp:
			return s.parameter(part)
		case *syntax.CmdSubst:
			return shell.LookedUp(part)
		case *syntax.SglQuoted:
			return part.Value
		}
		return ref.Unknown
	})
}

func (s *search) parameter(parameter *syntax.ParamExp) string {
	if parameter.Param == nil {
		return ref.Unknown
	}
	value := s.variables[parameter.Param.Value]
	switch name := parameter.Param.Value; {
	case s.failed[parameter]:
		return "1"
	case value != "":
	case name == "@" || name == "*":
		return anyOptions
	case parameter.Exp == nil:
		return ref.Unknown
	default: // ${SIGNAL:-cfn-signal}
		if value = s.text(parameter.Exp.Word); hasOutcome(value) {
			value += " " + anyOptions
		}
	}
	// The order of assignments is not followed, so no variable is trusted to be the outcome.
	if OfExitCode(value) != Doubtful || OfSuccess(value) != Doubtful {
		return ref.Unknown
	}
	return value
}
