package script

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// run is a command that has a shell run a text which the user data holds.
type run struct {
	*source
	circumstances

	call *syntax.CallExpr
	// shell is the program that reads the text. It is "" where the #! line decides.
	shell   string
	options shell.Options
	// given are the words of its wrappers, such as env A=b. asLogin says that one sets a login's variables.
	given   []string
	asLogin bool
	// isFile says that the text was written to a file, and sourced that the same shell reads it.
	isFile, sourced bool
}

// loginShell stands for the shell of the user that su or sudo changes to, which is bash as a rule.
const loginShell = "bash"

// runFinder goes through a script in order, keeping track of the files that it writes.
type runFinder struct {
	*checker
	folder string
	found  map[syntax.Pos]run
}

// runsIn finds the runs by the place of their command.
func (c *checker) runsIn(file *syntax.File) map[syntax.Pos]run {
	f := runFinder{checker: c, folder: "/", found: map[syntax.Pos]run{}}
	if c.outer != nil {
		f.folder = ref.Unknown
	}
	feeders := map[*syntax.Stmt]*syntax.Stmt{}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.BinaryCmd:
			if node.Op == syntax.Pipe {
				feeders[node.Y] = node.X
			}
		case *syntax.Stmt:
			var piped *source
			if feeder := feeders[node]; feeder != nil {
				piped = f.output(feeder)
			}
			f.statement(node, piped)
		}
	}
	for _, call := range c.commands.calls {
		if found, runs := f.found[call.at]; runs {
			found.circumstances = call.circumstances
			found.unawaited = call.unawaited || call.isBehind("timeout")
			f.found[call.at] = found
		}
	}
	return f.found
}

// statement takes what a pipe gives it, if that is known.
func (f *runFinder) statement(statement *syntax.Stmt, piped *source) {
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	cmd := commandOf(statement.Cmd)
	input := f.input(statement, piped)
	if isCall && len(call.Args) > 0 {
		if found := f.runBy(cmd, input, run{call: call}); found.source != nil {
			f.found[cmd.at] = found
		} else {
			f.noteOperands(cmd, call, input)
		}
	}
	for _, redirect := range statement.Redirs {
		if redirect.Op == syntax.AppOut || redirect.Op == syntax.RdrOut {
			name := f.pathOf(redirect.Word)
			if f.written[name] = nil; redirect.Op == syntax.RdrOut && redirect.N == nil && name != "/dev/null" {
				f.written[name] = f.output(statement)
			}
		}
	}
}

// noteOperands follows what a command does to the files that it names.
func (f *runFinder) noteOperands(cmd command, call *syntax.CallExpr, input *source) {
	if cmd.is("chmod", "chown", "chgrp", "rm", "cat", "ls", "echo", "[", "test") {
		return
	}
	for _, word := range call.Args[len(call.Args)-len(cmd.args):] {
		switch name := f.pathOf(word); {
		case strings.HasPrefix(shell.Text(word), "-"):
		case cmd.is("cd", "pushd"):
			f.folder = name
		case cmd.is("tee") && !cmd.hasLetter("a") && !cmd.has("--append"):
			f.written[name] = input
		default:
			f.written[name] = nil // It may edit the file, as sed -i does.
		}
	}
}

func (f *runFinder) runBy(cmd command, input *source, found run) run {
	all := shell.Words(found.call)
	unwrapped, _ := shell.Unwrap(all)
	words := found.call.Args[len(all)-len(unwrapped):]
	found.given, found.asLogin = all[:len(all)-len(unwrapped)], setsLogin(all)
	switch i := shell.Inline(cmd.words()); {
	case i >= 0:
		if found.shell = loginShell; shell.IsShell(cmd.name) {
			found.shell = cmd.name
			found.options.Set(cmd.args[:i-1])
		}
		found.source = f.sourceOf(shell.Argument(words[i]), words[i].Pos())
	case shell.IsShell(cmd.name):
		options, operand := shellOperand(cmd.args)
		found.shell, found.source = cmd.name, input
		found.options.Set(options)
		if operand >= 0 {
			found.source, found.isFile = f.file(words[operand+1]), true
		}
	case cmd.is("su", "runuser"), cmd.is("sudo") && (cmd.hasLetter("is") || cmd.has("--login", "--shell")):
		found.shell, found.source = loginShell, input
	case cmd.is(".", "source") && len(words) > 1:
		found.source, found.isFile, found.sourced = f.file(words[1]), true, true
	case strings.Contains(shell.Text(words[0]), "/") || cmd.name == "":
		found.source, found.isFile = f.file(words[0]), true
	default:
		for _, folder := range []string{"/usr/local/sbin/", "/usr/local/bin/", "/usr/sbin/", "/usr/bin/"} {
			if found.source == nil {
				found.source, found.isFile = f.fileAt(folder+cmd.name), true
			}
		}
	}
	return found
}

// shellOperand splits a shell's arguments. operand is -1 if it reads its input.
func shellOperand(args []string) (options []string, operand int) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "-" || shell.HasLetter(arg, "s"):
			return args[:i+1], -1
		case shell.HasLetter(arg, "oO"):
			i++
		case !strings.HasPrefix(arg, "-"):
			return args[:i], i
		}
	}
	return args, -1
}

// input is what a statement reads, if that is known.
func (f *runFinder) input(statement *syntax.Stmt, piped *source) *source {
	for _, redirect := range slices.Backward(statement.Redirs) {
		if redirect.N != nil {
			continue
		}
		if passage, isDocument := shell.Document(redirect); isDocument {
			return f.sourceOf(passage, redirect.Pos())
		} else if redirect.Op == syntax.RdrIn {
			return f.file(redirect.Word)
		}
	}
	return piped
}

// output is what a statement prints, if that is known.
func (f *runFinder) output(statement *syntax.Stmt) *source {
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	switch cmd := commandOf(statement.Cmd); {
	case !isCall:
	case cmd.is("cat") && len(cmd.args) == 0:
		return f.input(statement, nil)
	case cmd.is("cat") && len(cmd.args) == 1:
		return f.file(call.Args[len(call.Args)-1])
	case cmd.is("echo") && len(cmd.args) == 1 && !strings.Contains(cmd.args[0], `\`): // Shells differ on backslashes.
		word := call.Args[len(call.Args)-1]
		return f.sourceOf(shell.Argument(word), word.Pos())
	}
	return nil
}

func (f *runFinder) sourceOf(passage shell.Passage, start syntax.Pos) *source {
	return &source{text: passage.Text, locate: func(line, column int) diag.Position {
		if len(passage.Lines) == 0 {
			return f.locate(start)
		}
		outer := passage.Lines[min(max(line, 1), len(passage.Lines))-1]
		if outer == int(start.Line()) {
			return f.locate(start)
		}
		return f.Locate(outer, column)
	}}
}

func (f *runFinder) file(word *syntax.Word) *source { return f.fileAt(f.pathOf(word)) }

func (f *runFinder) fileAt(name string) *source {
	for script := f.checker; script != nil; script = script.outer {
		if content, touched := script.written[name]; touched {
			return content
		}
	}
	return f.Provided.files[name]
}

// pathOf gives two words the same path if they name the same variables.
func (f *runFinder) pathOf(word *syntax.Word) string {
	name := shell.Expand(word, func(part syntax.WordPart) string {
		if parameter, is := part.(*syntax.ParamExp); is && shell.PlainName(parameter) != "" {
			return ref.Named(parameter.Param.Value)
		}
		return ref.Named(part.Pos().String())
	})
	if path.IsAbs(name) || ref.Starts(name) || strings.HasPrefix(name, "~") || len(f.folder) > maxPath {
		return path.Clean(name)
	}
	return path.Join(f.folder, name)
}

// maxPath is Linux's limit, and keeps a long row of cd commands cheap.
const maxPath = 4096
