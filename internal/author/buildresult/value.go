package buildresult

import (
	"strings"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// plan converts a value of a request.
func (v Value) plan() plan.Value {
	var parts []plan.Value
	var text strings.Builder
	for _, piece := range v {
		if text.WriteString(piece.Text); piece.Ref != "" {
			parts = append(parts, plan.Value{Text: text.String()}, plan.Value{Ref: piece.Ref})
			text.Reset()
		}
	}
	return plan.Concat(append(parts, plan.Value{Text: text.String()})...)
}

// valueOf converts what a template would have.
func valueOf(node *yamlx.Node) (value Value) {
	switch name, argument := cfntemplate.Function(node); name {
	case "":
		return Value{{Text: node.Text}}
	case "Ref", "Fn::GetAtt":
		return Value{{Ref: cfntemplate.Referent(node)}}
	case "Fn::Base64":
		return Value{{Base64: valueOf(argument)}}
	case "Fn::Sub":
		for _, part := range partsOfSub(argument) {
			value = append(value, valueOf(part)...)
		}
		return value
	default:
		return Value{{Function: cfntemplate.LongForm(node).Rebuild(withPlainRef).JSON()}}
	}
}

// withPlainRef leaves one spelling of a ref, so that a caller can put any value in its place.
func withPlainRef(node *yamlx.Node) *yamlx.Node {
	switch name, argument := cfntemplate.Function(node); name {
	case "Fn::GetAtt":
		return refer(cfntemplate.Referent(node))
	case "Fn::Sub":
		return cfntemplate.Call("Fn::Join", cfntemplate.List(&yamlx.Node{}, cfntemplate.List(partsOfSub(argument)...)))
	default:
		return node
	}
}

func refer(name string) *yamlx.Node { return cfntemplate.Call("Ref", &yamlx.Node{Text: name}) }

var subVariable = lazyregexp.New(`\$\{(!|[^}]*\})`)

// partsOfSub gives what an Fn::Sub joins, with no empty text and no two texts in a row.
func partsOfSub(argument *yamlx.Node) (parts []*yamlx.Node) {
	template, variables := argument.Text, (*yamlx.Node)(nil)
	if len(argument.Items) == 2 {
		template, variables = argument.Items[0].Text, argument.Items[1]
	}
	var text strings.Builder
	flush := func() {
		if text.Len() > 0 {
			parts = append(parts, &yamlx.Node{Text: text.String()})
			text.Reset()
		}
	}
	done := 0
	for _, at := range subVariable().FindAllStringSubmatchIndex(template, -1) {
		text.WriteString(template[done:at[0]])
		done = at[1]
		name := strings.TrimSuffix(template[at[2]:at[3]], "}")
		switch variable := variables.Get(name); {
		case name == "!":
			text.WriteString("${")
		case variable == nil:
			flush()
			parts = append(parts, refer(name))
		case cfntemplate.IsFunction(variable):
			flush()
			parts = append(parts, variable)
		default:
			text.WriteString(variable.Text)
		}
	}
	text.WriteString(template[done:])
	flush()
	return parts
}
