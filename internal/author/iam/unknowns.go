package iam

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// unknowns lets an ARN be worked on as text. It has the function that each word of package ref stands for.
type unknowns map[string]*yamlx.Node

func (u unknowns) word(function *yamlx.Node) string {
	function = cfntemplate.LongForm(function)
	word := ref.Named(function.Identity())
	u[word] = function
	return word
}

func (u unknowns) named(name string) string { return u.word(cfntemplate.Refer(name)) }

func isWord(text string) bool { return ref.In(text) && ref.Replace(text, "\x00") == "\x00" }

func endsUnknown(text string) bool { return strings.HasSuffix(ref.Replace(text, "\x00"), "\x00") }

// flatten gives the text of an expression, with a word for each function that is no Fn::Sub or Fn::Join.
func (u unknowns) flatten(n *yamlx.Node) string {
	switch name, argument := cfntemplate.Function(n); {
	case name == "":
		return n.Text
	case name == "Fn::Join" && len(argument.Items) == 2 && argument.Items[1].Kind == yamlx.Sequence && !cfntemplate.IsFunction(argument.Items[1]):
		var parts []string
		for _, item := range argument.Items[1].Items {
			parts = append(parts, u.flatten(item))
		}
		return strings.Join(parts, argument.Items[0].Text)
	case name == "Fn::Sub" && len(argument.Items) == 2:
		return u.substitute(argument.Items[0].Text, argument.Items[1])
	case name == "Fn::Sub" && argument.Kind == yamlx.Scalar:
		return u.substitute(argument.Text, nil)
	}
	return u.word(n)
}

func (u unknowns) substitute(text string, given *yamlx.Node) string {
	return regexp.MustCompile(`\$\{(!|[^}]*\})`).ReplaceAllStringFunc(text, func(variable string) string {
		name := strings.Trim(variable, "${} ")
		if name == "!" {
			return "${"
		} else if value := given.Get(name); value != nil {
			return u.flatten(value)
		}
		return u.named(name)
	})
}

// field is the word for what follows the first separator in the text, up to the next.
func (u unknowns) field(text, separator string) string {
	split := cfntemplate.Call("Fn::Split", cfntemplate.List(&yamlx.Node{Text: separator}, u.expression(text)))
	return u.word(cfntemplate.Call("Fn::Select", cfntemplate.List(&yamlx.Node{Text: "1", Plain: true}, split)))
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
			// No logical id has an underscore, so this hides none.
			name = "Value_" + strconv.Itoa(len(variables.Pairs)+1)
			variables.Pairs = append(variables.Pairs, cfntemplate.Entry(name, u[word]))
		}
		text = strings.ReplaceAll(text, word, "${"+name+"}")
	}
	if len(variables.Pairs) == 0 {
		return cfntemplate.Call("Fn::Sub", &yamlx.Node{Text: text})
	}
	return cfntemplate.Call("Fn::Sub", cfntemplate.List(&yamlx.Node{Text: text}, variables))
}
