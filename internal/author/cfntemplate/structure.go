package cfntemplate

import (
	"strings"

	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Structure is what a mapping or a list with functions in it gives in one Case.
type Structure struct {
	// Root has no function left, and is nil if there is no value. Whatever is known only at
	// deploy time is a placeholder in a scalar, even where it stands for a mapping or a list.
	Root *yamlx.Node
	Case Case
	// Gaps are what could not be evaluated, and Undefined the names that refer to nothing.
	Gaps      []Gap
	Undefined []Reference

	template *Template
	texts    map[*yamlx.Node]pieces
}

// Structures is UserData for any value of a resource, such as its Metadata.
func (e *Evaluator) Structures(owner *Resource, node *yamlx.Node) (all []*Structure) {
	for _, value := range e.everyCase(owner, func(r *run) *Value {
		s := &Structure{template: r.template, texts: map[*yamlx.Node]pieces{}}
		s.Root = s.build(r, node)
		s.Case, s.Undefined, all = r.Case, r.undefined, append(all, s)
		return &Value{}
	}) {
		if value.Gap != nil {
			all[0].Gaps = append(all[0].Gaps, *value.Gap)
		}
	}
	return all
}

// Text gives a scalar under Root with the places that its characters come from.
func (s *Structure) Text(scalar *yamlx.Node) *Value {
	v := &Value{At: scalar.At, Case: s.Case, template: s.template}
	text, evaluated := s.texts[scalar]
	if !evaluated {
		text = pieces{{text: scalar.Text, node: scalar, verbatim: true}}
	}
	v.fill(text)
	return v
}

func (s *Structure) build(r *run, node *yamlx.Node) *yamlx.Node {
	name, argument := Function(node)
	var built *yamlx.Node
	switch gap, hasMacro := macroIn(node); {
	case !r.spend(node, stepCost+len(node.Text)):
	case hasMacro:
		r.skip(gap.At, gap.What)
	case name == "Fn::If":
		r.choose(node, argument, func(chosen *yamlx.Node) result {
			built = s.build(r, chosen)
			return result{}
		})
	case name != "":
		built = s.made(r, node, r.evaluate(node))
	case node.Kind != yamlx.Scalar:
		built = s.members(r, node)
	case strings.Contains(node.Text, dynamicStart):
		built = s.made(r, node, r.evaluate(node))
	default:
		built = node
	}
	if r.gap == nil {
		return built
	}
	// A gap hides only its own value, unless the budget is spent.
	if r.work <= maxWork || len(s.Gaps) == 0 {
		s.Gaps = append(s.Gaps, *r.gap)
	}
	r.gap, built = nil, yamlx.String(ref.Unknown, node.At)
	s.texts[built] = pieces{{text: ref.Unknown, node: node, offset: -1, open: true}}
	return built
}

func (s *Structure) members(r *run, node *yamlx.Node) *yamlx.Node {
	built := &yamlx.Node{Kind: node.Kind, At: node.At}
	for _, item := range node.Items {
		if value := s.build(r, item); value != nil {
			built.Items = append(built.Items, value)
		}
	}
	for _, pair := range node.Pairs {
		if value := s.build(r, pair.Value); value != nil {
			built.Pairs = append(built.Pairs, yamlx.Pair{Key: pair.Key, Value: value})
		}
	}
	return built
}

// made turns the result of the function at a node into nodes.
func (s *Structure) made(r *run, node *yamlx.Node, value result) *yamlx.Node {
	if value.absent {
		return nil
	}
	if value.isList {
		list := &yamlx.Node{Kind: yamlx.Sequence, At: node.At}
		for _, item := range value.items {
			list.Items = append(list.Items, s.made(r, node, item))
		}
		return list
	}
	text := r.resolveDynamic(value.text)
	scalar := yamlx.String(text.String(), node.At)
	s.texts[scalar] = text
	return scalar
}
