package cfntemplate

import (
	"strings"

	"github.com/liftoff/liftoff/internal/yamlx"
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

// Find gives what stands at a path of keys, in every branch of each Fn::If on the way.
func Find(node *yamlx.Node, path ...string) []*yamlx.Node {
	switch name, argument := Function(node); {
	case node == nil || node.Type() == yamlx.Null || name == "Ref" && argument.Text == noValue:
		return nil
	case name == "Fn::If" && len(argument.Items) == 3:
		return append(Find(argument.Items[1], path...), Find(argument.Items[2], path...)...)
	case len(path) == 0:
		return []*yamlx.Node{node}
	}
	return Find(node.Get(path[0]), path[1:]...)
}

// Mentions calls visit with each name that a Ref, Fn::GetAtt or Fn::Sub within the node gives.
func Mentions(node *yamlx.Node, visit func(name string)) {
	if node == nil {
		return
	}
	mention := func(reference string) {
		name, _, _ := strings.Cut(reference, ".")
		visit(name)
	}
	name, argument := Function(node)
	if name != "" && len(argument.Items) > 0 {
		argument = argument.Items[0]
	}
	switch name {
	case "Ref", "Fn::GetAtt":
		mention(argument.Text)
	case "Fn::Sub":
		for start, end := range variables(argument.Text) {
			mention(strings.TrimSpace(argument.Text[start+2 : end-1]))
		}
	}
	for _, item := range node.Items {
		Mentions(item, visit)
	}
	for _, pair := range node.Pairs {
		Mentions(pair.Value, visit)
	}
}

// text is empty for a node that is absent or is no literal.
func text(node *yamlx.Node) string {
	if name, _ := Function(node); node == nil || name != "" {
		return ""
	}
	return node.Text
}

// IsTrue reports whether the node, which may be nil, is true with or without quotes.
func IsTrue(node *yamlx.Node) bool { return node.IsTrue() || strings.EqualFold(text(node), "true") }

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
