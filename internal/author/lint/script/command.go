package script

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// command is a simple command, seen through sudo, env and their like.
type command struct {
	// name is the program without its folder, or "" where the shell computes it.
	name string
	// args have ref.Unknown for each expansion.
	args []string
	// detached says that a wrapper, such as systemd-run, does not wait for it.
	detached bool
	at       syntax.Pos
}

func commandOf(node syntax.Node) command {
	words, detached := shell.Unwrap(shell.Words(node))
	if len(words) == 0 {
		return command{}
	} else if strings.HasSuffix(words[0], ref.Unknown) {
		return command{at: node.Pos()}
	}
	return command{name: path.Base(words[0]), args: words[1:], detached: detached, at: node.Pos()}
}

func (c command) words() []string { return append([]string{c.name}, c.args...) }

func (c command) is(names ...string) bool { return slices.Contains(names, c.name) }

// has reports whether any argument is one of the words.
func (c command) has(words ...string) bool {
	return slices.ContainsFunc(c.args, func(arg string) bool { return slices.Contains(words, arg) })
}

// hasLetter finds a short option, also in a cluster such as -fsSL.
func (c command) hasLetter(letters string) bool {
	return slices.ContainsFunc(c.args, func(arg string) bool { return shell.HasLetter(arg, letters) && !strings.ContainsAny(arg, ":=") })
}

// mayHideOptions is true where a variable could hold the option that seems missing.
func (c command) mayHideOptions() bool {
	i := slices.IndexFunc(c.args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	return i >= 0 && i < len(c.args)-1 && c.args[i] == ref.Unknown
}

func (c command) shown() string { return shell.Shown(c.name) }

// operands are the arguments that are no options. The values of options are among them.
func (c command) operands() []string {
	return slices.DeleteFunc(slices.Clone(c.args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
}

// hasPrefix reports whether any argument starts with one of the texts.
func (c command) hasPrefix(prefixes ...string) bool {
	return slices.ContainsFunc(c.args, func(arg string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(arg, prefix) })
	})
}
