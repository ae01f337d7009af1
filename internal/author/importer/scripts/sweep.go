package scripts

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// gone stands for a removed command, so that the script parses until it is swept. It counts as a success.
const gone = "liftoff_removed_command"

// maxSweeps bounds the rounds, each of which undoes one level of nesting or of calls.
const maxSweeps = 32

var aboutHelpers = lazyregexp.New(`(?i)cfn|signal|helper|cloudformation`)

// sweep deletes the removed commands, and what is there only for them.
func sweep(d *draft) error {
	for round := 0; round < maxSweeps && strings.Contains(d.text, gone); round++ {
		edits := deadCalls(d)
		if len(edits) == 0 {
			edits = deadBranches(d)
		}
		if len(edits) == 0 {
			break
		}
		if err := d.apply(edits); err != nil {
			return err
		}
	}
	var edits []edit
	walk(d.file, func(t trail) bool {
		statement, is := t.up(0).(*syntax.Stmt)
		if !is || !isGone(statement) {
			return true
		}
		before, after, listed := t.siblings()
		// A list within a compound command cannot be empty.
		if listed && (len(t) == 2 || len(after) > 0 || slices.ContainsFunc(before, func(s *syntax.Stmt) bool { return !isGone(s) })) {
			edits = append(edits, d.deletion(statement, before))
		} else {
			edits = append(edits, replacing(statement, "true"))
		}
		return false
	})
	return d.apply(joined(edits))
}

// joined makes one of deletions that overlap.
func joined(edits []edit) (all []edit) {
	for _, e := range edits {
		if last := len(all) - 1; last >= 0 && e.start < all[last].end {
			all[last].end = max(all[last].end, e.end)
		} else {
			all = append(all, e)
		}
	}
	return all
}

func isGone(statement *syntax.Stmt) bool { return shell.Program(statement.Cmd) == gone }

// deadCalls removes each function that is left empty, with its calls and its traps.
func deadCalls(d *draft) (edits []edit) {
	for _, statement := range d.file.Stmts {
		function, is := statement.Cmd.(*syntax.FuncDecl)
		if !is || function.Name == nil || !isDead(function.Body) {
			continue
		}
		found := []edit{replacing(statement, gone)}
		mentions := 0
		for node := range syntax.Preorder(d.file) {
			if word, is := node.(*syntax.Word); is && strings.Contains(shell.Text(word), function.Name.Value) {
				mentions++
			}
			if words, _ := command(node); len(words) > 0 && words[0] == function.Name.Value || len(words) > 2 && words[0] == "trap" && words[1] == function.Name.Value {
				found = append(found, replacing(node, gone))
			}
		}
		if mentions == len(found)-1 {
			edits = append(edits, found...)
		}
	}
	return edits
}

// deadBranches shortens the lists and compound commands that hold a removed command.
func deadBranches(d *draft) (edits []edit) {
	walk(d.file, func(t trail) bool {
		statement, is := t.up(0).(*syntax.Stmt)
		if !is {
			return true
		}
		if _, isBody := t.up(1).(*syntax.FuncDecl); !isBody && !isGone(statement) && isDead(statement) {
			edits = append(edits, replacing(statement, gone))
			return false
		}
		if list, is := statement.Cmd.(*syntax.BinaryCmd); is && list.Op == syntax.AndStmt && !hasHereDocument(list) {
			if isGone(list.X) {
				edits = append(edits, edit{start(list.X), start(list.Y), ""})
			} else if isGone(list.Y) {
				edits = append(edits, edit{end(list.X), end(list.Y), ""})
			}
		}
		return true
	})
	return edits
}

// isDead reports a statement that does nothing but lead to removed commands.
func isDead(statement *syntax.Stmt) bool {
	if statement.Negated {
		return false
	}
	dead := false
	switch c := statement.Cmd.(type) {
	case *syntax.CallExpr:
		dead = isGone(statement)
	case *syntax.Block:
		dead = allDead(c.Stmts)
	case *syntax.Subshell:
		dead = allDead(c.Stmts)
	case *syntax.ForClause:
		dead = allDead(c.Do)
	case *syntax.WhileClause:
		dead = c.Until && allDead(c.Cond)
	case *syntax.IfClause:
		dead = true
		for ; c != nil && dead; c = c.Else {
			dead = allDead(c.Then) && !slices.ContainsFunc(c.Cond, func(s *syntax.Stmt) bool { return !onlyAsks(s) })
		}
	case *syntax.BinaryCmd:
		if isDead(c.X) {
			dead = c.Op == syntax.OrStmt || isDead(c.Y)
		} else {
			dead = !isPipe(c) && isGone(c.Y) && onlyAsks(c.X)
		}
	}
	return dead && !hasHereDocument(statement)
}

func allDead(list []*syntax.Stmt) bool {
	return len(list) > 0 && !slices.ContainsFunc(list, func(s *syntax.Stmt) bool { return !isDead(s) })
}

func onlyAsks(statement *syntax.Stmt) bool {
	_, isTest := statement.Cmd.(*syntax.TestClause)
	words, _ := shell.Unwrap(shell.Words(statement.Cmd))
	return isTest || len(words) > 0 && (shell.Asks(words[0], words[1:]) || words[0] == "rpm" && slices.Contains(words, "-q"))
}

// deletion takes a statement out of its list. If it has lines of its own they go,
// with the comments above that speak of nothing else.
func (d *draft) deletion(statement *syntax.Stmt, before []*syntax.Stmt) edit {
	from, to := start(statement), int(statement.End().Offset())
	lineStart := strings.LastIndex(d.text[:from], "\n") + 1
	tail, rest, _ := strings.Cut(d.text[to:], "\n")
	if code := strings.TrimSpace(tail); code != "" && code[0] != '#' {
		return edit{from, to + len(tail) - len(strings.TrimLeft(tail, " \t")), ""}
	}
	if lead := strings.TrimRight(d.text[lineStart:from], " \t"); lead != "" {
		return edit{lineStart + len(lead), to + len(tail), ""}
	}
	head, _ := cutHead(d.text)
	floor := 0
	if len(before) > 0 {
		floor = int(before[len(before)-1].End().Offset())
	} else if head != "" {
		floor = strings.Index(d.text, "#") + 1
	}
	above := func(at int, is func(line string) bool) int {
		for at > 0 {
			previous := strings.LastIndex(d.text[:at-1], "\n") + 1
			if previous < floor || !is(strings.TrimSpace(d.text[previous:at])) {
				break
			}
			at = previous
		}
		return at
	}
	next, _, _ := strings.Cut(rest, "\n")
	next = strings.TrimSpace(next)
	comments := above(lineStart, func(line string) bool { return strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "#!") })
	if next == "" || next[0] == '#' || aboutHelpers().MatchString(d.text[comments:lineStart]) {
		lineStart = comments
	}
	if next == "" {
		lineStart = above(lineStart, func(line string) bool { return line == "" })
	}
	return edit{lineStart, len(d.text) - len(rest), ""}
}

// doesNothing reports statements that only prepare the shell or pass a status on.
func doesNothing(list []*syntax.Stmt) bool {
	statuses := []string{"", "0", "$?"}
	for _, statement := range list {
		if _, is := statement.Cmd.(*syntax.FuncDecl); is {
			continue
		}
		call, is := statement.Cmd.(*syntax.CallExpr)
		if !is || len(statement.Redirs) > 0 || statement.Negated {
			return false
		}
		last := ""
		if len(call.Args) > 1 {
			last = spelt(call.Args[1])
		}
		switch program := shell.Program(call); {
		case len(call.Args) == 0 && len(call.Assigns) == 1 && spelt(call.Assigns[0].Value) == "$?":
			statuses = append(statuses, "$"+call.Assigns[0].Name.Value)
		case program == "set", program == "shopt", program == "true", program == "exit" && slices.Contains(statuses, last):
		default:
			return false
		}
	}
	return true
}

// spelt is a word without its quotes, and with $NAME for each variable.
func spelt(word *syntax.Word) string {
	return shell.Expand(word, func(part syntax.WordPart) string {
		parameter, _ := part.(*syntax.ParamExp)
		return "$" + shell.PlainName(parameter)
	})
}
