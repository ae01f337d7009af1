package cfntemplate

import (
	"strings"

	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Function gives the long name and the argument of an intrinsic function in
// either spelling. The name is empty for any other node, or nil.
func Function(node *yamlx.Node) (name string, argument *yamlx.Node) {
	if node == nil {
		return "", nil
	}
	if short, tagged := strings.CutPrefix(node.Tag, "!"); tagged && short != "" && short[0] != '!' {
		bare := *node
		bare.Tag = ""
		if short == "Ref" || short == "Condition" || strings.Contains(short, "::") {
			return short, &bare
		}
		return "Fn::" + short, &bare
	}
	if len(node.Pairs) == 1 {
		if key := node.Pairs[0].Key.Text; key == "Ref" || strings.HasPrefix(key, "Fn::") || isMacro(key) {
			return key, node.Pairs[0].Value
		}
	}
	return "", nil
}

func isMacro(name string) bool {
	return name == "Fn::Transform" || strings.HasPrefix(name, "Fn::ForEach") || strings.HasPrefix(name, "Rain::")
}

// macroIn finds a macro that stands for the node, which may be nil, or adds keys to it.
func macroIn(node *yamlx.Node) (Gap, bool) {
	if node == nil {
		return Gap{}, false
	}
	if name, _ := Function(node); isMacro(name) {
		return Gap{node.At, name}, true
	}
	for _, pair := range node.Pairs {
		if isMacro(pair.Key.Text) {
			return Gap{pair.Key.At, pair.Key.Text}, true
		}
	}
	return Gap{}, false
}

// HasMacro reports whether a macro stands for the node, which may be nil, or adds keys to it.
func HasMacro(node *yamlx.Node) bool {
	_, found := macroIn(node)
	return found
}

// Find gives what stands at a path of keys, in every branch of each Fn::If on the way.
// The key "*" is each item of a list.
func Find(node *yamlx.Node, path ...string) (found []*yamlx.Node) {
	switch name, argument := Function(node); {
	case IsAbsent(node):
		return nil
	case name == "Fn::If" && len(argument.Items) == 3:
		return append(Find(argument.Items[1], path...), Find(argument.Items[2], path...)...)
	case len(path) == 0:
		return []*yamlx.Node{node}
	case path[0] != "*":
		return Find(node.Get(path[0]), path[1:]...)
	}
	for _, item := range node.Items {
		found = append(found, Find(item, path[1:]...)...)
	}
	return found
}

// LongForm gives a copy in which each function is spelt as in JSON, so that two spellings compare equal.
func LongForm(root *yamlx.Node) *yamlx.Node {
	return root.Rebuild(func(n *yamlx.Node) *yamlx.Node {
		name, argument := Function(n)
		if name == "" {
			return n
		}
		if id, attribute, dotted := strings.Cut(Literal(argument), "."); name == "Fn::GetAtt" && dotted {
			argument = &yamlx.Node{Kind: yamlx.Sequence, Items: []*yamlx.Node{yamlx.String(id, n.At), yamlx.String(attribute, n.At)}}
		}
		argument.Plain = false
		return &yamlx.Node{Kind: yamlx.Mapping, Pairs: []yamlx.Pair{{Key: yamlx.Plain(name), Value: argument}}}
	})
}

// Referent is the NAME or NAME.ATTRIBUTE that a node, which may be nil, stands for as a whole, or else "".
func Referent(node *yamlx.Node) string {
	switch name, argument := Function(node); {
	case name == "Fn::GetAtt" && len(argument.Items) > 1:
		return Literal(argument.Items[0]) + "." + Literal(argument.Items[1])
	case name == "Ref" || name == "Fn::GetAtt":
		return Literal(argument)
	case name == "Fn::Sub":
		for start, end := range variables(argument.Text) {
			if start == 0 && end == len(argument.Text) {
				return variableName(argument.Text)
			}
		}
	}
	return ""
}

// LogicalID drops the attribute from a reference.
func LogicalID(reference string) string {
	id, _, _ := strings.Cut(reference, ".")
	return id
}

// Mentions lists the names that a Ref, Fn::GetAtt or Fn::Sub within the root, which may be nil, gives.
func Mentions(root *yamlx.Node) (names []string) {
	for node := range root.All() {
		if function, argument := Function(node); function == "Fn::Sub" {
			var given map[string]*yamlx.Node
			if len(argument.Items) > 0 {
				argument, given = argument.Items[0], entries(argument.Items[len(argument.Items)-1])
			}
			for start, end := range variables(argument.Text) {
				if name := variableName(argument.Text[start:end]); name != "" && given[name] == nil {
					names = append(names, LogicalID(name))
				}
			}
		} else if name := Referent(node); name != "" {
			names = append(names, LogicalID(name))
		}
	}
	return names
}

// Literal is empty for a node that is absent, null or a function.
func Literal(node *yamlx.Node) string {
	if node == nil || IsFunction(node) || node.Type() == yamlx.Null {
		return ""
	}
	return node.Text
}

// IsFunction reports whether the node, which may be nil, is an intrinsic function or a macro.
func IsFunction(node *yamlx.Node) bool {
	name, _ := Function(node)
	return name != ""
}

// IsAbsent reports whether the node is nil, null or AWS::NoValue.
func IsAbsent(node *yamlx.Node) bool {
	return node == nil || node.Type() == yamlx.Null && !IsFunction(node) || Referent(node) == noValue
}

// IsTrue reports whether the node, which may be nil, is true with or without quotes.
func IsTrue(node *yamlx.Node) bool { return node.IsTrue() || strings.EqualFold(Literal(node), "true") }

func entries(mapping *yamlx.Node) map[string]*yamlx.Node {
	if mapping == nil {
		return nil
	}
	byKey := make(map[string]*yamlx.Node, len(mapping.Pairs))
	for _, pair := range mapping.Pairs {
		byKey[pair.Key.Text] = pair.Value
	}
	return byKey
}
