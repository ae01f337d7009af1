// Package shell is the one reader of shell: #! lines, scripts, words, wrappers
// such as sudo, a shell's options, and the script that a runcmd list becomes.
package shell

import (
	"cmp"
	"errors"
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxOpenings keeps the parser, which recurses, from a script nested without end.
const maxOpenings = 20000

// Parse reads a whole script.
func Parse(script string) (*syntax.File, error) {
	return parse(script, func(*syntax.Stmt) bool { return false })
}

// ParseUntilExit reads only as far as the shell does, so a payload may follow the script.
func ParseUntilExit(script string) (*syntax.File, error) { return parse(script, Ends) }

// parse tries bash and then POSIX, since /bin/sh may be either. A mistake is told as bash sees it.
func parse(script string, isLast func(*syntax.Stmt) bool) (_ *syntax.File, mistake error) {
	openings := 0
	for _, opening := range []string{"(", "{", "[", "!", "|", "&&", "if", "while", "until", "for", "select", "case", "time", "coproc", "function"} {
		openings += strings.Count(script, opening)
	}
	if openings > maxOpenings {
		return nil, errors.New("there are too many brackets and compound commands")
	}
	for _, variant := range []syntax.LangVariant{syntax.LangBash, syntax.LangPOSIX} {
		var file syntax.File
		var failed error
		ended := false
		// The parser's iterator must run to its end.
		for statement, err := range syntax.NewParser(syntax.Variant(variant)).StmtsSeq(strings.NewReader(script)) {
			if failed = cmp.Or(failed, err); ended {
				failed = nil
			} else if failed == nil {
				file.Stmts, ended = append(file.Stmts, statement), isLast(statement)
			}
		}
		if failed == nil {
			return &file, nil
		}
		mistake = cmp.Or(mistake, failed)
	}
	return nil, mistake
}

// Ends reports a statement after which the shell runs no other.
func Ends(statement *syntax.Stmt) bool {
	words := Words(statement.Cmd)
	return !statement.Background && len(words) > 0 && (words[0] == "exit" || words[0] == "exec" && len(words) > 1)
}

// IsShell reports a program that is a shell.
func IsShell(program string) bool {
	return IsParsed(program) || in(" ash ksh zsh ", path.Base(program))
}

// IsParsed reports a shell whose whole language Parse knows, so that its errors can be believed.
func IsParsed(program string) bool { return in(" sh dash bash ", path.Base(program)) }

// Shebang is a #! line as Linux splits it: a program, and at most one argument.
type Shebang []string

// ReadShebang returns nil unless the script starts with a #! line that names a program.
func ReadShebang(script string) Shebang {
	line, _, _ := strings.Cut(script, "\n")
	line, found := strings.CutPrefix(line, "#!")
	if line = strings.TrimSpace(line); !found || line == "" {
		return nil
	}
	if end := strings.IndexAny(line, " \t"); end >= 0 {
		return Shebang{line[:end], strings.TrimSpace(line[end:])}
	}
	return Shebang{line}
}

// Interpreter is the program that the line means, seen through env, and the options that it sets.
func (s Shebang) Interpreter() (program string, options Options) {
	words, _ := Unwrap(strings.Fields(strings.Join(s, " ")))
	if len(words) == 0 {
		return "", options
	}
	options.Set(words[1:])
	return path.Base(words[0]), options
}

// Quote gives words with spaces between. It uses single quotes, the one POSIX form
// that holds every text, newlines too.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}
