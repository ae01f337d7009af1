package ccdoc

import (
	"errors"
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
	shell.List
	checks map[int]int
}

// placeChecks maps the index of each entry that a check may stand before to the
// number that the check records. The last one, after all entries, records 0.
func placeChecks(entries []*yamlx.Node) (map[int]int, error) {
	for i, entry := range entries {
		if entry.Type() != yamlx.Null && entry.Type() != yamlx.Str && entry.Kind != yamlx.Sequence {
			return nil, entryError{errors.New("YAML does not read this one as text, so cloud-init runs none of them; put it in quotes"), i}
		}
	}
	script := commandScript{shell.Join(entries), map[int]int{}}
	file, err := shell.Parse(script.Text)
	if fault, ok := errors.AsType[syntax.ParseError](err); ok {
		return nil, entryError{err, script.EntryAt(fault.Pos.Offset())}
	} else if err != nil || len(file.Stmts) == 0 {
		return nil, err
	}
	script.checkBefore(file.Stmts[0].Pos(), file.Stmts[0].Pos())
	script.checkBetween(file.Stmts)
	if !strings.HasSuffix(script.Text, "\\\n") {
		script.checks[len(entries)] = 0
	}
	return script.checks, nil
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

// checkBefore places a check if word starts an entry, and has it record the entry of next.
func (s *commandScript) checkBefore(word, next syntax.Pos) {
	i := s.EntryAt(word.Offset())
	if start := s.Offsets[i]; start+firstWord(s.Text[start:]) == int(word.Offset()) && !strings.HasSuffix(s.Text[:start], "\\\n") {
		s.checks[i] = s.EntryAt(next.Offset()) + 1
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
