// Package selfsignal finds the places where user data sends its own signal,
// with cfn-signal, liftoff signal or liftoff exec.
package selfsignal

import (
	"bytes"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/shell"
	"github.com/liftoff/liftoff/internal/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// Call is one command that signals.
type Call struct {
	// Part is an index into the parts that were searched.
	Part int
	// Line counts from 1 within the part's body.
	Line int
}

// Calls searches the scripts, the boothooks, and in cloud-config the commands
// and the scripts and units that it writes.
func Calls(parts []mime.Part) []Call {
	var calls []Call
	for i, part := range parts {
		var lines []int
		switch kind := part.RenderedType(); {
		case part.Dropped || !mentionsSignal(string(part.Body)):
		case kind == mime.TypeCloudConfig:
			lines = inConfig(part.Body)
		case kind == mime.TypeBoothook || mime.Part{Type: kind}.IsScript():
			lines = newSearch().script(string(part.Body))
		}
		calls = append(calls, callsAt(i, lines)...)
	}
	return calls
}

// CallsIn searches one script, which is shell unless its #! line says otherwise.
func CallsIn(script []byte) []Call { return callsAt(0, newSearch().script(string(script))) }

func callsAt(part int, lines []int) []Call {
	slices.Sort(lines)
	var calls []Call
	for _, line := range slices.Compact(lines) {
		calls = append(calls, Call{Part: part, Line: line})
	}
	return calls
}

func mentionsSignal(text string) bool {
	return strings.Contains(text, cfnSignal) || strings.Contains(text, liftoff)
}

func inConfig(body []byte) []int {
	root, _ := yamlx.Parse(body, yamlx.InFile(""))
	if root == nil {
		return byText(string(bytes.TrimRight(body, "\n")))
	}
	lines := slices.Concat(inCommands(root.Get("bootcmd")), inCommands(root.Get("runcmd")))
	if files := root.Get("write_files"); files != nil {
		for _, file := range files.Items {
			if content := file.Get("content"); content != nil {
				for _, line := range newSearch().writtenFile(content.Text) {
					lines = append(lines, lineOf(content, line))
				}
			}
		}
	}
	return lines
}

// inCommands joins the entries into one script, as cloud-init does.
func inCommands(list *yamlx.Node) []int {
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
			written = append(written, lineOf(entry, line+1))
		}
	}
	lines := newSearch().shell(script.String())
	for i, line := range lines {
		lines[i] = written[min(line, len(written))-1]
	}
	return lines
}

// lineOf is where a line of a value's text was written.
func lineOf(node *yamlx.Node, line int) int {
	if node.Literal {
		return node.At.Line + line
	}
	return node.At.Line
}
