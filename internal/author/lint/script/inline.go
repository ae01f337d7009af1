package script

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// maxInline is how many sh -c inside one another are read.
const maxInline = 3

// checkInline reads the argument of sh -c, if the outer shell changes nothing in it.
func (c *checker) checkInline(cmd command, s setting) {
	if !shell.IsParsed(cmd.name) || len(c.inline) == maxInline {
		return
	}
	words := cmd.words()
	i := shell.Inline(words)
	if i < 0 || strings.Contains(words[i], ref.Unknown) {
		return
	}
	c.inline = append(c.inline, cmd.at)
	if file, parsed := c.parse(words[i]); parsed {
		s.waited = s.waited && !cmd.detached
		s.detached = detachedIn(file)
		c.visit(file, s)
	}
	c.inline = c.inline[:len(c.inline)-1]
}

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
