package lint

import (
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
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

// shareVariables allows for the lists of several parts being merged into one script.
func (c *Checker) shareVariables() {
	for _, kind := range []script.Kind{script.Bootcmd, script.Runcmd} {
		lists := slices.DeleteFunc(slices.Clone(c.scripts), func(s script.Script) bool { return s.Kind != kind })
		for i := 0; len(lists) > 1 && i < len(lists); i++ {
			c.provided.AddSettings(string(lists[i].Text))
		}
	}
}

// noteWrittenEntry takes an entry of write_files. One that is encoded has been through AddFile.
func (c *Checker) noteWrittenEntry(entry *yamlx.Node) {
	name, content, encoding := textOf(entry.Get("path")), entry.Get("content"), textOf(entry.Get("encoding"))
	switch {
	case entry.Get("append").IsTrue() || entry.Get("source") != nil:
		c.provided.Forget(name)
	case content != nil && (encoding == "" || strings.EqualFold(encoding, "text/plain")):
		if text, err := content.Bytes(); err == nil {
			c.noteWritten(name, text, func(line, _ int) diag.Position { return content.LineAt(line) })
		}
	}
}

// noteWritten keeps a file for the script that may run it.
func (c *Checker) noteWritten(name string, content []byte, locate yamlx.Locator) {
	if strings.HasPrefix(path.Dir(name), "/var/lib/cloud/scripts/per-") {
		c.dropped = append(c.dropped, script.Script{Kind: script.Part, Text: content, Locate: locate})
	} else {
		c.provided.AddFile(name, content, locate)
	}
}
