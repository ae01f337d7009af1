package inspect

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// planPairs writes a plan with a spec's keys. A spec has no key for a step's
// script, so script says what stands in its place.
func planPairs(p plan.Plan, script func(plan.Step) yamlx.Pair) []yamlx.Pair {
	root := nodeOf(reflect.ValueOf(p)).Without("version", "sources")
	for i, step := range p.Steps {
		if node := root.Get("steps").Items[i]; step.Script != "" {
			node.Pairs = slices.Insert(node.Pairs, 1, script(step))
		}
	}
	return root.Pairs
}

// nodeOf goes by reflection, so that no key that a plan gains is left behind.
func nodeOf(v reflect.Value) *yamlx.Node {
	switch value := v.Interface().(type) {
	case plan.Value:
		return text(value.Text)
	case plan.Duration:
		return text(value.String())
	case string:
		return text(value)
	}
	node := mapping()
	switch v.Kind() {
	case reflect.Pointer:
		return nodeOf(v.Elem())
	case reflect.Struct:
		for _, field := range yamlx.Fields(v.Type()) {
			if value := v.FieldByIndex(field.Index); !value.IsZero() {
				node.Pairs = append(node.Pairs, pair(field.Key, nodeOf(value)))
			}
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			node.Pairs = append(node.Pairs, pair(key.String(), nodeOf(value)))
		}
		slices.SortFunc(node.Pairs, func(a, b yamlx.Pair) int { return strings.Compare(a.Key.Text, b.Key.Text) })
	case reflect.Slice:
		node.Kind = yamlx.Sequence
		for _, item := range v.Seq2() {
			node.Items = append(node.Items, nodeOf(item))
		}
	default:
		return yamlx.Plain(fmt.Sprint(v.Interface()))
	}
	return node
}

// text has quotes only where YAML would take it for something else.
func text(value string) *yamlx.Node {
	node := yamlx.Plain(value)
	node.Plain = node.Type() == yamlx.Str
	return node
}

func pair(key string, value *yamlx.Node) yamlx.Pair { return yamlx.Pair{Key: text(key), Value: value} }

func mapping(pairs ...yamlx.Pair) *yamlx.Node { return &yamlx.Node{Kind: yamlx.Mapping, Pairs: pairs} }
