package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// maxInline is how many scripts inside one another are read.
const maxInline = 3

// checkInline applies every rule to the script that a command runs, if its text is at hand.
func (c *checker) checkInline(cmd command, s setting) {
	found, runs := c.runs[cmd.at]
	if !runs || found.read || c.depth == maxInline {
		return
	}
	found.read = true
	s.waited = s.waited && !cmd.detached
	inner := c.innerChecker(found, s.waited)
	if !inner.readInterpreter() {
		return
	}
	inner.examine(s)
	if inner.tally != c.tally {
		c.findings = append(c.findings, inner.total()...)
	}
}

func (c *checker) innerChecker(found run, waited bool) *checker {
	inner := newChecker(c.Script)
	inner.outer, inner.depth, inner.run = c, c.depth+1, found
	inner.Text, inner.text, inner.Locate = []byte(found.text), found.text, found.locate
	inner.EntryLines, inner.EntriesChecked = nil, false
	inner.detached = c.detached || !waited
	inner.BeforeJoin = c.BeforeJoin && waited && !found.guarded && !c.mentions(BootstrapPath, "nodeadm init", "start kubelet", "--now kubelet")
	if !found.isFile {
		inner.tally = c.tally
	}
	return inner
}

// readInterpreter reports whether an inner script is shell, and sets how it starts.
func (c *checker) readInterpreter() bool {
	switch {
	case c.run.sourced:
		c.posix = c.outer.posix
	case c.run.shell != "":
		c.posix, c.options = c.run.shell != "bash", c.run.options
		return shell.IsParsed(c.run.shell)
	case strings.HasPrefix(c.text, "#!"):
		return c.readShebang()
	default:
		// A shell runs such a file itself, unless it is a program or has yet to be filled in.
		c.posix = c.outer.posix
		return !strings.ContainsRune(c.text, 0) && !ref.Starts(c.text) && !strings.Contains(c.text, "#!")
	}
	return true
}

// answersForItself reports whether a failure inside the script is its own to pass on.
func (c *checker) answersForItself() bool {
	return c.outer == nil || !c.run.sourced && !c.run.tolerated && !c.detached && c.outer.answersForItself()
}

// signalsAlone reports whether no script around this one has a part in the signal.
func (c *checker) signalsAlone() bool {
	return c.outer == nil || c.run.isFile && c.answersForItself() && c.outer.signalsAlone() && !c.outer.maySignal
}

// maySignal looks at a script's own commands, and not at its here-documents.
func maySignal(file *syntax.File) bool {
	for node := range syntax.Preorder(file) {
		if words := shell.Words(node); words != nil && selfsignal.MaySignal(strings.Join(words, " ")) {
			return true
		}
	}
	return false
}

// judgedOutside reports a script whose signal the one around it has followed, or may send.
func (c *checker) judgedOutside() bool { return !c.signalsAlone() && selfsignal.MaySignal(c.text) }

// isFilledIn reports an inner script to which the outer one may add any syntax.
func (c *checker) isFilledIn() bool {
	return c.outer != nil && slices.ContainsFunc(strings.FieldsFunc(c.text, endsCommand), func(line string) bool {
		for _, keyword := range []string{"then ", "do ", "else "} {
			line = strings.TrimPrefix(strings.TrimSpace(line), keyword)
		}
		return ref.Starts(line)
	})
}

func endsCommand(r rune) bool { return strings.ContainsRune("\n;&|", r) }

// detachedIn lists the commands that run in the background.
func detachedIn(file *syntax.File) map[string]bool {
	detached := map[string]bool{}
	for node := range syntax.Preorder(file) {
		if statement, is := node.(*syntax.Stmt); is && statement.Background {
			detached[commandOf(statement.Cmd).name] = true
		}
	}
	return detached
}

// mayNotRunAsWritten reports an inner script that the boot may do without, or a file that an edit
// may reach through a pattern, a variable or another part.
func (c *checker) mayNotRunAsWritten() bool {
	const edit = "sed -i"
	return c.run.tolerated || c.run.guarded || c.run.isFile && (c.outer.mentions(edit) || c.Whole.mentions(edit))
}
