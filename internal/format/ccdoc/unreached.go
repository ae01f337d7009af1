package ccdoc

import (
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// unreached reports commands that merging has put behind another part's exit: a
// list runs as one script. partOf tells which config each entry came from.
func unreached(key string, entries []*yamlx.Node, partOf map[*yamlx.Node]int) diag.Findings {
	if len(entries) == 0 || partOf[entries[0]] == partOf[entries[len(entries)-1]] {
		return nil
	}
	script := shell.Join(entries)
	file, err := shell.Parse(script.Text)
	if err != nil {
		return nil // Other rules are about a list that is no script.
	}
	i := slices.IndexFunc(file.Stmts, shell.Ends)
	if i < 0 {
		return nil
	}
	last := script.EntryAt(file.Stmts[i].Pos().Offset())
	for _, entry := range entries[last:] {
		if partOf[entry] != partOf[entries[last]] {
			return diag.Findings{rule.MergeConflict.At(entries[last].At, "remove it, or move these commands into a script",
				"this ends the merged %s, so the commands at %s would never run", key, entry.At)}
		}
	}
	return nil
}
