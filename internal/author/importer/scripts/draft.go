package scripts

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// draft is a script on its way. It is changed by edits to its text, so that the
// author's layout and comments stay.
type draft struct {
	text string
	file *syntax.File
	// origins has, for each line, the line of the given text that it comes from.
	origins []int
}

// edit puts text in the place of the bytes from start to end.
type edit struct {
	start, end int
	text       string
}

func replacing(node syntax.Node, text string) edit { return edit{start(node), end(node), text} }

func start(node syntax.Node) int { return int(node.Pos().Offset()) }

// end leaves out a statement's semicolon.
func end(node syntax.Node) int {
	statement, is := node.(*syntax.Stmt)
	if !is || statement.Background || statement.Cmd == nil {
		return int(node.End().Offset())
	}
	last := end(statement.Cmd)
	for _, redirect := range statement.Redirs {
		last = max(last, end(redirect.Word))
	}
	return last
}

func newDraft(text string) (*draft, error) {
	// cloud-init, too, runs a script without its carriage returns.
	d := &draft{text: strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")}
	for line := range strings.Count(d.text, "\n") + 1 {
		d.origins = append(d.origins, line+1)
	}
	if program, _ := interpreter(d.text); program != "" && !shell.IsShell(program) {
		return nil, d.refuse(0, "the script is not for a shell")
	}
	return d, d.parse()
}

func (d *draft) parse() (err error) {
	if d.file, err = shell.ParseUntilExit(d.text); err == nil {
		return nil
	}
	if mistake, is := errors.AsType[syntax.ParseError](err); is {
		return d.refuse(int(mistake.Pos.Offset()), "the script cannot be read as shell: "+mistake.Text)
	}
	return d.refuse(0, "the script cannot be read as shell: "+err.Error())
}

// edited ignores an edit that starts within an earlier one.
func (d *draft) edited(edits []edit) (*draft, error) {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var text strings.Builder
	next := &draft{}
	at, line, fresh := 0, 0, true
	write := func(piece string, isOld bool) {
		for part := range strings.Lines(piece) {
			if fresh {
				next.origins = append(next.origins, d.origins[line])
			}
			if fresh = strings.HasSuffix(part, "\n"); fresh && isOld {
				line++
			}
		}
		text.WriteString(piece)
	}
	for _, e := range edits {
		if e.start >= at {
			write(d.text[at:e.start], true)
			write(e.text, false)
			line, at = line+strings.Count(d.text[e.start:e.end], "\n"), e.end
		}
	}
	write(d.text[at:], true)
	next.text, next.origins = text.String(), append(next.origins, d.origins[line])
	return next, next.parse()
}

func (d *draft) apply(edits []edit) error {
	if len(edits) == 0 {
		return nil
	}
	next, err := d.edited(edits)
	*d = *next
	return err
}

func (d *draft) source(node syntax.Node) string { return d.text[start(node):end(node)] }

func (d *draft) note(offset int, message string) Note {
	return Note{d.origins[strings.Count(d.text[:min(offset, len(d.text))], "\n")], message}
}

func (d *draft) refuse(offset int, message string) error { return &Error{d.note(offset, message)} }

// codeEnd is where the shell stops reading.
func (d *draft) codeEnd() int {
	if all := d.file.Stmts; len(all) > 0 && shell.Ends(all[len(all)-1]) {
		return int(all[len(all)-1].End().Offset())
	}
	return len(d.text)
}

// hasPayload reports anything but comments after the script's exit.
func (d *draft) hasPayload() bool { return textfile.FirstContent(d.text[d.codeEnd():]) != "" }

// trail is the nodes from the file down to one of them.
type trail []syntax.Node

// up is the node so many levels above the last, or nil.
func (t trail) up(levels int) syntax.Node {
	if levels >= len(t) {
		return nil
	}
	return t[len(t)-1-levels]
}

// walk goes into a node if visit returns true. The trail is valid only during the call.
func walk(root syntax.Node, visit func(trail) bool) {
	var t trail
	syntax.Walk(root, func(node syntax.Node) bool {
		if node == nil {
			t = t[:len(t)-1]
			return true
		}
		if t = append(t, node); !visit(t) {
			t = t[:len(t)-1]
			return false
		}
		return true
	})
}

// siblings are the statements before and after the one that the trail ends in.
// listed is false for one that is not in a list, such as a side of &&.
func (t trail) siblings() (before, after []*syntax.Stmt, listed bool) {
	var lists [][]*syntax.Stmt
	switch parent := t.up(1).(type) {
	case *syntax.File:
		lists = append(lists, parent.Stmts)
	case *syntax.Block:
		lists = append(lists, parent.Stmts)
	case *syntax.Subshell:
		lists = append(lists, parent.Stmts)
	case *syntax.CaseItem:
		lists = append(lists, parent.Stmts)
	case *syntax.IfClause:
		lists = append(lists, parent.Then)
	case *syntax.WhileClause:
		lists = append(lists, parent.Do)
	case *syntax.ForClause:
		lists = append(lists, parent.Do)
	}
	for _, list := range lists {
		if i, found := slices.BinarySearchFunc(list, start(t.up(0)), func(s *syntax.Stmt, at int) int { return start(s) - at }); found {
			return list[:i], list[i+1:], true
		}
	}
	return nil, nil, false
}

func isPipe(command *syntax.BinaryCmd) bool {
	return command.Op == syntax.Pipe || command.Op == syntax.PipeAll
}

func hasHereDocument(node syntax.Node) bool {
	for inner := range syntax.Preorder(node) {
		if redirect, is := inner.(*syntax.Redirect); is && (redirect.Op == syntax.Hdoc || redirect.Op == syntax.DashHdoc) {
			return true
		}
	}
	return false
}

// command is the simple command of a statement from its program on, seen through sudo and
// a pipe into tee or logger. It is nil for a statement that cannot be replaced as a whole.
func command(node syntax.Node) (words []string, args []*syntax.Word) {
	statement, is := node.(*syntax.Stmt)
	if !is || statement.Negated {
		return nil, nil
	}
	inner := statement.Cmd
	if pipe, is := inner.(*syntax.BinaryCmd); is && isPipe(pipe) && slices.Contains([]string{"tee", "logger"}, shell.Program(pipe.Y.Cmd)) {
		inner = pipe.X.Cmd
	}
	call, is := inner.(*syntax.CallExpr)
	if !is || hasHereDocument(statement) {
		return nil, nil
	}
	words, _ = shell.Unwrap(shell.Words(call))
	return words, call.Args[len(call.Args)-len(words):]
}
