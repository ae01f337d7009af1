package signalflow

import (
	"path"
	"slices"
	"strings"
	"unique"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// maxVariables is how many are followed. Any more are unknown.
const maxVariables = 256

// survey is what is known of a script without running it.
type survey struct {
	// slots numbers the variables that the script assigns. They start out empty.
	slots map[string]int
	// arguments are the variables that say where a signal goes.
	arguments map[string]bool
	// documents has the files that each statement writes a signal into.
	documents  map[*syntax.Stmt][]string
	writesBody bool
}

var argument = lazyregexp.New(`--(?:stack|stack-name|resource|logical-resource-id|region|unique-id|id)[ =]+\\?"?\\?\$\{?(\w+)`)

func surveyOf(script Script) survey {
	v := survey{
		slots: map[string]int{}, arguments: map[string]bool{}, documents: map[*syntax.Stmt][]string{},
		writesBody: selfsignal.HasBody(script.Text),
	}
	// By the text, since the signal is often inside a trap's quotes.
	for _, match := range argument().FindAllStringSubmatch(script.Text, -1) {
		v.arguments[match[1]] = true
	}
	v.add(&syntax.File{Stmts: script.Statements})
	return v
}

// isArgument includes the token with which the metadata service gives the region.
func (v *survey) isArgument(name string) bool {
	return v.arguments[name] || strings.Contains(strings.ToUpper(name), "TOKEN")
}

func (v *survey) add(root syntax.Node) {
	for node := range syntax.Preorder(root) {
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Name != nil {
				v.addVariable(node.Name.Value)
			}
		case *syntax.Stmt:
			v.addDocument(node)
		}
	}
}

func (v *survey) addVariable(name string) {
	if _, known := v.slots[name]; !known && len(v.slots) < maxVariables {
		v.slots[name] = len(v.slots)
	}
}

func (v *survey) addDocument(statement *syntax.Stmt) {
	signals := slices.ContainsFunc(statement.Redirs, func(redirect *syntax.Redirect) bool {
		return selfsignal.MaySignal(shell.Text(redirect.Hdoc))
	})
	if !signals || shell.Program(statement.Cmd) == "" {
		return
	}
	files := shell.Words(statement.Cmd)
	for _, redirect := range statement.Redirs {
		files = append(files, shell.Text(redirect.Word))
	}
	for _, name := range files[1:] {
		if !strings.Contains(name, unknown) && (strings.Contains(name, "/") || strings.HasSuffix(name, ".sh")) {
			v.documents[statement] = append(v.documents[statement], path.Base(name))
		}
	}
}

func (s state) variable(slot int) value {
	if slot >= len(s.variables) || s.variables[slot] == (unique.Handle[value]{}) {
		return value{}
	}
	return s.variables[slot].Value()
}

func (s state) withVariable(slot int, content value) state {
	if s.variable(slot) == content {
		return s
	}
	variables := make([]unique.Handle[value], max(len(s.variables), slot+1))
	copy(variables, s.variables)
	if variables[slot] = (unique.Handle[value]{}); content != (value{}) {
		variables[slot] = unique.Make(content)
	}
	// Without empty ones at the end, equal variables are equal slices.
	for len(variables) > 0 && variables[len(variables)-1] == (unique.Handle[value]{}) {
		variables = variables[:len(variables)-1]
	}
	s.variables = variables
	return s
}

func (t *tracer) assigned(s state, name string, content value) state {
	if slot, followed := t.slots[name]; followed {
		return s.withVariable(slot, content)
	}
	return s.looked(value{failed: content.failed})
}

// assign runs assignments, whose status is that of their last $(…) if they have one.
func (t *tracer) assign(s state, assigns []*syntax.Assign, masks string, c scope) []state {
	e := t.expander(s, c)
	var substitutions []*syntax.CmdSubst
	for _, assign := range assigns {
		if assign.Name == nil || assign.Naked {
			continue
		}
		content := e.assignment(assign)
		e.state = t.assigned(e.state, assign.Name.Value, content)
		for _, part := range shell.Pieces(assign.Value) {
			if substitution, is := part.(*syntax.CmdSubst); is {
				substitutions = append(substitutions, substitution)
				c.needed = c.needed || t.isArgument(assign.Name.Value)
			}
		}
	}
	if len(substitutions) == 0 {
		return []state{e.state.passed(masks)}
	}
	states := []state{e.state}
	for _, substitution := range substitutions {
		states = t.then(states, func(s state) []state { return t.substitute(s, substitution, c) })
	}
	return states
}

// declare runs local, export and their like, which succeed whatever their $(…) do.
func (t *tracer) declare(s state, node *syntax.DeclClause, c scope) []state {
	name := node.Variant.Value
	for _, assign := range node.Args {
		if assign.Name == nil || c.frame == nil || name == "export" || name == "readonly" {
			continue
		}
		if slot, followed := t.slots[assign.Name.Value]; followed && !isGlobal(node) {
			if c.frame.locals[slot] = true; assign.Naked {
				s = s.withVariable(slot, value{})
			}
		}
	}
	c.filtering = true
	return t.then(t.assign(s, node.Args, name, c), func(after state) []state {
		if after.failedSince(s) {
			after.culprit.hidden = inDeclaration
		}
		return []state{after.passed(name)}
	})
}

func isGlobal(node *syntax.DeclClause) bool {
	first := node.Args[0]
	return first.Name == nil && first.Value != nil && strings.Contains(first.Value.Lit(), "g")
}
