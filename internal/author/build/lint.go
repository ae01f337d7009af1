package build

import (
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/lint"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/plan"
)

// checkVariables looks for secrets in env, whether written there or given with --set.
func (b *builder) checkVariables() {
	plan.WalkValues(&b.spec, func(path string, value *plan.Value) {
		if _, name, isVariable := strings.Cut("."+path, ".env."); isVariable && value.Ref == "" {
			b.checker.AddVariable(name, value.Text, b.spec.Positions.At(path))
		}
	})
}

// checkAllowed only warns, as the id may be one that a newer agent knows.
func (b *builder) checkAllowed() {
	if len(b.spec.Allow) == 0 {
		return
	}
	known := lint.InstanceRules()
	for _, rule := range lint.Rules() {
		known = append(known, rule.ID)
	}
	for i, id := range b.spec.Allow {
		if slices.Contains(known, id) {
			continue
		}
		hint := "a finding shows its rule's id in brackets"
		if meant := wording.Closest(id, known); meant != "" {
			hint = fmt.Sprintf("did you mean %q?", meant)
		}
		at := b.home // What an option has given stands on no line.
		if path := fmt.Sprintf("allow[%d]", i); b.spec.Positions.Has(path) {
			at = b.spec.Positions.At(path)
		}
		b.report(newFinding(diag.Warning, ruleUnknownRule, at, hint, "there is no rule %q to allow", id))
	}
}
