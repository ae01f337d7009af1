package script

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/rule"
)

func (c *checker) checkBashisms(file *syntax.File) {
	hint := "start the script with #!/bin/bash"
	switch {
	case c.run.shell != "":
		hint = "run it with bash in place of " + c.run.shell
	case c.run.sourced:
		hint = "source it from a script that starts with #!/bin/bash"
	case c.outer != nil:
	case c.Kind == Runcmd || c.Kind == Bootcmd:
		hint = "move it to a script that starts with #!/bin/bash"
	case c.underCFNInit():
		hint = "write it as a list, [bash, -c, SCRIPT]: cfn-init heeds no #! line"
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if what := bashOnly(node); c.posix && what != "" {
			c.report(rule.Bashism, node.Pos(), hint, "%s needs bash, and /bin/sh runs this", what)
		}
		return c.posix
	})
}

func bashOnly(node syntax.Node) string {
	when := func(holds bool, what string) string { return map[bool]string{true: what}[holds] }
	switch node := node.(type) {
	case *syntax.TestClause:
		return "[["
	case *syntax.ArithmCmd, *syntax.CStyleLoop, *syntax.LetClause:
		return "an arithmetic command"
	case *syntax.ArrayExpr:
		return "an array"
	case *syntax.ProcSubst:
		return "process substitution"
	case *syntax.Assign:
		return when(node.Append, "+=")
	case *syntax.FuncDecl:
		return when(node.RsrvWord, "the function keyword")
	case *syntax.SglQuoted:
		return when(node.Dollar, "$'...'")
	case *syntax.BinaryCmd:
		return when(node.Op == syntax.PipeAll, "|&")
	case *syntax.Redirect:
		return when(node.Op == syntax.RdrAll || node.Op == syntax.AppAll || node.Op == syntax.WordHdoc, node.Op.String())
	case *syntax.DeclClause:
		return when(!slices.Contains([]string{"export", "local", "readonly"}, node.Variant.Value), node.Variant.Value)
	case *syntax.ParamExp:
		changesCase := node.Exp != nil && slices.Contains([]string{"^", "^^", ",", ",,"}, node.Exp.Op.String())
		return when(node.Repl != nil || node.Slice != nil || node.Index != nil || node.Excl || changesCase, "this form of ${...}")
	case *syntax.CallExpr:
		return bashOnlyCall(node)
	}
	return ""
}

func bashOnlyCall(call *syntax.CallExpr) string {
	switch cmd := commandOf(call); {
	case cmd.is("source", "pushd", "popd", "shopt", "mapfile", "readarray"):
		return cmd.name
	case cmd.is("[", "test") && cmd.has("=="):
		return "== in a test"
	case cmd.is("set") && cmd.has("pipefail"):
		return "pipefail"
	case cmd.is("trap") && cmd.has("ERR"):
		return "a trap on ERR"
	case cmd.is("echo") && len(cmd.args) > 0 && slices.Contains([]string{"-e", "-ne", "-en"}, cmd.args[0]):
		return "echo -e"
	}
	for _, word := range call.Args {
		if expanded := *word; syntax.SplitBraces(&expanded) && slices.ContainsFunc(expanded.Parts, isBraceExpansion) {
			return "brace expansion"
		}
	}
	return ""
}

func isBraceExpansion(part syntax.WordPart) bool {
	_, is := part.(*syntax.BraceExp)
	return is
}
