package plan

import (
	"encoding/json"
	"strings"

	"github.com/liftoff/liftoff/internal/format/cfnexpr"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// ValueOf is the value that an expression stands for. Equal expressions give equal values.
func ValueOf(e cfnexpr.Expr) Value {
	switch e.Op {
	case cfnexpr.Text:
		return Value{Text: e.Text}
	case cfnexpr.Ref:
		return Value{Ref: e.Text}
	default:
		encoded, _ := json.Marshal(e) // Strings and lists cannot fail.
		return Value{Ref: e.String(), expr: string(encoded)}
	}
}

// Concat joins values, known or not.
func Concat(values ...Value) Value {
	parts := make([]cfnexpr.Expr, len(values))
	for i, value := range values {
		parts[i] = value.Expr()
	}
	return ValueOf(cfnexpr.Concat(parts...))
}

// IsFunction reports whether the value is unknown and is more than one ref, so that Ref is no name.
func (v Value) IsFunction() bool { return v.expr != "" }

// Expr is the value as an expression.
func (v Value) Expr() (e cfnexpr.Expr) {
	switch {
	case v.Ref == "":
		e.Text = v.Text
	case v.expr == "":
		e.Op, e.Text = cfnexpr.Ref, v.Ref
	default:
		_ = json.Unmarshal([]byte(v.expr), &e) // Only ValueOf writes it.
	}
	return e
}

// Function is the value as a template has it: a function in the long form, or plain text if it is known.
func (v Value) Function() *yamlx.Node { return v.Expr().Function() }

// Pattern is the text, with a word of package ref in the place of each unknown part.
func (v Value) Pattern() string { return v.Expr().Pattern() }

// mayStartWith is false only if what is known of the value rules the prefix out.
func (v Value) mayStartWith(prefix string) bool {
	start, _, open := strings.Cut(strings.ToLower(v.Pattern()), ref.Prefix)
	return strings.HasPrefix(start, prefix) || open && strings.HasPrefix(prefix, start)
}

// hintAtSub gives the likely cause where a value that is refused holds a ${…}, which is plain text there.
func (p Plan) hintAtSub(found problems) {
	if len(found) == 0 {
		return
	}
	WalkValues(&p, func(path string, value *Value) {
		for i := range found {
			if found[i].Path == path && value.Ref == "" && strings.Contains(value.Text, "${") && !strings.Contains("."+path, ".env.") {
				found[i].Hint = `${…} is plain text here: to have it filled in, write the value in the spec as {sub: "…"}`
			}
		}
	})
}
