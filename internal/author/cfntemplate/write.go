package cfntemplate

import (
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

var needsNoQuotes = lazyregexp.New(`^[A-Za-z][\w:./-]*\w$`)

// Word is a string that goes without quotes, unless a reader of YAML might take it for something else.
func Word(text string) *yamlx.Node {
	node := yamlx.Plain(text)
	node.Plain = needsNoQuotes().MatchString(text) && node.Type() == yamlx.Str
	return node
}

// Entry is a key and its value.
func Entry(key string, value *yamlx.Node) yamlx.Pair { return yamlx.Pair{Key: Word(key), Value: value} }

// Mapping has the entries in that order.
func Mapping(entries ...yamlx.Pair) *yamlx.Node {
	return &yamlx.Node{Kind: yamlx.Mapping, Pairs: entries}
}

// List has the items in that order.
func List(items ...*yamlx.Node) *yamlx.Node { return &yamlx.Node{Kind: yamlx.Sequence, Items: items} }

// Call is a function in its long form.
func Call(function string, argument *yamlx.Node) *yamlx.Node {
	return Mapping(Entry(function, argument))
}

// Refer is the reverse of [Referent]: the Ref of a NAME, or the Fn::GetAtt of a NAME.ATTRIBUTE.
func Refer(name string) *yamlx.Node {
	if id, attribute, dotted := strings.Cut(name, "."); dotted {
		return Call("Fn::GetAtt", List(Word(id), Word(attribute)))
	}
	return Call("Ref", Word(name))
}

// ShortForm gives a copy with each function as a tag, where YAML allows one: a value takes only one.
func ShortForm(root *yamlx.Node) *yamlx.Node {
	return root.Rebuild(func(n *yamlx.Node) *yamlx.Node {
		name, argument := Function(n)
		if name == "" || n.Tag != "" || isMacro(name) || IsFunction(argument) {
			return n
		}
		short := *argument
		if referent := Referent(n); referent != "" && name != "Fn::Sub" && !strings.HasSuffix(referent, ".") {
			short = *Word(referent)
		}
		short.Tag = "!" + strings.TrimPrefix(name, "Fn::")
		return &short
	})
}
