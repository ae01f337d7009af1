package cfntemplate

import (
	"fmt"
	"strconv"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// run is one evaluation of one expression, in one case.
type run struct {
	*Evaluator
	Case

	coverage        *coverage
	decided, chosen map[string]bool
	enclosing       []choice

	references, undefined []Reference
	gap                   *Gap
	depth                 int
}

// result is text, a list, or nothing. A list that is known only at deploy time is a placeholder.
type result struct {
	text           pieces
	items          []result
	isList, absent bool
}

func (e *Evaluator) newRun(c Case, covered *coverage) *run {
	return &run{Evaluator: e, Case: c, coverage: covered, decided: map[string]bool{}, chosen: map[string]bool{}}
}

func (r *run) skip(at diag.Position, what string) result {
	if r.gap == nil {
		r.gap = &Gap{at, what}
	}
	return result{}
}

func (r *run) malformed(node *yamlx.Node, function string) result {
	return r.skip(node.At, function+" with such arguments")
}

// spend reports whether the run may go on.
func (r *run) spend(node *yamlx.Node, work int) bool {
	if r.work += work; r.work > maxWork {
		r.skip(node.At, fmt.Sprintf("a template that expands to more than %d MiB", maxWork>>20))
	}
	return r.gap == nil
}

func (r *run) enter(node *yamlx.Node) bool {
	if r.depth++; r.depth > maxDepth {
		r.skip(node.At, fmt.Sprintf("an expression nested more than %d deep", maxDepth))
	}
	return r.spend(node, stepCost+len(node.Text))
}

func (r *run) leave() { r.depth-- }

// builder joins text within the limits.
type builder struct {
	*run
	node *yamlx.Node
	text pieces
	size int
}

func (b *builder) add(more ...piece) {
	for _, p := range more {
		if b.size += len(p.text); b.size > MaxValue {
			b.skip(b.node.At, fmt.Sprintf("a value of more than %d MiB", MaxValue>>20))
		}
		if !b.spend(b.node, stepCost+len(p.text)) {
			return
		}
		if p.text != "" {
			b.text = append(b.text, p)
		}
	}
}

// at evaluates what stands at a path of keys.
func (r *run) at(node *yamlx.Node, path []string) result {
	if node == nil {
		return result{absent: true}
	}
	if len(path) == 0 {
		return r.evaluate(node)
	}
	if name, argument := Function(node); name == "Fn::If" {
		return r.choose(node, argument, func(chosen *yamlx.Node) result { return r.at(chosen, path) })
	}
	if gap, found := macroIn(node); found && node.Get(path[0]) == nil {
		return r.skip(gap.At, gap.What)
	}
	return r.at(node.Get(path[0]), path[1:])
}

func (r *run) evaluate(node *yamlx.Node) result {
	defer r.leave()
	if !r.enter(node) {
		return result{}
	}
	if name, argument := Function(node); name != "" {
		return r.call(node, name, argument)
	}
	switch node.Type() {
	case yamlx.Null:
		return result{absent: true}
	case yamlx.Bool:
		return madeAt(piece{node: node, offset: -1}, strconv.FormatBool(node.IsTrue()))
	case yamlx.Map:
		if gap, found := macroIn(node); found {
			return r.skip(gap.At, gap.What)
		}
		return r.skip(node.At, "a mapping in place of text")
	case yamlx.Seq:
		list := result{isList: true}
		for _, item := range node.Items {
			if value := r.evaluate(item); !value.absent {
				list.items = append(list.items, value)
			}
		}
		return list
	}
	if node.Text == "" {
		return result{}
	}
	return result{text: pieces{{text: node.Text, node: node, verbatim: true}}}
}

// textOf evaluates an argument that must be text.
func (r *run) textOf(node *yamlx.Node) pieces {
	value := r.evaluate(node)
	if value.isList {
		r.skip(node.At, "a list in place of text")
	}
	return value.text
}

// aside evaluates what steers the result and is no part of it, so a macro there is only unknown.
func (r *run) aside(node *yamlx.Node) pieces {
	if r.gap != nil {
		return nil
	}
	references := len(r.references)
	text := r.evaluate(node).text
	if r.references = r.references[:references]; r.gap != nil && r.work <= maxWork {
		text, r.gap = r.unknown(node, r.gap.What, node.At.String()).text, nil
	}
	return text
}

func madeAt(origin piece, text string) result {
	origin.text, origin.verbatim, origin.encodes = text, false, nil
	return result{text: pieces{origin}}
}

func (r *run) placeholder(origin piece, name, expression string) result {
	word := ref.Named(expression)
	r.names[word], origin.open = name, true
	return madeAt(origin, word)
}

// unknown is the result of a function that only CloudFormation can work out from these arguments.
func (r *run) unknown(node *yamlx.Node, function string, arguments ...string) result {
	expression := fmt.Sprintf("%s%q", function, arguments)
	r.spend(node, len(expression))
	value := r.placeholder(piece{node: node, offset: -1}, function, expression)
	r.calls[value.text[0].text] = node
	return value
}
