package iam

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/cfnexpr"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// unknowns lets an ARN be worked on as text. It has the function that each word of package ref stands for.
type unknowns map[string]*yamlx.Node

func (u unknowns) word(function *yamlx.Node) string {
	word := ref.Named(cfntemplate.LongForm(function).Identity())
	u[word] = function
	return word
}

func (u unknowns) named(name string) string { return u.word(cfntemplate.Refer(name)) }

func isWord(text string) bool { return ref.In(text) && ref.Replace(text, "\x00") == "\x00" }

func endsUnknown(text string) bool { return strings.HasSuffix(ref.Replace(text, "\x00"), "\x00") }

// flatten gives the text of an expression, with a word for each part that is not known.
func (u unknowns) flatten(e cfnexpr.Expr) string {
	switch e.Op {
	case cfnexpr.Text:
		return e.Text
	case cfnexpr.Sub:
		var text strings.Builder
		for _, part := range e.Args {
			text.WriteString(u.flatten(part))
		}
		return text.String()
	default:
		return u.word(e.Function())
	}
}

// field is the word for what follows the first separator in the text, up to the next.
func (u unknowns) field(text, separator string) string {
	split := cfntemplate.Call("Fn::Split", cfntemplate.List(&yamlx.Node{Text: separator}, u.expression(text)))
	return u.word(cfntemplate.Call("Fn::Select", cfntemplate.List(yamlx.Plain("1"), split)))
}

// expression is the reverse of flatten.
func (u unknowns) expression(text string) *yamlx.Node {
	if function := u[text]; function != nil {
		return function
	} else if !ref.In(text) {
		return &yamlx.Node{Text: text}
	}
	text = strings.ReplaceAll(text, "${", "${!")
	variables := cfntemplate.Mapping()
	for _, word := range slices.Sorted(maps.Keys(u)) {
		if !strings.Contains(text, word) {
			continue
		}
		name := cfntemplate.Referent(u[word])
		if name == "" || strings.HasSuffix(name, ".") {
			name = "LiftoffPart" + strconv.Itoa(len(variables.Pairs)+1)
			variables.Pairs = append(variables.Pairs, cfntemplate.Entry(name, u[word]))
		}
		text = strings.ReplaceAll(text, word, "${"+name+"}")
	}
	if len(variables.Pairs) == 0 {
		return cfntemplate.Call("Fn::Sub", &yamlx.Node{Text: text})
	}
	return cfntemplate.Call("Fn::Sub", cfntemplate.List(&yamlx.Node{Text: text}, variables))
}
