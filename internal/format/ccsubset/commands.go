package ccsubset

import (
	"strings"

	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// readCommands makes one script of a list, so that its entries share a shell.
func readCommands(list value) string {
	var lines []string
	for _, entry := range list.items() {
		if entry.isSet() {
			lines = append(lines, readCommand(entry))
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return "#!/bin/sh\n" + strings.Join(lines, "\n") + "\n"
}

// readCommand takes a line of shell, or a list of words.
func readCommand(entry value) string {
	switch entry.node.Type() {
	case yamlx.Str:
		return entry.text()
	case yamlx.Seq:
		words := entry.texts()
		for i, word := range words {
			words[i] = shell.Quote(word)
		}
		return strings.Join(words, " ")
	}
	entry.invalid("put quotes round the command", "must be text or a list of words, not "+entry.node.Describe())
	return ""
}
