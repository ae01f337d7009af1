package script

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/shell"
)

// command is a simple command, seen through sudo, env and their like.
type command struct {
	// name is the program without its folder, or "" where the shell computes it.
	name string
	// args have $ for each expansion.
	args []string
	at   syntax.Pos
}

func commandOf(node syntax.Node) command {
	call, isCall := node.(*syntax.CallExpr)
	if !isCall || len(call.Args) == 0 {
		return command{}
	}
	words := make([]string, len(call.Args))
	for i, word := range call.Args {
		words[i] = textOf(word.Parts)
	}
	words = shell.WithoutLaunchers(words)
	if len(words) == 0 || strings.HasSuffix(words[0], "$") {
		return command{at: call.Pos()}
	}
	return command{name: path.Base(words[0]), args: words[1:], at: call.Pos()}
}

func textOf(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(textOf(part.Parts))
		default:
			text.WriteString("$")
		}
	}
	return text.String()
}

func (c command) is(names ...string) bool { return slices.Contains(names, c.name) }

// has reports whether any argument is one of the words.
func (c command) has(words ...string) bool {
	return slices.ContainsFunc(c.args, func(arg string) bool { return slices.Contains(words, arg) })
}

// hasLetter finds a short option, also in a cluster such as -fsSL.
func (c command) hasLetter(letters string) bool {
	return slices.ContainsFunc(c.args, func(arg string) bool {
		return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && !strings.ContainsAny(arg, ":=") && strings.ContainsAny(arg, letters)
	})
}

// mayHideOptions is true where a variable could hold the option that seems missing.
func (c command) mayHideOptions() bool {
	i := slices.IndexFunc(c.args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	return i >= 0 && i < len(c.args)-1 && c.args[i] == "$"
}

func (c command) shown() string { return shell.Shown(c.name) }
