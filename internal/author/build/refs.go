package build

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// fillRefs gives every {ref: NAME} of the spec its value.
func (b *builder) fillRefs() {
	b.spec.WalkRefs(func(r spec.Ref, value *plan.Value) {
		b.outcome.Refs = append(b.outcome.Refs, r)
		switch text, given := b.options.Set[r.Name]; {
		case !given && b.unfilled == Leave:
		case !given && b.unfilled == Show:
			value.Text = ref.Named(r.Name)
		case !given && b.unfilled == Defer:
			b.deferRef(r, value)
		case !given:
			b.fail(rule.UnfilledRef, r.At, fmt.Sprintf("pass --set %s=VALUE", r.Name), "nothing fills the reference %q", r.Name)
		case !utf8.ValidString(text):
			b.fail(rule.UnfilledRef, r.At, "encode binary values, for example as base64", "the value of %q is not UTF-8", r.Name)
		case text == "" && (strings.HasPrefix(r.Path, "signal.") || strings.HasPrefix(r.Path, "eks.cluster.")):
			// An unset shell variable must not quietly turn a setting off.
			b.fail(rule.UnfilledRef, r.At, "check the value given to --set", "the value of %q is empty", r.Name)
		default:
			*value = plan.Value{Text: text}
		}
	})
	refs := spec.Names(b.outcome.Refs)
	for _, name := range slices.Sorted(maps.Keys(b.options.Set)) {
		if slices.Contains(refs, name) {
			continue
		}
		hint := "remove it: --set fills only a spec's {ref: NAME}, never ${…} in a script"
		if meant := wording.Closest(name, refs); meant != "" {
			hint = fmt.Sprintf("did you mean %q?", meant)
		}
		b.fail(rule.UnusedSet, b.home, hint, "nothing refers to %q, given with --set", name)
	}
}
