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
		all = append(all, r.structure(node))
		return &Value{}
	}) {
		if value.Gap != nil {
			all[0].Gaps = append(all[0].Gaps, *value.Gap)
		}
	}
	return all
}

// StructureIn gives the value of a node, which may be nil, in a case that may come from another template.
func (e *Evaluator) StructureIn(node *yamlx.Node, c Case) *Structure {
	return e.newRun(c.clone(), &coverage{}).structure(node)
}

// AsJSON is Structures for a caller that needs all of the value. Each Data is JSON in
// the order of the file, and a gap anywhere leaves none.
func (e *Evaluator) AsJSON(owner *Resource, node *yamlx.Node) []*Value {
	return e.everyCase(owner, func(r *run) *Value {
		s := r.structure(node)
		if len(s.Gaps) > 0 {
			r.gap = &s.Gaps[0]
		}
		if s.Root == nil || r.gap != nil {
			return r.value(&Value{At: node.At, Absent: r.gap == nil}, nil)
		}
		return r.value(&Value{At: node.At}, pieces{{text: string(s.Root.JSON()), node: node, offset: -1}})
	})
}

func (r *run) structure(node *yamlx.Node) *Structure {
	s := &Structure{template: r.template, texts: map[*yamlx.Node]pieces{}}
	if node != nil {
		s.Root = s.build(r, node)
	}
	s.Case, s.Undefined = r.Case, r.undefined
	return s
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

// build is nil for AWS::NoValue, which takes its key or item along.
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
	case strings.Contains(node.Text, dynamicStart), isRespelt(node):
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

// isRespelt reports a number that JSON would write otherwise, such as the mode 000644 or the version 1.10. It stays text.
func isRespelt(node *yamlx.Node) bool {
	kind := node.Type()
	return (kind == yamlx.Int || kind == yamlx.Float) && string(node.JSON()) != node.Text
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
