package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/ref"
)

// This file knows what common commands do to a shell and to its exit status,
// so that all rules agree on which of them can fail.

// Options are the shell's, at one point of a script.
type Options struct {
	Errexit, Errtrace, Pipefail, Xtrace bool
	// Relaxed is set by set +e, with which the author accepts failures.
	Relaxed bool
}

// Set applies the arguments of set, or of a #! line.
func (o *Options) Set(args []string) {
	for i, arg := range args {
		if arg == "--" {
			return
		}
		arg, _, _ = strings.Cut(arg, ref.Prefix)
		on, named := strings.HasPrefix(arg, "-"), ""
		if strings.HasPrefix(arg, "--") || !on && !strings.HasPrefix(arg, "+") {
			continue
		}
		if strings.Contains(arg, "o") && i+1 < len(args) {
			named = args[i+1]
		}
		if strings.Contains(arg, "e") || named == "errexit" {
			o.Errexit, o.Relaxed = on, !on
		}
		if strings.Contains(arg, "E") || named == "errtrace" {
			o.Errtrace = on
		}
		if strings.Contains(arg, "x") || named == "xtrace" {
			o.Xtrace = on
		}
		if named == "pipefail" {
			o.Pipefail = on
		}
	}
}

// MayErrexitAfter applies the statements, and reports whether errexit can then be on.
// A set inside another command may run at any time, or never.
func (o *Options) MayErrexitAfter(statements []*syntax.Stmt) bool {
	for _, statement := range statements {
		for node := range syntax.Preorder(statement) {
			if Program(node) != "set" {
				continue
			}
			var nested Options
			if node == statement.Cmd {
				o.Set(Words(node)[1:])
			} else if nested.Set(Words(node)[1:]); nested.Errexit {
				return true
			}
		}
	}
	return o.Errexit
}

const (
	harmless = " : true false echo printf logger date sleep set unset shift exit return break continue trap umask ulimit wait read " +
		"hostname uname whoami pwd env ls ps df free uptime basename dirname seq yes shopt alias exec "
	questions = " [ test grep egrep command which type hash id getent cmp diff mountpoint pgrep pidof "
	filters   = " cat head tail cut tr sed awk sort uniq wc tee find xargs "
)

func in(list, name string) bool {
	return name != "" && !strings.Contains(name, " ") && strings.Contains(list, " "+name+" ")
}

// Harmless reports a command that prints or sets something, whose failure is no news.
func Harmless(name string) bool { return in(harmless, name) }

// Asks reports a command whose status is an answer, not a failure.
func Asks(name string, args []string) bool {
	return in(questions, name) || name == "systemctl" && slices.ContainsFunc(args, func(arg string) bool {
		return arg == "is-active" || arg == "is-enabled" || arg == "status"
	})
}

// Filters reports a command that only passes text on when it is in a pipeline.
func Filters(name string) bool { return in(filters, name) }

// Shown is a command's name, fit for a message.
func Shown(name string) string {
	const longest = 40
	if name == "" || len(name) > longest || strings.ContainsAny(name, "$=") || ref.In(name) {
		return "this command"
	}
	return name
}
