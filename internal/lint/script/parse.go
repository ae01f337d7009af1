package script

import (
	"errors"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/lint/rule"
)

var (
	badSyntax = rule.Rule{ID: "shell-syntax", Severity: diag.Error,
		Doc: "The shell cannot parse the script, and stops when it reaches the mistake. Text after a top-level `exit` is not read."}
	badShebang = rule.Rule{ID: "bad-shebang", Severity: diag.Error,
		Doc: "The `#!` line cannot work: Linux searches no PATH for its program, and passes all that follows as one argument."}
)

// readShebang reports whether the script is shell.
func (c *checker) readShebang() bool {
	switch c.Kind {
	case Runcmd, Bootcmd:
		c.posix = true
		return true
	case StepRun:
		c.options = options{errexit: true, pipefail: true}
		return true
	}
	line, _, _ := strings.Cut(c.text, "\n")
	line, found := strings.CutPrefix(line, "#!")
	words := strings.Fields(line)
	if !found || len(words) == 0 {
		return false
	}
	program, arguments := path.Base(words[0]), words[1:]
	splits := program == "env" && len(arguments) > 0 && strings.HasPrefix(arguments[0], "-S")
	isShell := func() bool { return slices.Contains([]string{"sh", "dash", "bash"}, program) }
	switch {
	case !path.IsAbs(words[0]) && !strings.Contains(words[0], "bin/"):
		c.report(badShebang, syntax.Pos{}, "give the whole path, such as #!/bin/bash", "the #! line does not name its program by an absolute path")
	case len(arguments) > 1 && !splits && (program == "env" || isShell()), isShell() && len(arguments) == 1 && strings.HasSuffix(arguments[0], "o"):
		c.report(badShebang, syntax.Pos{}, "move the options to a set command on the next line", "the #! line passes its arguments to %s as one word", program)
	}
	if splits {
		arguments = arguments[1:]
	}
	if program == "env" && len(arguments) > 0 {
		program, arguments = arguments[0], arguments[1:]
	}
	c.options.set(arguments)
	c.posix = program != "bash"
	return isShell()
}

// parse takes bash's syntax under /bin/sh too, which is then no error but a bashism.
func (c *checker) parse() (statements []*syntax.Stmt, parsed bool) {
	statements, err := parseUntilExit(c.text, syntax.LangBash)
	if err != nil {
		if asPOSIX, posixErr := parseUntilExit(c.text, syntax.LangPOSIX); posixErr == nil {
			return asPOSIX, true
		}
	}
	if mistake, ok := errors.AsType[syntax.ParseError](err); ok {
		c.report(badSyntax, mistake.Pos, "check the quotes, brackets and keywords at or before this place", "the shell cannot parse this: %s", mistake.Text)
		// The parser decides early between arithmetic, a subshell and an array's key,
		// where bash backtracks.
		line := strings.Split(c.text, "\n")[min(int(max(mistake.Pos.Line(), 1)-1), strings.Count(c.text, "\n"))]
		if strings.Contains(line, "((") || strings.Contains(line, "${") || strings.Contains(mistake.Text, "arithmetic") {
			c.findings[len(c.findings)-1].Severity = diag.Warning
		}
	}
	return statements, err == nil
}

// parseUntilExit reads as the shell does, so a payload may follow the script.
func parseUntilExit(text string, variant syntax.LangVariant) (statements []*syntax.Stmt, err error) {
	ended := false
	for statement, mistake := range syntax.NewParser(syntax.Variant(variant)).StmtsSeq(strings.NewReader(text)) {
		if mistake != nil || ended {
			if !ended {
				err = mistake
			}
			continue
		}
		statements = append(statements, statement)
		if call, isCall := statement.Cmd.(*syntax.CallExpr); isCall && len(call.Args) > 0 {
			ended = call.Args[0].Lit() == "exit" || call.Args[0].Lit() == "exec" && len(call.Args) > 1
		}
	}
	return statements, err
}
