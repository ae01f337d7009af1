package build

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// inheritedPlan is the plan of user data that liftoff built before, and that is now an input.
type inheritedPlan struct {
	plan plan.Plan
	at   diag.Position
}

func (b *builder) addInheritedPlan(p piece) {
	inherited, err := plan.FromBoothook(p.Body)
	if err != nil {
		b.fail(rule.ExistingPlan, p.at, "build from the original files instead", "%v", err)
		return
	}
	if inherited.IsStub() {
		b.fail(rule.ExistingPlan, p.at, "build from the original files, or get them back with liftoff inspect --unpack and --assets-dir", "this user data is a stub, whose plan is among its assets")
		return
	}
	b.inherited = append(b.inherited, inheritedPlan{inherited, p.at})
}

// inherit carries over the plan of user data that liftoff built before. This
// build's signal settings and agent win; any other setting may come from only one of them.
func (b *builder) inherit(p *plan.Plan, inherited inheritedPlan, sources map[string]string) {
	old := inherited.plan
	maps.DeleteFunc(old.Sources, func(key, _ string) bool { return sources[key] == "" })
	maps.Copy(sources, old.Sources)
	fillGaps(reflect.ValueOf(&p.Signal).Elem(), reflect.ValueOf(old.Signal))
	for _, ruleID := range old.Allow {
		if !slices.Contains(p.Allow, ruleID) {
			p.Allow = append(p.Allow, ruleID)
		}
	}
	old.Agent, p.Node = cmp.Or(p.Agent, old.Agent), p.Node || old.Node
	p.Files = slices.Concat(old.Files, p.Files)
	old.Version, old.Sources, old.Allow, old.Signal = 0, nil, nil, p.Signal
	if clashes := fillGaps(reflect.ValueOf(p).Elem(), reflect.ValueOf(old)); len(clashes) > 0 {
		b.fail(rule.ExistingPlan, inherited.at, "build from the original files instead",
			"this user data already has a plan, with different %s", strings.Join(clashes, " and "))
		return
	}
	b.report(rule.ExistingPlan.As(diag.Note).At(inherited.at, "", "this user data already has a plan, which is carried over"))
}

// fillGaps copies the fields that into lacks, and lists those on which the two differ.
func fillGaps(into, from reflect.Value) (clashes []string) {
	for _, field := range yamlx.Fields(into.Type()) {
		mine, theirs := into.FieldByIndex(field.Index), from.FieldByIndex(field.Index)
		if isEmpty(mine) {
			mine.Set(theirs)
		} else if !isEmpty(theirs) && !reflect.DeepEqual(mine.Interface(), theirs.Interface()) {
			clashes = append(clashes, field.Key)
		}
	}
	return clashes
}
