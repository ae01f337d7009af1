package cfnexpr

import (
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Function is the expression as a template has it, in the long form.
func (e Expr) Function() *yamlx.Node {
	switch e.Op {
	case Text:
		return &yamlx.Node{Text: e.Text}
	case List:
		return list(functions(e.Args)...)
	case Ref:
		if resource, attribute, isAttribute := strings.Cut(e.Text, "."); isAttribute {
			return Call("Fn::GetAtt", list(Word(resource), Word(attribute)))
		}
		return Call("Ref", Word(e.Text))
	case Sub:
		return e.substitution()
	case ImportValue:
		return Call("Fn::ImportValue", e.Args[0].Function())
	case FindInMap:
		return Call("Fn::FindInMap", list(functions(e.Args)...))
	default:
		return Call("Fn::"+string(e.Op), list(append([]*yamlx.Node{{Text: e.Text}}, functions(e.Args)...)...))
	}
}

// plainVariable is all that ${!…} is documented to escape.
var plainVariable = lazyregexp.New(`\$\{([^${}\n]+\})`)

func (e Expr) substitution() *yamlx.Node {
	var template strings.Builder
	variables := &yamlx.Node{Kind: yamlx.Mapping}
	for _, part := range e.Args {
		switch {
		case part.Op == Text && strings.Contains(plainVariable().ReplaceAllString(part.Text, "x"), "${"):
			return Call("Fn::Join", list(&yamlx.Node{}, list(functions(e.Args)...)))
		case part.Op == Text:
			template.WriteString(strings.ReplaceAll(part.Text, "${", "${!"))
		case part.Op == Ref:
			template.WriteString("${" + part.Text + "}")
		default:
			name := string(part.Op) + strconv.Itoa(len(variables.Pairs)+1)
			// A variable would hide the ref of its name.
			for slices.ContainsFunc(e.Args, func(other Expr) bool { return other.Op == Ref && other.Text == name }) {
				name += "x"
			}
			variables.Pairs = append(variables.Pairs, yamlx.Pair{Key: Word(name), Value: part.Function()})
			template.WriteString("${" + name + "}")
		}
	}
	text := &yamlx.Node{Text: template.String()}
	if len(variables.Pairs) == 0 {
		return Call("Fn::Sub", text)
	}
	return Call("Fn::Sub", list(text, variables))
}

func functions(exprs []Expr) (nodes []*yamlx.Node) {
	for _, e := range exprs {
		nodes = append(nodes, e.Function())
	}
	return nodes
}

// Call is a function in its long form.
func Call(function string, argument *yamlx.Node) *yamlx.Node {
	return &yamlx.Node{Kind: yamlx.Mapping, Pairs: []yamlx.Pair{{Key: Word(function), Value: argument}}}
}

func list(items ...*yamlx.Node) *yamlx.Node { return &yamlx.Node{Kind: yamlx.Sequence, Items: items} }

// Word goes without quotes unless some reader of YAML might take it for a number or the like.
func Word(name string) *yamlx.Node {
	node := yamlx.Plain(name)
	node.Plain = len(name) > 1 && name[0] >= 'A' && node.Type() == yamlx.Str
	return node
}
