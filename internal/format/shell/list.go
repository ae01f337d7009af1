package shell

import (
	"sort"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// List is the one script that cloud-init makes of a runcmd or a bootcmd.
type List struct {
	Text string
	// Offsets and Lines say where in Text each entry starts. Lines count from 1.
	Offsets, Lines []int
	entries        []*yamlx.Node
}

// Join takes entries that are lines of shell or lists of words. Any other adds no text.
func Join(entries []*yamlx.Node) List {
	list, line := List{entries: entries}, 1
	var script strings.Builder
	for _, entry := range entries {
		start := script.Len()
		if entry.Kind == yamlx.Sequence {
			words := make([]string, len(entry.Items))
			for i, word := range entry.Items {
				if text, _ := word.Bytes(); word.Type() != yamlx.Null { // Bad base64 is for the caller to report.
					words[i] = string(text)
				}
			}
			script.WriteString(Quote(words...) + "\n")
		} else if entry.Type() == yamlx.Str {
			script.WriteString(entry.Text + "\n")
		}
		list.Offsets, list.Lines = append(list.Offsets, start), append(list.Lines, line)
		line += strings.Count(script.String()[start:], "\n")
	}
	list.Text = script.String()
	return list
}

// EntryAt is the index of the entry that holds an offset in Text.
func (l List) EntryAt(offset uint) int { return sort.SearchInts(l.Offsets, int(offset)+1) - 1 }

// Locate is a [yamlx.Locator] for Text. The list must have an entry.
func (l List) Locate(line, _ int) diag.Position {
	i := max(sort.SearchInts(l.Lines, line+1)-1, 0)
	return l.entries[i].LineAt(line - l.Lines[i] + 1)
}
