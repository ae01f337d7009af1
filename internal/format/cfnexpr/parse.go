package cfnexpr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// maxSize bounds an expression in which each variable and delimiter is written out.
const maxSize = 64 << 10

const getAtt = "GetAtt"

var functionNames = []string{"Ref", "Sub", getAtt, "ImportValue", "FindInMap", "If", "Join"}

// usage shows how each is written.
var usage = map[string]string{
	"Ref":         "{ref: NAME} or !Ref NAME",
	"Sub":         `{sub: "text ${NAME}"} or !Sub ["text ${NAME}", {NAME: VALUE}]`,
	getAtt:        "!GetAtt RESOURCE.ATTRIBUTE",
	"ImportValue": "!ImportValue EXPORT",
	"FindInMap":   "!FindInMap [MAPPING, KEY, KEY]",
	"If":          "!If [CONDITION, VALUE, VALUE]",
	"Join":        "!Join [DELIMITER, [VALUE, VALUE]]",
}

// Is reports whether a node, which may be nil, is written as a function, sound or not.
func Is(node *yamlx.Node) bool {
	name, _ := function(node)
	return name != ""
}

// function gives a function's short name and its argument, in any spelling.
func function(node *yamlx.Node) (name string, argument *yamlx.Node) {
	switch {
	case node == nil:
	case strings.HasPrefix(node.Tag, "!") && !strings.HasPrefix(node.Tag, "!!"):
		bare := *node
		bare.Tag = ""
		return node.Tag[1:], &bare
	case len(node.Pairs) == 1:
		key := node.Pairs[0].Key.Text
		if short, isLong := strings.CutPrefix(key, "Fn::"); isLong {
			return short, node.Pairs[0].Value
		}
		return map[string]string{"ref": "Ref", "Ref": "Ref", "sub": "Sub"}[key], node.Pairs[0].Value
	}
	return "", nil
}

// Parse reads what stands at a path of a spec. It reports the first mistake, and then gives empty text.
func Parse(path string, node *yamlx.Node) (Expr, diag.Findings) {
	p := parser{path: path}
	e := p.value(node)
	if p.findings != nil {
		return Expr{}, p.findings
	}
	return e.Fill(func(Expr) (string, bool) { return "", false }), nil
}

type parser struct {
	path     string
	findings diag.Findings
}

func (p *parser) fail(node *yamlx.Node, hint, format string, args ...any) Expr {
	if p.findings == nil {
		p.findings = diag.Findings{rule.InvalidValue.At(node.At, hint, "%s %s", p.path, fmt.Sprintf(format, args...))}
	}
	return Expr{}
}

func (p *parser) misused(name string, node *yamlx.Node) Expr {
	return p.fail(node, "write it as "+usage[name], "has %s in a form that it cannot take", name)
}

func isText(node *yamlx.Node) bool {
	return node.Kind == yamlx.Scalar && (node.Tag == "" || node.Tag == yamlx.Str)
}

func isName(node *yamlx.Node) bool { return isText(node) && node.Text != "" }

// hasItems is true of a plain list of that many.
func hasItems(node *yamlx.Node, count int) bool { return node.Tag == "" && len(node.Items) == count }

// value reads what stands for text.
func (p *parser) value(node *yamlx.Node) Expr {
	name, argument := function(node)
	switch {
	case isText(node):
		return Expr{Text: node.Text, At: node.At}
	case name == "" && node.Tag != "":
		return p.fail(node, "put quotes round text that starts with !", "cannot have the tag %s", node.Tag)
	case name == "":
		return p.fail(node, shapeHint(node), "must be text or {ref: NAME}, {sub: TEXT} or one of CloudFormation's functions")
	case !slices.Contains(functionNames, name):
		hint := "write a reference as {ref: NAME} or with one of " + strings.Join(functionNames, ", ") + ", and put quotes round text that starts with !"
		if meant := wording.Closest(name, functionNames); meant != "" {
			hint = "write it as " + usage[meant]
		}
		return p.fail(node, hint, "cannot use the function %q", name)
	}
	return p.call(name, argument, p.value)
}

func shapeHint(node *yamlx.Node) string {
	if len(node.Pairs) == 1 {
		if meant := wording.Closest(node.Pairs[0].Key.Text, functionNames); meant != "" {
			return "write it as " + usage[meant] + ", and put quotes round text that starts with {"
		}
	}
	return "put quotes round text that starts with { or ["
}

// list reads what stands for a list.
func (p *parser) list(node *yamlx.Node) (e Expr) {
	switch name, argument := function(node); {
	case name == "Ref" || name == getAtt || name == "FindInMap" || name == "If":
		e = p.call(name, argument, p.list)
	case node.Kind == yamlx.Sequence && node.Tag == "":
		e = Expr{Op: List, Args: p.values(node.Items), At: node.At}
	default:
		return p.fail(node, "give a list, or a Ref, GetAtt, FindInMap or If that stands for one", "has a Join of something that is not a list")
	}
	e.IsList = true
	return e
}

func (p *parser) values(nodes []*yamlx.Node) (values []Expr) {
	for _, node := range nodes {
		values = append(values, p.value(node))
	}
	return values
}

// call reads a function's argument. branch reads the branches of an If.
func (p *parser) call(name string, argument *yamlx.Node, branch func(*yamlx.Node) Expr) Expr {
	switch items := argument.Items; name {
	case "Ref":
		if isName(argument) {
			return Expr{Op: Ref, Text: argument.Text, At: argument.At}
		}
	case getAtt:
		return p.attribute(argument)
	case "Sub":
		return p.sub(argument)
	case "ImportValue":
		if isName(argument) || Is(argument) {
			return Expr{Op: ImportValue, Args: []Expr{p.value(argument)}, At: argument.At}
		}
	case "FindInMap":
		if hasItems(argument, 3) {
			return Expr{Op: FindInMap, Args: p.values(items), At: items[0].At}
		}
	case "If":
		if hasItems(argument, 3) && isName(items[0]) {
			return Expr{Op: If, Text: items[0].Text, Args: []Expr{branch(items[1]), branch(items[2])}, At: items[0].At}
		}
	case "Join":
		if hasItems(argument, 2) && isText(items[0]) {
			return p.bounded(argument, Expr{Op: Join, Text: items[0].Text, Args: []Expr{p.list(items[1])}, At: argument.At})
		}
	}
	return p.misused(name, argument)
}

func (p *parser) attribute(argument *yamlx.Node) Expr {
	resource, attribute, _ := strings.Cut(argument.Text, ".")
	switch items := argument.Items; {
	case isText(argument) && resource != "" && attribute != "":
		return Expr{Op: Ref, Text: argument.Text, At: argument.At}
	case hasItems(argument, 2) && isName(items[0]) && isName(items[1]):
		return Expr{Op: Ref, Text: items[0].Text + "." + items[1].Text, At: items[0].At}
	}
	return p.misused(getAtt, argument)
}

var variableName = lazyregexp.New(`^[\w-]+(::\w+)?(\.[\w-]+)*$`)

const escapeHint = "write ${NAME} for a ref, and ${!NAME} for the text ${NAME}"

func (p *parser) sub(argument *yamlx.Node) Expr {
	template, given := argument, map[string]Expr{}
	if hasItems(argument, 2) && argument.Items[1].Kind == yamlx.Mapping && argument.Items[1].Tag == "" {
		template = argument.Items[0]
		for _, pair := range argument.Items[1].Pairs {
			given[pair.Key.Text] = p.value(pair.Value)
		}
	}
	if !isText(template) || template.Plain && template.Text == "" {
		return p.misused("Sub", argument)
	}
	whole := Expr{Op: Sub, At: template.At}
	for rest, size := template.Text, 0; rest != ""; {
		var literal string
		var opens bool
		literal, rest, opens = strings.Cut(rest, "${")
		part := Expr{Text: "${", At: template.At}
		switch name, after, closed := strings.Cut(rest, "}"); {
		case !opens:
			part.Text = ""
		case strings.HasPrefix(rest, "!"):
			rest = rest[1:]
		case !closed:
			return p.fail(template, escapeHint, "has a ${ that is never closed")
		default:
			part, rest = p.variable(strings.TrimSpace(name), given, template), after
		}
		if size += len(literal) + part.size(); size > maxSize {
			return p.tooLarge(template)
		}
		whole.Args = append(whole.Args, Expr{Text: literal, At: template.At}, part)
	}
	return whole
}

func (p *parser) variable(name string, given map[string]Expr, template *yamlx.Node) Expr {
	if value, isGiven := given[name]; isGiven {
		return value
	}
	if !variableName().MatchString(name) {
		return p.fail(template, escapeHint, "has a ${…} that holds no name")
	}
	return Expr{Op: Ref, Text: name, At: template.At}
}

func (p *parser) bounded(node *yamlx.Node, e Expr) Expr {
	if e.size() > maxSize {
		return p.tooLarge(node)
	}
	return e
}

func (p *parser) tooLarge(node *yamlx.Node) Expr {
	return p.fail(node, "keep large content in a file", "expands to more than %d KiB", maxSize>>10)
}

func (e Expr) size() int {
	size := 1 + len(e.Text)
	for _, arg := range e.Args {
		size += arg.size()
	}
	if e.Op == Join {
		size += len(e.Text) * len(e.Args[0].All())
	}
	return size
}
