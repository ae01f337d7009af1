package script

import (
	"errors"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// RuleSyntax is the id of a script that cannot be parsed.
const RuleSyntax = "shell-syntax"

var (
	badSyntax = rule.Rule{ID: RuleSyntax, Severity: diag.Error,
		Doc: "The shell cannot parse the script, and stops when it reaches the mistake. Text after a top-level `exit` is not read. A literal `sh -c` argument is parsed too. A warning where bash may accept it, as with a here-document that runs to the end."}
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
		c.options = shell.Options{Errexit: true, Pipefail: true}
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
	c.options.Set(arguments)
	c.posix = program != "bash"
	return isShell()
}

// parse reports why text cannot be parsed, if it cannot.
func (c *checker) parse(text string) (statements []*syntax.Stmt, parsed bool) {
	statements, err := parseAnyDialect(text)
	mistake, isMistake := errors.AsType[syntax.ParseError](err)
	if !isMistake {
		return statements, err == nil
	}
	doubtful := badSyntax
	doubtful.Severity = diag.Warning
	offset := min(int(mistake.Pos.Offset()), len(text))
	if word, unclosed := unclosedDocument(mistake); unclosed && !hasNearTerminator(text[offset:], word) {
		if statements, err := parseAnyDialect(text + "\n" + word + "\n"); err == nil {
			c.report(doubtful, mistake.Pos, "end it with its word, alone on a line", "this here-document takes in the rest of the script")
			return statements, true
		}
	}
	broken := badSyntax
	if bashMayAccept(mistake, text, offset) {
		broken = doubtful
	}
	c.report(broken, mistake.Pos, "check the quotes, brackets and keywords at or before this place", "the shell cannot parse this: %s", mistake.Text)
	return nil, false
}

// parseAnyDialect takes bash's syntax under /bin/sh too, which is then no error but a bashism.
func parseAnyDialect(text string) ([]*syntax.Stmt, error) {
	statements, err := parseUntilExit(text, syntax.LangBash)
	if err != nil {
		if asPOSIX, posixErr := parseUntilExit(text, syntax.LangPOSIX); posixErr == nil {
			return asPOSIX, nil
		}
	}
	return statements, err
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
