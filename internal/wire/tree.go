package wire

import (
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/internal/cfntemplate"
	"github.com/liftoff/liftoff/internal/yamlx"
)

const noValue = "AWS::NoValue"

func plain(text string) *yamlx.Node { return &yamlx.Node{Text: text, Plain: true} }

func mapping(key string, value *yamlx.Node) *yamlx.Node {
	return &yamlx.Node{Kind: yamlx.Mapping, Pairs: []yamlx.Pair{{Key: plain(key), Value: value}}}
}

func isFunction(n *yamlx.Node) bool {
	name, _ := cfntemplate.Function(n)
	return name != ""
}

// literal is the text of a scalar that is written out, or else "".
func literal(n *yamlx.Node) string {
	if n == nil || isFunction(n) || n.Type() == yamlx.Null {
		return ""
	}
	return n.Text
}

func isAbsent(n *yamlx.Node) bool {
	return n == nil || n.Type() == yamlx.Null || reference(n) == noValue
}

func isTrue(n *yamlx.Node) bool { return n.IsTrue() || strings.EqualFold(literal(n), "true") }

func integer(n *yamlx.Node) (int, bool) {
	number, err := strconv.Atoi(literal(n))
	return number, err == nil
}

// reference is the NAME or NAME.ATTRIBUTE that a node stands for as a whole, or else "".
func reference(n *yamlx.Node) string {
	name, argument := cfntemplate.Function(n)
	switch {
	case name == "Fn::GetAtt" && len(argument.Items) > 1:
		return literal(argument.Items[0]) + "." + literal(argument.Items[1])
	case name == "Ref" || name == "Fn::GetAtt":
		return literal(argument)
	case name == "Fn::Sub":
		if names := variables(argument.Text); len(names) == 1 && argument.Text == "${"+names[0]+"}" {
			return names[0]
		}
	}
	return ""
}

// logicalID drops the attribute from a reference.
func logicalID(reference string) string {
	id, _, _ := strings.Cut(reference, ".")
	return id
}

// variables lists what the text of an Fn::Sub substitutes.
func variables(text string) (names []string) {
	for _, rest := range strings.Split(text, "${")[1:] {
		if name, _, closed := strings.Cut(rest, "}"); closed && !strings.HasPrefix(name, "!") {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names
}

// mentions lists the logical ids that a value refers to anywhere within it.
func mentions(n *yamlx.Node) (ids []string) {
	if n == nil {
		return nil
	}
	switch name, argument := cfntemplate.Function(n); {
	case name == "Fn::Sub":
		text, given := argument, (*yamlx.Node)(nil)
		if len(argument.Items) == 2 {
			text, given = argument.Items[0], argument.Items[1]
		}
		for _, variable := range variables(text.Text) {
			if given.Get(variable) == nil {
				ids = append(ids, logicalID(variable))
			}
		}
	case reference(n) != "":
		return []string{logicalID(reference(n))}
	}
	for _, item := range n.Items {
		ids = append(ids, mentions(item)...)
	}
	for _, pair := range n.Pairs {
		ids = append(ids, mentions(pair.Value)...)
	}
	return ids
}

// findAll is [cfntemplate.Find] for a dotted path, in which * is each item of a list.
func findAll(n *yamlx.Node, path string) (found []*yamlx.Node) {
	keys, rest, throughList := strings.Cut(path, ".*")
	nodes := cfntemplate.Find(n, strings.FieldsFunc(keys, func(r rune) bool { return r == '.' })...)
	if !throughList {
		return nodes
	}
	for _, list := range nodes {
		for _, item := range list.Items {
			found = append(found, findAll(item, rest)...)
		}
	}
	return found
}

// same reports whether two values mean the same, whichever form their functions take.
func same(a, b *yamlx.Node) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	return longForm(a).Equal(longForm(b))
}

// rebuild copies a tree from the leaves up, through a function that may change the copy.
func rebuild(n *yamlx.Node, change func(*yamlx.Node) *yamlx.Node) *yamlx.Node {
	copied := *n
	copied.Items, copied.Pairs = slices.Clone(n.Items), slices.Clone(n.Pairs)
	for i, item := range n.Items {
		copied.Items[i] = rebuild(item, change)
	}
	for i, pair := range n.Pairs {
		copied.Pairs[i].Value = rebuild(pair.Value, change)
	}
	return change(&copied)
}

func longForm(root *yamlx.Node) *yamlx.Node {
	return rebuild(root, func(n *yamlx.Node) *yamlx.Node {
		name, argument := cfntemplate.Function(n)
		if name == "" {
			return n
		}
		if id, attribute, dotted := strings.Cut(literal(argument), "."); name == "Fn::GetAtt" && dotted {
			argument = &yamlx.Node{Kind: yamlx.Sequence, Items: []*yamlx.Node{yamlx.String(id, n.At), yamlx.String(attribute, n.At)}}
		}
		argument.Plain = false
		return mapping(name, argument)
	})
}

// with gives a tree that has a value at a path, and shares all else with the old one.
func with(n *yamlx.Node, path []string, value *yamlx.Node) *yamlx.Node {
	if len(path) == 0 {
		return value
	}
	if isAbsent(n) {
		return mapping(path[0], with(nil, path[1:], value))
	}
	pair := yamlx.Pair{Key: plain(path[0]), Value: with(n.Get(path[0]), path[1:], value)}
	copied := *n
	copied.Pairs = slices.Clone(n.Pairs)
	if i := keyIndex(n, path[0]); i >= 0 {
		copied.Pairs[i] = pair
	} else {
		copied.Pairs = append(copied.Pairs, pair)
	}
	return &copied
}

func keyIndex(n *yamlx.Node, key string) int {
	return slices.IndexFunc(n.Pairs, func(pair yamlx.Pair) bool { return pair.Key.Text == key })
}
