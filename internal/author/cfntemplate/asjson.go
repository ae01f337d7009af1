package cfntemplate

import (
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// AsJSON is Text for a whole structure, such as a resource's Metadata. Each value's Data
// is JSON in the order of the file, with every function evaluated.
func (e *Evaluator) AsJSON(owner *Resource, node *yamlx.Node) []*Value {
	return e.everyCase(owner, func(r *run) *Value {
		evaluated := r.jsonTree(node)
		if evaluated == nil {
			return r.value(&Value{At: node.At, Absent: r.gap == nil}, nil)
		}
		return r.value(&Value{At: node.At}, pieces{{text: string(evaluated.JSON()), node: node, offset: -1}})
	})
}

// jsonTree is nil for AWS::NoValue, which takes its key or item along.
func (r *run) jsonTree(node *yamlx.Node) (tree *yamlx.Node) {
	switch name, argument := Function(node); {
	case name == "Fn::If":
		r.choose(node, argument, func(chosen *yamlx.Node) result {
			tree = r.jsonTree(chosen)
			return result{}
		})
		return tree
	case name != "":
		return r.evaluate(node).jsonTree(node)
	case !r.spend(node, stepCost+len(node.Text)):
		return nil
	case node.Kind == yamlx.Scalar:
		return jsonScalar(node)
	}
	if gap, found := macroIn(node); found {
		r.skip(gap.At, gap.What)
	}
	tree = &yamlx.Node{Kind: node.Kind}
	for _, item := range node.Items {
		if value := r.jsonTree(item); value != nil {
			tree.Items = append(tree.Items, value)
		}
	}
	for _, pair := range node.Pairs {
		if value := r.jsonTree(pair.Value); value != nil {
			tree.Pairs = append(tree.Pairs, yamlx.Pair{Key: pair.Key, Value: value})
		}
	}
	return tree
}

// jsonScalar keeps as text a number that JSON would respell, such as the mode 000644 or the version 1.10.
func jsonScalar(node *yamlx.Node) *yamlx.Node {
	if kind := node.Type(); (kind == yamlx.Int || kind == yamlx.Float) && string(node.JSON()) != node.Text {
		return yamlx.String(node.Text, node.At)
	}
	return node
}

func (v result) jsonTree(origin *yamlx.Node) *yamlx.Node {
	switch {
	case v.absent:
		return nil
	case !v.isList:
		return yamlx.String(v.text.String(), origin.At)
	}
	list := &yamlx.Node{Kind: yamlx.Sequence}
	for _, item := range v.items {
		if value := item.jsonTree(origin); value != nil {
			list.Items = append(list.Items, value)
		}
	}
	return list
}
