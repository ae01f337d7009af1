package cfntemplate

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Limits on expansion. What passes one is a Gap.
const (
	// MaxValue bounds the bytes of a value that is put together.
	MaxValue = 1 << 20
	// MaxCases bounds the evaluations of one expression.
	MaxCases = 64
	// maxWork bounds the bytes that one Evaluator handles. A step counts as stepCost.
	maxWork, stepCost = 32 << 20, 32
	// maxDepth ends conditions and mappings that refer to themselves.
	maxDepth = 2 * yamlx.MaxDepth
)

// Inputs are what is known of a deployment.
type Inputs struct {
	// Values has the text of parameters, pseudo parameters, resources, attributes
	// (A.B) and whole dynamic references. A list's items are joined by commas.
	Values map[string]string
	// Defaults gives each other parameter its Default.
	Defaults bool
	// Leave, if set, picks the functions within text that are not worked out, but get a placeholder.
	Leave func(function *yamlx.Node) bool
}

// Evaluator evaluates one template's expressions, within one budget.
type Evaluator struct {
	template *Template
	inputs   Inputs
	work     int
	// names says what each placeholder stands for.
	names map[string]string
	// calls has the node of each that stands for a function.
	calls map[string]*yamlx.Node
	// isFromCDK searches the template only once.
	isFromCDK func() bool
}

// Evaluator leaves a placeholder for whatever inputs do not give.
func (t *Template) Evaluator(inputs Inputs) *Evaluator {
	return &Evaluator{template: t, inputs: inputs, names: map[string]string{}, calls: map[string]*yamlx.Node{}, isFromCDK: sync.OnceValue(t.IsFromCDK)}
}

// Name is the reference or function that a whole placeholder stands for, or empty.
func (e *Evaluator) Name(placeholder string) string { return e.names[placeholder] }

// Call is the function that a whole placeholder stands for, or nil if it stands for a reference or nothing.
func (e *Evaluator) Call(placeholder string) *yamlx.Node { return e.calls[placeholder] }

// IsOwnStack is sure only of a reference to the stack. The CDK deploys under the name that it writes.
func (e *Evaluator) IsOwnStack(stack string) bool {
	name := e.Name(stack)
	return name == "AWS::StackId" || name == "AWS::StackName" || stack != "" && !ref.In(stack) && e.isFromCDK()
}

// Restore writes each of its placeholders in text as ${Name}, for people to read.
func (e *Evaluator) Restore(text string) string {
	return ref.ReplaceFunc(text, func(placeholder string) string {
		switch name, known := e.names[placeholder]; {
		case !known:
			return placeholder
		case strings.HasPrefix(name, dynamicStart):
			return ref.ReplaceFunc(name, func(inner string) string { return "${" + e.names[inner] + "}" })
		default:
			return "${" + name + "}"
		}
	})
}

// RestoreBoth is Restore for text that has the placeholders of two evaluators. A call that
// only one has met gets its place, since its name alone would not tell it from the other's.
func RestoreBoth(text string, a, b *Evaluator) string {
	text = ref.ReplaceFunc(text, func(placeholder string) string {
		for e, other := range map[*Evaluator]*Evaluator{a: b, b: a} {
			if call, isCall := e.calls[placeholder]; isCall && other.names[placeholder] == "" {
				return fmt.Sprintf("${%s at %s:%d}", e.names[placeholder], call.At.File, call.At.Line)
			}
		}
		return placeholder
	})
	return a.Restore(b.Restore(text))
}

// UserData gives at least one value, and between them every branch that a
// deployment can take. It does not give every combination of branches.
func (e *Evaluator) UserData(u *UserData) []*Value {
	return e.everyCase(u.Owner, func(r *run) *Value { return r.userData(u) })
}

// UserDataIn gives the value in a case, which may come from another template.
func (e *Evaluator) UserDataIn(u *UserData, c Case) *Value {
	return e.newRun(c.clone(), &coverage{}).userData(u)
}

// Text is UserData for any expression of a resource that gives text.
func (e *Evaluator) Text(owner *Resource, node *yamlx.Node) []*Value {
	return e.everyCase(owner, func(r *run) *Value {
		result := r.evaluate(node)
		return r.value(&Value{At: node.At, Absent: result.absent}, result.text)
	})
}

// Known is the text of an expression, if that is the same in every case and has nothing left to fill.
func (e *Evaluator) Known(owner *Resource, node *yamlx.Node) (text string, known bool) {
	values := e.Text(owner, node)
	if len(values) != 1 || values[0].Gap != nil || values[0].Absent || values[0].IsOpen() {
		return "", false
	}
	return string(values[0].Data), true
}

func (e *Evaluator) everyCase(owner *Resource, evaluate func(*run) *Value) []*Value {
	var values []*Value
	covered := &coverage{taken: map[branch]bool{}, queued: map[branch]bool{}, queue: []route{{}}}
	for runs := 0; len(covered.queue) > 0; {
		next := covered.queue[0]
		if covered.queue = covered.queue[1:]; covered.taken[next.to] {
			continue
		}
		if runs++; runs > MaxCases {
			return append(values, &Value{At: next.to.at, Gap: &Gap{next.to.at, fmt.Sprintf("a branch past the first %d", MaxCases)}})
		}
		r := e.newRun(Case{}.clone(), covered)
		if condition := owner.Node.Get("Condition"); condition != nil {
			r.condition(condition.Text, true)
		}
		for _, c := range next.choices {
			r.condition(c.condition, c.holds)
		}
		if v := evaluate(r); !slices.ContainsFunc(values, v.repeats) {
			values = append(values, v)
		}
	}
	return values
}

func (v *Value) repeats(other *Value) bool {
	sameGap := v.Gap == other.Gap || v.Gap != nil && other.Gap != nil && *v.Gap == *other.Gap
	return sameGap && v.At == other.At && v.Case.String() == other.Case.String() && string(v.Data) == string(other.Data)
}

func (r *run) userData(u *UserData) *Value {
	v := &Value{At: u.Owner.At}
	if u.Node != nil {
		v.At = u.Node.At
	}
	result := r.at(u.Owner.Node, u.Path)
	text := result.text
	switch {
	case result.isList:
		r.skip(v.At, "a list in place of text")
	case result.absent || len(text) == 0:
		v.Absent = r.gap == nil
	case len(text) == 1 && text[0].encodes != nil:
		text = text[0].encodes
	default:
		text = r.decode(v, r.resolveDynamic(text))
	}
	return r.value(v, text)
}

// decode takes user data that was encoded by other means than one Fn::Base64.
func (r *run) decode(v *Value, text pieces) pieces {
	encoded := text.String()
	decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(encoded), ""))
	outsideAlphabet := strings.ContainsFunc(encoded, func(c rune) bool {
		return !strings.ContainsRune("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/= \r\n", c)
	})
	switch {
	case text.isOpen() && !outsideAlphabet:
		r.skip(v.At, "user data that is given at deploy time")
	case err != nil:
		v.NotBase64 = true
	default:
		return pieces{{text: string(decoded), node: text[0].node, offset: -1}}
	}
	return text
}

func (r *run) value(v *Value, text pieces) *Value {
	v.template, v.Case, v.Gap, v.Undefined = r.template, r.Case, r.gap, r.undefined
	if v.References = r.references; v.Gap == nil {
		v.fill(text)
	}
	return v
}
