package ccdoc

import (
	"errors"
	"sort"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// entryError is a fault in one entry of a list.
type entryError struct {
	error
	index int
}

func (e entryError) Unwrap() error { return e.error }

// commandScript is the script that cloud-init makes of a list.
type commandScript struct {
	text string
	// starts has the offset of each entry, and leads that of its first word.
	starts, leads []int
	checks        map[int]int
}

// placeChecks maps the index of each entry that a check may stand before to the
// number that the check records. The last one, after all entries, records 0.
func placeChecks(entries []*yamlx.Node) (map[int]int, error) {
	script, err := joinEntries(entries)
	if err != nil {
		return nil, err
	}
	file, err := shell.Parse(script.text)
	if fault, ok := errors.AsType[syntax.ParseError](err); ok {
		return nil, entryError{err, script.entryAt(fault.Pos)}
	} else if err != nil || len(file.Stmts) == 0 {
		return nil, err
	}
	script.checkBefore(file.Stmts[0].Pos(), file.Stmts[0].Pos())
	script.checkBetween(file.Stmts)
	if !strings.HasSuffix(script.text, "\\\n") {
		script.checks[len(entries)] = 0
	}
	return script.checks, nil
}

func joinEntries(entries []*yamlx.Node) (*commandScript, error) {
	script := &commandScript{checks: map[int]int{}}
	var text strings.Builder
	for i, entry := range entries {
		start, line := text.Len(), entry.Text
		switch {
		case entry.Type() == yamlx.Null:
			line = ""
		case entry.Kind == yamlx.Sequence:
			for _, word := range entry.Items {
				text.WriteString(shell.Quote(word.Text) + " ")
			}
			text.WriteString("\n")
		case entry.Type() == yamlx.Str:
			text.WriteString(line + "\n")
		default:
			return nil, entryError{errors.New("YAML does not read this one as text, so cloud-init runs none of them; put it in quotes"), i}
		}
		script.starts, script.leads = append(script.starts, start), append(script.leads, start+firstWord(line))
	}
	script.text = text.String()
	return script, nil
}

// firstWord is the offset of what follows any blanks and comments.
func firstWord(text string) int {
	rest := strings.TrimLeft(text, " \t\n")
	for strings.HasPrefix(rest, "#") {
		_, rest, _ = strings.Cut(rest, "\n")
		rest = strings.TrimLeft(rest, " \t\n")
	}
	return len(text) - len(rest)
}

func (s *commandScript) entryAt(position syntax.Pos) int {
	return sort.SearchInts(s.starts, int(position.Offset())+1) - 1
}

// checkBefore places a check if word starts an entry, and has it record the entry of next.
func (s *commandScript) checkBefore(word, next syntax.Pos) {
	if i := s.entryAt(word); s.leads[i] == int(word.Offset()) && !strings.HasSuffix(s.text[:s.starts[i]], "\\\n") {
		s.checks[i] = s.entryAt(next) + 1
	}
}

// checkBetween leaves out the first statement, before which the status is a condition's.
func (s *commandScript) checkBetween(statements []*syntax.Stmt) {
	for i, statement := range statements {
		if i > 0 {
			s.checkBefore(statement.Pos(), statement.Pos())
		}
		if !statement.Background && !statement.Negated {
			s.checkInside(statement.Cmd)
		}
	}
}

// checkInside follows a construct that spans entries. A condition, a function, a
// subshell and a member of a pipeline or of an && list count only as a whole.
func (s *commandScript) checkInside(command syntax.Command) {
	switch command := command.(type) {
	case *syntax.Block:
		s.checkBetween(command.Stmts)
	case *syntax.IfClause:
		for branch := command; branch != nil; branch = branch.Else {
			s.checkBetween(branch.Then)
		}
	case *syntax.CaseClause:
		for _, item := range command.Items {
			s.checkBetween(item.Stmts)
		}
	case *syntax.ForClause:
		s.checkBetween(command.Do)
		s.checkBefore(command.DonePos, command.Pos())
	case *syntax.WhileClause:
		s.checkBetween(command.Do)
		s.checkBefore(command.DonePos, command.Pos())
	}
}
