package ccdoc

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// unreached reports commands that merging has put behind another part's exit: a
// list runs as one script. partOf tells which config each entry came from.
func unreached(key string, entries []*yamlx.Node, partOf map[*yamlx.Node]int) diag.Findings {
	if len(entries) == 0 || partOf[entries[0]] == partOf[entries[len(entries)-1]] {
		return nil
	}
	script, err := joinEntries(entries)
	if err != nil {
		return nil // Other rules are about a list that is no script.
	}
	file, err := shell.Parse(script.text)
	if err != nil {
		return nil
	}
	i := slices.IndexFunc(file.Stmts, endsShell)
	if i < 0 {
		return nil
	}
	last := script.entryAt(file.Stmts[i].Pos())
	for _, entry := range entries[last:] {
		if partOf[entry] != partOf[entries[last]] {
			return diag.Findings{finding(diag.Error, RuleMergeConflict, entries[last].At, "remove it, or move these commands into a script",
				"this ends the merged %s, so the commands at %s would never run", key, entry.At)}
		}
	}
	return nil
}

func endsShell(statement *syntax.Stmt) bool {
	call, simple := statement.Cmd.(*syntax.CallExpr)
	if !simple || statement.Background || len(call.Args) == 0 {
		return false
	}
	name := call.Args[0].Lit()
	if quoted, fromList := call.Args[0].Parts[0].(*syntax.SglQuoted); fromList {
		name = quoted.Value
	}
	return name == "exit" || name == "exec" && len(call.Args) > 1
}
