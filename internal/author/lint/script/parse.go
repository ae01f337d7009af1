package script

import (
	"errors"
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// readKind reports whether the script is shell, and sets how it starts.
func (c *checker) readKind() bool {
	switch c.Kind {
	case Runcmd, Bootcmd, InitCommand, LateInitCommand:
		c.posix = true
		return true
	case StepRun:
		c.options = shell.Options{Errexit: true, Pipefail: true}
		return true
	}
	return c.readShebang()
}

func (c *checker) readShebang() bool {
	shebang := shell.ReadShebang(c.text)
	if shebang == nil {
		return false
	}
	program, arguments := path.Base(shebang[0]), strings.Fields(strings.Join(shebang[1:], ""))
	switch marker := wording.Closest(program, []string{"cloud-config", "cloud-boothook"}); {
	case marker != "" && !strings.Contains(shebang[0], "bin/"):
		c.report(rule.BadShebang, syntax.Pos{}, "write the first line as #"+marker+", without the !", "#! makes this a script, and there is no program %s to run it", program)
	case !path.IsAbs(shebang[0]) && !strings.Contains(shebang[0], "bin/"):
		c.report(rule.BadShebang, syntax.Pos{}, "give the whole path, such as #!/bin/bash", "the #! line does not name its program by an absolute path")
	case program == "env" && len(arguments) > 1 && !strings.HasPrefix(arguments[0], "-S"),
		shell.IsParsed(program) && (len(arguments) > 1 || len(arguments) == 1 && strings.HasSuffix(arguments[0], "o")):
		c.report(rule.BadShebang, syntax.Pos{}, "move the options to a set command on the next line", "the #! line passes its arguments to %s as one word", program)
	}
	program, c.options = shebang.Interpreter()
	c.posix = program != "bash"
	return shell.IsParsed(program)
}

// parse reports why text cannot be parsed, if it cannot.
func (c *checker) parse(text string) (file *syntax.File, parsed bool) {
	file, err := shell.ParseUntilExit(text)
	mistake, isMistake := errors.AsType[syntax.ParseError](err)
	if !isMistake || c.isFilledIn() {
		return file, err == nil
	}
	doubtful := rule.ShellSyntax.AsWarning()
	offset := min(int(mistake.Pos.Offset()), len(text))
	if word, unclosed := unclosedDocument(mistake); unclosed && !hasNearTerminator(text[offset:], word) {
		if file, err := shell.ParseUntilExit(text + "\n" + word + "\n"); err == nil {
			c.report(doubtful, mistake.Pos, "end it with its word, alone on a line", "this here-document takes in the rest of the script")
			return file, true
		}
	}
	broken := rule.ShellSyntax
	if bashMayAccept(mistake, text, offset) || c.outer != nil && (strings.Contains(text, ref.Unknown) || c.mayNotRunAsWritten()) {
		broken = doubtful
	}
	c.report(broken, mistake.Pos, "check the quotes, brackets and keywords at or before this place", "the shell cannot parse this: %s", mistake.Text)
	return nil, false
}
