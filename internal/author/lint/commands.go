package lint

import (
	"github.com/liftoff/liftoff/internal/author/lint/script"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// addCommands joins a list into the one script that cloud-init makes of it.
func (c *Checker) addCommands(kind script.Kind, entries *yamlx.Node) {
	if list := shell.Join(entries.List()); list.Text != "" {
		c.scripts = append(c.scripts, script.Script{Kind: kind, Text: []byte(list.Text), Locate: list.Locate, EntryLines: list.Lines})
	}
}
