package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// FirstProgram names the first program that a script runs, and so tells of the
// script without its arguments, which may hold a password. It returns "" if the
// script does not parse, or the name is not plain text.
func FirstProgram(script string) string {
	file, err := Parse(script)
	if err != nil {
		return ""
	}
	var first *syntax.Word
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && first == nil && len(call.Args) > 0 {
			first = call.Args[0]
		}
		return first == nil
	})
	if first == nil {
		return ""
	}
	name := first.Lit()
	if quoted, ok := first.Parts[0].(*syntax.SglQuoted); ok && len(first.Parts) == 1 {
		name = quoted.Value
	}
	// A whole command line may have been quoted as one word by mistake.
	if strings.ContainsAny(name, " \t\n=:") {
		return ""
	}
	return name
}
