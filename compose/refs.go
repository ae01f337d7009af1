package compose

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/plan"
)

// fillRefs gives every {ref: NAME} of the spec its value.
func (b *builder) fillRefs() {
	var refs []string
	plan.WalkValues(&b.spec, func(path string, value *plan.Value) {
		if value.Ref == "" {
			return
		}
		refs = append(refs, value.Ref)
		switch text, given := b.options.Set[value.Ref]; {
		case !given && b.checkOnly:
		case !given && b.marks != nil:
			b.deferRef(path, value)
		case !given:
			b.fail(ruleUnfilledRef, b.positions.At(path), fmt.Sprintf("pass --set %s=VALUE", value.Ref), "nothing fills the reference %q", value.Ref)
		case !utf8.ValidString(text):
			b.fail(ruleUnfilledRef, b.positions.At(path), "encode binary values, for example as base64", "the value of %q is not UTF-8", value.Ref)
		case text == "" && (strings.HasPrefix(path, "signal.") || strings.HasPrefix(path, "eks.cluster.")):
			// An unset shell variable must not quietly turn a setting off.
			b.fail(ruleUnfilledRef, b.positions.At(path), "check the value given to --set", "the value of %q is empty", value.Ref)
		default:
			*value = plan.Value{Text: text}
		}
	})
	for _, name := range slices.Sorted(maps.Keys(b.options.Set)) {
		if slices.Contains(refs, name) {
			continue
		}
		hint := "remove it: --set fills only a spec's {ref: NAME}, never ${…} in a script"
		if meant := wording.Closest(name, refs); meant != "" {
			hint = fmt.Sprintf("did you mean %q?", meant)
		}
		b.fail(ruleUnusedSet, b.home, hint, "nothing refers to %q, given with --set", name)
	}
}
