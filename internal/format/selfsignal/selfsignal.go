// Package selfsignal finds the places where user data sends its own signal,
// with cfn-signal, liftoff signal or liftoff exec, and where it gives itself a cfn-signal.
package selfsignal

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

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

// Command is a Call with its words, from the program on. Unknown stands in them
// for whatever is known only on the instance.
type Command struct {
	Call
	Words []string
}

// Calls searches the scripts, the boothooks, and in cloud-config the commands
// and the scripts and units that it writes.
func Calls(parts []mime.Part) []Call { return callsOf(narrow.parts(parts)) }

// Commands searches as Calls does. It also gives the commands of aws and curl, of
// which the caller must tell those that signal.
func Commands(parts []mime.Part) []Command { return wide.parts(parts) }

// MaySignal is a quick test, which a text must pass to have any Commands.
func MaySignal(text string) bool {
	return mentionsSignal(text) || strings.Contains(text, "signal-resource") ||
		strings.Contains(text, "UniqueId") || strings.Contains(text, "cloudformation-waitcondition")
}

// reach is how much a search looks for.
type reach int

const (
	// narrow finds cfn-signal, liftoff signal and liftoff exec.
	narrow reach = iota
	// wide also finds aws and curl.
	wide
	// placing also finds the commands that make files and folders.
	placing
)

func (r reach) worthReading(text string) bool {
	switch r {
	case wide:
		return MaySignal(text)
	case placing:
		return strings.Contains(text, "cfn") || strings.Contains(text, "/aws")
	default:
		return mentionsSignal(text)
	}
}

func (r reach) parts(parts []mime.Part) (commands []Command) {
	for i, part := range parts {
		var found []Command
		switch kind := part.RenderedType(); {
		case part.Dropped || !r.worthReading(string(part.Body)):
		case kind == mime.TypeCloudConfig:
			found = r.config(part.Body)
		case kind == mime.TypeBoothook || mime.Part{Type: kind}.IsScript():
			found = r.search().script(string(part.Body))
		}
		for _, command := range found {
			command.Part = i
			commands = append(commands, command)
		}
	}
	return commands
}

// CallsIn searches one script, which is shell unless its #! line says otherwise.
func CallsIn(script []byte) []Call { return callsOf(narrow.search().script(string(script))) }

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

func mentionsSignal(text string) bool {
	return strings.Contains(text, cfnSignal) || strings.Count(text, liftoff) > strings.Count(text, Placeholder)
}

func (r reach) config(body []byte) []Command {
	root, _ := yamlx.Parse(body, yamlx.InFile(""))
	if root == nil {
		return byText(string(bytes.TrimRight(body, "\n")))
	}
	found := slices.Concat(r.entries(root.Get("bootcmd")), r.entries(root.Get("runcmd")))
	if files := root.Get("write_files"); files != nil {
		for _, file := range files.Items {
			if content := file.Get("content"); content != nil {
				found = append(found, moved(r.search().writtenFile(content.Text), func(line int) int { return content.LineAt(line).Line })...)
			}
		}
	}
	return found
}

// entries joins a list into one script, as cloud-init does.
func (r reach) entries(list *yamlx.Node) []Command {
	if list == nil {
		return nil
	}
	var script strings.Builder
	var written []int // by line of the script
	for _, entry := range list.Items {
		words := []string{entry.Text}
		for _, word := range entry.Items {
			words = append(words, shell.Quote(word.Text))
		}
		text := strings.Join(words, " ")
		script.WriteString(text + "\n")
		for line := range strings.Count(text, "\n") + 1 {
			written = append(written, entry.LineAt(line+1).Line)
		}
	}
	return moved(r.search().shell(script.String()), func(line int) int { return written[min(line, len(written))-1] })
}
