package script

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/shell"
)

// maxInline is how many sh -c inside one another are read.
const maxInline = 3

// checkInline reads the argument of sh -c, if the outer shell changes nothing in it.
func (c *checker) checkInline(node syntax.Node, cmd command, s setting) {
	call, isCall := node.(*syntax.CallExpr)
	if !isCall || !cmd.is("sh", "bash", "dash") || len(c.inline) == maxInline {
		return
	}
	i := inlineIndex(cmd.args)
	if i < 0 {
		return
	}
	text, known := literalOf(call.Args[len(call.Args)-len(cmd.args)+i].Parts, false)
	if !known || shell.TooDeep(text) {
		return
	}
	c.inline = append(c.inline, cmd.at)
	if statements, parsed := c.parse(text); parsed {
		file := &syntax.File{Stmts: statements}
		s.detached = detachedIn(file)
		c.visit(file, s)
	}
	c.inline = c.inline[:len(c.inline)-1]
}

// inlineIndex finds the first argument after a shell's options, if -c is among them.
func inlineIndex(args []string) int {
	inline := false
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case strings.HasPrefix(arg, "--"):
		case strings.HasPrefix(arg, "-"):
			inline = inline || strings.Contains(arg, "c")
			i += strings.Count(strings.ToLower(arg), "o")
		case inline:
			return i
		default:
			return -1
		}
	}
	return -1
}

// literalOf removes quotes and backslashes from a word that has no expansion.
func literalOf(parts []syntax.WordPart, quoted bool) (text string, known bool) {
	var out strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			for i := 0; i < len(part.Value); i++ {
				if part.Value[i] == '\\' && i+1 < len(part.Value) && (!quoted || strings.IndexByte("$`\"\\", part.Value[i+1]) >= 0) {
					i++
				}
				out.WriteByte(part.Value[i])
			}
		case *syntax.SglQuoted:
			if part.Dollar {
				return "", false
			}
			out.WriteString(part.Value)
		case *syntax.DblQuoted:
			inner, known := literalOf(part.Parts, true)
			if !known {
				return "", false
			}
			out.WriteString(inner)
		default:
			return "", false
		}
	}
	return out.String(), true
}

// detachedIn lists the commands that run in the background.
func detachedIn(file *syntax.File) map[string]bool {
	detached := map[string]bool{}
	syntax.Walk(file, func(node syntax.Node) bool {
		if statement, is := node.(*syntax.Stmt); is && statement.Background {
			detached[commandOf(statement.Cmd).name] = true
		}
		return true
	})
	return detached
}
