package lint

import (
	"sort"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/lint/script"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// addCommands joins a list into the one script that cloud-init makes of it.
func (c *Checker) addCommands(kind script.Kind, list *yamlx.Node) {
	var text strings.Builder
	var entries []*yamlx.Node
	var firstLines []int
	line := 1
	for _, entry := range list.List() {
		command := commandLine(entry)
		if command == "" {
			continue
		}
		entries, firstLines = append(entries, entry), append(firstLines, line)
		text.WriteString(command + "\n")
		line += strings.Count(command, "\n") + 1
	}
	if len(entries) == 0 {
		return
	}
	locate := func(line, _ int) diag.Position {
		i := max(sort.SearchInts(firstLines, line+1)-1, 0)
		return entries[i].LineAt(line - firstLines[i] + 1)
	}
	c.scripts = append(c.scripts, script.Script{Kind: kind, Text: []byte(text.String()), Locate: locate, EntryLines: firstLines})
}

func commandLine(entry *yamlx.Node) string {
	if entry.Type() == yamlx.Str {
		return strings.TrimSuffix(entry.Text, "\n")
	}
	var words []string
	for _, word := range entry.Items {
		words = append(words, shell.Quote(word.Text))
	}
	return strings.Join(words, " ")
}
