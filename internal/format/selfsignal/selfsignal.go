// Package selfsignal says what counts as sending a signal: cfn-signal, liftoff signal,
// liftoff exec, aws cloudformation signal-resource, and curl to a wait handle. It finds
// the places where user data does so, where it gives itself a cfn-signal, and where it runs cfn-init.
package selfsignal

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// Call is one command that signals.
type Call struct {
	// Part is an index into the parts that were searched.
	Part int
	// Line counts from 1 within the part's body.
	Line int
}

// Command is a Call with its words, from the program on, and what it sends.
// ref.Unknown stands for whatever is known only on the instance.
type Command struct {
	Call
	Signal
	Words []string
	// Guarded says that it may not be reached, or that its failure is expected.
	Guarded bool
}

// Commands searches the scripts, the boothooks, and in cloud-config the commands
// and the scripts and units that it writes. It leaves out the agent's own boothook.
func Commands(parts []mime.Part) []Command { return searchParts(parts, search{goal: sendings}) }

// CommandsIn searches one script, which is shell unless its #! line says otherwise.
func CommandsIn(script []byte) []Command {
	return Commands([]mime.Part{{Type: mime.TypeScript, Body: script}})
}

// Has reports whether a piece of a shell script signals. writesBody is as for Read.
func Has(script string, writesBody bool) bool {
	return len((&search{writesBody: writesBody}).fresh().shell(script)) > 0
}

// Calls is where the Commands are, in order, with each line once.
func Calls(parts []mime.Part) []Call { return callsOf(Commands(parts)) }

// CallsIn is Calls for one script.
func CallsIn(script []byte) []Call { return callsOf(CommandsIn(script)) }

// MaySendSuccess reports whether the parts have a call that is not sure to send
// FAILURE. Only then can the SUCCESS be left to them.
func MaySendSuccess(parts []mime.Part) bool {
	return slices.ContainsFunc(Commands(parts), func(c Command) bool { return c.Outcome != Failure })
}

// MayTellStack is [MaySendSuccess] without the calls of curl, which reach only a handle.
func MayTellStack(parts []mime.Part) bool {
	return slices.ContainsFunc(Commands(parts), func(c Command) bool { return c.Outcome != Failure && path.Base(c.Words[0]) != "curl" })
}

func searchParts(parts []mime.Part, sought search) (commands []Command) {
	for i, part := range parts {
		var found []Command
		text := string(part.Body)
		s := search{goal: sought.goal, helper: sought.helper, writesBody: HasBody(text)}
		switch kind := part.RenderedType(); {
		case part.Dropped || !s.worthReading(text) || kind == mime.TypeBoothook && plan.IsBoothook(part.Body):
		case kind == mime.TypeCloudConfig:
			found = s.config(part.Body)
		case kind == mime.TypeBoothook || mime.Part{Type: kind}.IsScript():
			found = s.fresh().script(text)
		}
		// Then whichever body curl takes from a file says FAILURE.
		onlyFailures := len(found) > 0 && !strings.Contains(text, "SUCCESS") && strings.Contains(bodyStatus().FindString(text), "FAILURE")
		for _, command := range found {
			if command.Part = i; onlyFailures && path.Base(command.Words[0]) == "curl" {
				command.Outcome = Failure
			}
			commands = append(commands, command)
		}
	}
	return commands
}

func callsOf(commands []Command) (calls []Call) {
	for _, command := range commands {
		calls = append(calls, command.Call)
	}
	slices.SortFunc(calls, func(a, b Call) int { return cmp.Or(a.Part-b.Part, a.Line-b.Line) })
	return slices.Compact(calls)
}

// moved gives each command the line on which it stands in the text around its own.
func moved(commands []Command, outer func(line int) int) []Command {
	for i := range commands {
		commands[i].Line = outer(commands[i].Line)
	}
	return commands
}

func (s *search) config(body []byte) []Command {
	root, _ := yamlx.Parse(body, yamlx.InFile(""))
	if root == nil {
		return s.byText(string(bytes.TrimRight(body, "\n")))
	}
	found := slices.Concat(s.entries(root.Get("bootcmd")), s.entries(root.Get("runcmd")))
	for _, file := range root.Get("write_files").List() {
		if content := file.Get("content"); content != nil {
			found = append(found, moved(s.fresh().writtenFile(content.Text), func(line int) int { return content.LineAt(line).Line })...)
		}
	}
	return found
}

func (s *search) entries(entries *yamlx.Node) []Command {
	list := shell.Join(entries.List())
	return moved(s.fresh().shell(list.Text), func(line int) int { return list.Locate(line, 0).Line })
}
