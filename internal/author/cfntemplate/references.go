package cfntemplate

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

const (
	noValue      = "AWS::NoValue"
	dynamicStart = "{{resolve:"
)

var pseudoParameters = []string{
	"AWS::AccountId", "AWS::NotificationARNs", noValue, "AWS::Partition", "AWS::Region", "AWS::StackId", "AWS::StackName", "AWS::URLSuffix",
}

var isAttribute = lazyregexp.New(`^\w+\.[\w.]+$`)

// Names lists all that a Ref can name.
func (t *Template) Names() []string {
	return slices.Concat(slices.Sorted(maps.Keys(t.Parameters)), slices.Sorted(maps.Keys(t.byID)), pseudoParameters)
}

// Defines reports whether the name is that of a parameter, a pseudo parameter, a resource or its attribute.
func (t *Template) Defines(name string) bool {
	_, isParameter := t.Parameters[name]
	return isParameter || t.byID[LogicalID(name)] != nil || slices.Contains(pseudoParameters, name)
}

// MayDefine is Defines, but allows for what a macro may make.
func (t *Template) MayDefine(name string) bool {
	id := LogicalID(name)
	// Only a macro could make sense of what is no logical id.
	return t.Defines(name) || t.Rewritten || t.unseenNames && id != "" && !strings.ContainsFunc(id, func(c rune) bool {
		return (c < '0' || c > '9') && (c < 'A' || c > 'Z') && (c < 'a' || c > 'z')
	})
}

// refer evaluates Ref and Fn::GetAtt.
func (r *run) refer(node, argument *yamlx.Node) result {
	var parts []string
	for _, item := range argument.Items {
		parts = append(parts, r.aside(item).String())
	}
	if len(parts) == 0 {
		parts = []string{r.aside(argument).String()}
	}
	name := strings.Join(parts, ".")
	if ref.In(name) {
		return r.unknown(node, "Ref", name)
	}
	return r.lookUp(Reference{Name: name, template: r.template, origin: piece{node: node, offset: -1}})
}

func (r *run) lookUp(use Reference) result {
	if use.Name == noValue {
		return result{absent: true}
	}
	parameter := r.template.Parameters[use.Name]
	value, given := r.inputs.Values[use.Name]
	// The default of such a type is the name of an SSM parameter, not its value.
	if !given && r.inputs.Defaults && parameter.Default != nil && !strings.HasPrefix(parameter.Type, "AWS::SSM::Parameter::Value") {
		value, given = parameter.Default.Text, true
	}
	if !given && !strings.HasPrefix(use.Name, dynamicStart) && !r.template.MayDefine(use.Name) {
		r.undefined = append(r.undefined, use)
		if use.InSub && !isAttribute().MatchString(use.Name) {
			return madeAt(use.origin, "${"+use.Name+"}") // Most often the shell's own.
		}
	} else {
		r.references = append(r.references, use)
	}
	switch {
	case !given:
		return r.placeholder(use.origin, use.Name, use.Name)
	case !r.spend(use.origin.node, len(value)):
		return result{}
	case strings.Contains(parameter.Type, "List") || use.Name == "AWS::NotificationARNs":
		list := result{isList: true}
		for item := range strings.SplitSeq(value, ",") {
			list.items = append(list.items, madeAt(use.origin, strings.TrimSpace(item)))
		}
		return list
	}
	return madeAt(use.origin, value)
}

// variables yields the offsets of each ${…} in the text of an Fn::Sub, and of each ${! that escapes one.
func variables(text string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for end := 0; ; {
			gap := strings.Index(text[end:], "${")
			if gap < 0 {
				return
			}
			start, length := end+gap, len("${!")
			if !strings.HasPrefix(text[start:], "${!") {
				length = strings.IndexByte(text[start:], '}') + 1
			}
			if end = start + length; length == 0 || !yield(start, end) {
				return
			}
		}
	}
}

// variableName is what stands in a ${…}, and empty for the ${! that escapes one.
func variableName(variable string) string {
	return strings.TrimSpace(variable[len("${") : len(variable)-1])
}

func (r *run) substitute(node, argument *yamlx.Node) result {
	var given map[string]*yamlx.Node
	if len(argument.Items) == 2 {
		if gap, found := macroIn(argument.Items[1]); found {
			return r.skip(gap.At, gap.What)
		}
		argument, given = argument.Items[0], entries(argument.Items[1])
		r.spend(node, stepCost*len(given))
	} else if len(argument.Items) == 1 {
		argument = argument.Items[0]
	}
	rest := slices.Clone(r.textOf(argument))
	text, done := rest.String(), 0
	b, values := builder{run: r, node: node}, map[string]pieces{}
	for start, end := range variables(text) {
		var before, variable pieces
		before, rest = rest.cut(start - done)
		variable, rest = rest.cut(end - start)
		if b.add(before...); r.gap != nil {
			break
		}
		done = end
		name := variableName(text[start:end])
		switch _, evaluated := values[name]; {
		case text[start:end] == "${!":
			opening, _ := variable.cut(len("${"))
			b.add(opening...)
		case given[name] == nil:
			b.add(r.lookUp(Reference{Name: name, InSub: true, template: r.template, origin: variable[0]}).text...)
		case !evaluated:
			values[name] = r.textOf(given[name])
			fallthrough
		default:
			b.add(usedAt(variable[0], values[name])...)
		}
	}
	b.add(rest...)
	return result{text: b.text}
}

// usedAt moves a value that is made in one piece to the variable that brings it in.
func usedAt(variable piece, value pieces) pieces {
	if len(value) != 1 || value[0].verbatim {
		return value
	}
	moved := value[0]
	moved.node, moved.offset = variable.node, variable.offset
	return pieces{moved}
}

// resolveDynamic replaces each {{resolve:…}}, which may be joined from several pieces.
func (r *run) resolveDynamic(whole pieces) pieces {
	text := whole.String()
	var resolved pieces
	for rest := slices.Clone(whole); ; {
		start := strings.Index(text, dynamicStart)
		length := strings.Index(text[max(start, 0):], "}}") + len("}}")
		if start < 0 || length < len("}}") {
			return append(resolved, rest...)
		}
		var before, reference pieces
		before, rest = rest.cut(start)
		reference, rest = rest.cut(length)
		value := r.lookUp(Reference{Name: text[start : start+length], template: r.template, origin: reference[0]})
		resolved, text = append(append(resolved, before...), value.text...), text[start+length:]
	}
}
