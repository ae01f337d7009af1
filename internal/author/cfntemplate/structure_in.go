package cfntemplate

import "github.com/liftoff/liftoff/internal/format/yamlx"

// StructureIn gives the value of a node, which may be nil, in a case that may come from another template.
func (e *Evaluator) StructureIn(node *yamlx.Node, c Case) *Structure {
	s, r := &Structure{template: e.template, texts: map[*yamlx.Node]pieces{}}, e.newRun(c.clone(), &coverage{})
	if node != nil {
		s.Root = s.build(r, node)
	}
	s.Case, s.Undefined = r.Case, r.undefined
	return s
}
