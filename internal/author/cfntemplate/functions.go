package cfntemplate

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/internal/format/yamlx"
)

func (r *run) call(node *yamlx.Node, name string, argument *yamlx.Node) result {
	if r.inputs.Leave != nil && r.inputs.Leave(node) {
		return r.unknown(node, name, LongForm(node).Identity())
	}
	switch name {
	case "Ref", "Fn::GetAtt":
		return r.refer(node, argument)
	case "Fn::If":
		return r.choose(node, argument, r.evaluate)
	case "Fn::Base64":
		return r.encode(node, argument)
	case "Fn::Sub":
		return r.substitute(node, argument)
	case "Fn::FindInMap":
		return r.findInMap(node, argument.Items)
	case "Fn::ImportValue", "Fn::GetAZs", "Fn::Cidr", "Fn::Length":
		return r.unknown(node, name, r.evaluate(argument).String())
	case "Fn::ToJsonString", "Fn::GetStackOutput":
		return r.unknown(node, name, r.leaves(argument)...)
	}
	binary, known := map[string]func(node, first, second *yamlx.Node) result{"Fn::Join": r.join, "Fn::Select": r.pick, "Fn::Split": r.split}[name]
	switch {
	case !known:
		return r.skip(node.At, name)
	case len(argument.Items) != 2:
		return r.malformed(node, name)
	}
	return binary(node, argument.Items[0], argument.Items[1])
}

// String tells different results apart.
func (v result) String() string {
	if v.isList {
		return fmt.Sprint(len(v.items), v.items)
	}
	return v.text.String()
}

// leaves evaluates each key and value of a structure.
func (r *run) leaves(node *yamlx.Node) (texts []string) {
	if name, _ := Function(node); name != "" || node.Kind == yamlx.Scalar {
		return []string{r.evaluate(node).String()}
	}
	for i := 0; i < len(node.Items) && r.gap == nil; i++ {
		texts = append(texts, r.leaves(node.Items[i])...)
	}
	for i := 0; i < len(node.Pairs) && r.gap == nil; i++ {
		texts = append(append(texts, node.Pairs[i].Key.Text), r.leaves(node.Pairs[i].Value)...)
	}
	return texts
}

// encode takes placeholders along, so that whoever decodes the text finds them.
func (r *run) encode(node, argument *yamlx.Node) result {
	text := r.resolveDynamic(r.textOf(argument))
	encoded := base64.StdEncoding.EncodeToString([]byte(text.String()))
	if !r.spend(node, len(encoded)) || encoded == "" {
		return result{}
	}
	return result{text: pieces{{text: encoded, node: node, offset: -1, open: text.isOpen(), encodes: text}}}
}

func (r *run) join(node, first, second *yamlx.Node) result {
	delimiter, list := r.textOf(first), r.evaluate(second)
	if !list.isList {
		if !list.text.isOpen() {
			return r.malformed(node, "Fn::Join")
		}
		return r.unknown(node, "Fn::Join", delimiter.String(), list.String())
	}
	b := builder{run: r, node: node}
	for i, item := range list.items {
		if item.isList {
			return r.malformed(node, "Fn::Join")
		}
		if i > 0 {
			b.add(delimiter...)
		}
		b.add(item.text...)
	}
	return result{text: b.text}
}

func (r *run) pick(node, first, second *yamlx.Node) result {
	index := r.aside(first)
	i, err := strconv.Atoi(index.String())
	// The items that are not picked are no part of the value.
	if name, _ := Function(second); name == "" && err == nil && i >= 0 && i < len(second.Items) {
		return r.evaluate(second.Items[i])
	}
	switch list := r.evaluate(second); {
	case index.isOpen() || list.text.isOpen():
		return r.unknown(node, "Fn::Select", index.String(), list.String())
	case err != nil || i < 0 || i >= len(list.items):
		return r.malformed(node, "Fn::Select")
	default:
		return list.items[i]
	}
}

func (r *run) split(node, first, second *yamlx.Node) result {
	delimiter, text := r.textOf(first).String(), r.textOf(second)
	switch {
	case text.isOpen():
		return r.unknown(node, "Fn::Split", delimiter, text.String())
	case delimiter == "":
		return r.malformed(node, "Fn::Split")
	}
	list, rest := result{isList: true}, slices.Clone(text)
	for item := range strings.SplitSeq(text.String(), delimiter) {
		if !r.spend(node, stepCost+len(item)) {
			break
		}
		var head pieces
		head, rest = rest.cut(len(item))
		_, rest = rest.cut(len(delimiter))
		list.items = append(list.items, result{text: head})
	}
	return list
}

// findInMap gives the value itself if the keys that are known leave only one.
func (r *run) findInMap(node *yamlx.Node, arguments []*yamlx.Node) result {
	if len(arguments) < 3 {
		return r.malformed(node, "Fn::FindInMap")
	}
	name := r.aside(arguments[0]).String()
	found, description, open := []*yamlx.Node{r.template.mappings[name]}, []string{name}, false
	if found[0] == nil {
		return r.unknown(node, "Fn::FindInMap", append(description, r.aside(arguments[1]).String(), r.aside(arguments[2]).String())...)
	}
	for _, argument := range arguments[1:3] {
		key := r.aside(argument)
		description, open = append(description, key.String()), open || key.isOpen()
		found = r.entriesFor(found, key)
	}
	if len(arguments) > 3 && (open || len(found) == 0) {
		found = append(found, Find(arguments[3], "DefaultValue")...)
	}
	var values []string
	var value result
	for _, candidate := range found {
		value = r.evaluate(candidate)
		values = append(values, value.String())
	}
	if slices.Sort(values); len(slices.Compact(slices.Clone(values))) == 1 {
		return value
	}
	return r.unknown(node, "Fn::FindInMap", append(description, values...)...)
}

func (r *run) entriesFor(mappings []*yamlx.Node, key pieces) (found []*yamlx.Node) {
	name, open := key.String(), key.isOpen()
	for _, mapping := range mappings {
		if !r.spend(mapping, len(mapping.Pairs)) {
			return nil
		}
		for _, pair := range mapping.Pairs {
			if open || pair.Key.Text == name {
				found = append(found, pair.Value)
			}
		}
	}
	return found
}
