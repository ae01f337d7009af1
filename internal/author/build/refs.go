package build

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/cfnexpr"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// fillRefs gives every ref and function of the spec its value.
func (b *builder) fillRefs() {
	written := spec.Names(b.spec.Refs())
	b.spec.WalkRefs(b.fillRef)
	// A branch of an If that is not taken still refers to its names.
	names := slices.Concat(written, spec.Names(b.outcome.Refs))
	for _, name := range slices.Sorted(maps.Keys(b.options.Set)) {
		if slices.Contains(names, name) {
			continue
		}
		hint := "remove it: --set fills only a spec's {ref: NAME}, never ${…} in a script"
		if meant := wording.Closest(name, names); meant != "" {
			hint = fmt.Sprintf("did you mean %q?", meant)
		}
		b.fail(rule.UnusedSet, b.home, hint, "nothing refers to %q, given with --set", name)
	}
	// A values file may serve other specs and the stack too, so only a slip of case is remarked on.
	for _, name := range slices.Sorted(maps.Keys(b.options.Values)) {
		i := slices.IndexFunc(b.outcome.Unfilled, func(unfilled string) bool { return strings.EqualFold(unfilled, name) })
		if i >= 0 && !slices.Contains(names, name) {
			b.report(rule.UnusedSet.As(diag.Warning).At(b.home, fmt.Sprintf("did you mean %q?", b.outcome.Unfilled[i]), "nothing refers to %q, given with --set-file", name))
		}
	}
}

func (b *builder) fillRef(r spec.Ref, value *plan.Value) {
	var missing []cfnexpr.Expr
	rest := b.spec.Written(r.Path, *value).Fill(func(e cfnexpr.Expr) (string, bool) {
		b.outcome.Refs = append(b.outcome.Refs, r.Part(e))
		text, given := b.lookUp(r, e)
		if !given {
			missing = append(missing, e)
		}
		return text, given
	})
	rest = b.bind(r, rest)
	filled := plan.ValueOf(rest)
	if filled.Ref == "" {
		// An unset shell variable must not quietly turn a setting off.
		if filled.Text == "" && (strings.HasPrefix(r.Path, "signal.") || strings.HasPrefix(r.Path, "eks.cluster.")) {
			b.fail(rule.UnfilledRef, r.At, "check the value given to --set", "the value of %q is empty", r.Name)
		} else {
			*value = filled
		}
		return
	}
	*value = filled
	b.outcome.Unfilled = slices.Compact(slices.Sorted(slices.Values(append(b.outcome.Unfilled, rest.Unknowns()...))))
	switch b.unfilled {
	case Leave:
	case Show:
		value.Text = rest.Pattern()
	case Defer:
		b.deferValue(r, rest, value)
	case Refuse:
		for _, e := range missing {
			b.refuseUnfilled(r.At, e)
		}
	}
}

// lookUp gives what --set, or else a values file, has for one part of a value.
func (b *builder) lookUp(r spec.Ref, e cfnexpr.Expr) (text string, given bool) {
	name := e.Name()
	if text, given = b.options.Set[name]; !given {
		text, given = b.options.Values[name]
	}
	switch {
	case !given:
	case !utf8.ValidString(text):
		b.fail(rule.UnfilledRef, r.At, "encode binary values, for example as base64", "the value of %q is not UTF-8", name)
		return e.Pattern(), true // So that this is its only error.
	case e.Op == cfnexpr.If && !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false"):
		b.fail(rule.UnfilledRef, r.At, "give true or false", "the value of %q is neither true nor false", name)
	}
	return text, given
}

func (b *builder) refuseUnfilled(at diag.Position, e cfnexpr.Expr) {
	const leave = "build with --template or --format cloudformation, or pass --set "
	switch e.Op {
	case cfnexpr.Ref:
		b.fail(rule.UnfilledRef, at, fmt.Sprintf("pass --set %s=VALUE", e.Text), "nothing fills the reference %q", e.Text)
	case cfnexpr.If:
		b.fail(rule.UnfilledRef, at, leave+e.Name()+"=true or =false", "only CloudFormation knows whether the condition %q of this If holds", e.Text)
	default:
		b.fail(rule.UnfilledRef, at, leave+e.Name()+"=VALUE", "only CloudFormation knows the value of %s", e)
	}
}
