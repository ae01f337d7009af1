package build

import (
	"fmt"
	"strings"

	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// checkVariables tells the checker their names, and looks for secrets in env, whether written there or given with --set.
func (b *builder) checkVariables() {
	named := b.spec.Plan
	named.Steps = nil
	for _, step := range b.spec.Steps {
		named.Steps = append(named.Steps, step.Step)
	}
	b.checker.AddPlan(named)
	plan.WalkValues(&b.spec, func(path string, value *plan.Value) {
		if _, name, isVariable := strings.Cut("."+path, ".env."); isVariable && value.Ref == "" {
			b.checker.AddVariable(name, value.Text, b.spec.Positions.At(path))
		}
	})
}

// checkAllowed only warns, as the id may be one that a newer agent knows.
func (b *builder) checkAllowed() {
	for i, id := range b.spec.Allow {
		at := b.home // What an option has given stands on no line.
		if path := fmt.Sprintf("allow[%d]", i); b.spec.Positions.Has(path) {
			at = b.spec.Positions.At(path)
		}
		switch found := rule.Find(id); {
		case found.Fixed:
			b.report(rule.UnknownRule.At(at, "remove it, and mend the cause; a step that may fail can end with || true", "the rule %q cannot be allowed", id))
		case found.ID == "":
			hint := "a finding shows its rule's id in brackets"
			if meant := wording.Closest(id, rule.IDs()); meant != "" {
				hint = fmt.Sprintf("did you mean %q?", meant)
			}
			b.report(rule.UnknownRule.At(at, hint, "there is no rule %q to allow", id))
		}
	}
}
