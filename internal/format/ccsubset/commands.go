package ccsubset

import (
	"strings"

	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// readCommands makes one script of a list, so that its entries share a shell.
func readCommands(list value) string {
	for _, entry := range list.items() {
		readCommand(entry)
	}
	if script := shell.Join(list.node.List()).Text; script != "" {
		return "#!/bin/sh\n" + script
	}
	return ""
}

// readCommand takes a line of shell or a list of words, and reports anything else.
func readCommand(entry value) string {
	if entry.is(yamlx.Seq) {
		entry.texts()
	} else if !entry.is(yamlx.Str) {
		entry.invalid("put quotes round the command", "must be text or a list of words, not "+entry.node.Describe())
		return ""
	}
	return strings.TrimSuffix(shell.Join([]*yamlx.Node{entry.node}).Text, "\n")
}
