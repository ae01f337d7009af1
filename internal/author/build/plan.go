package build

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/mime"
)

const planPartName = "00-liftoff"

// planPart is the plan and the boothook that carries it, or nothing if no agent is needed.
func (b *builder) planPart() (plan.Plan, []mime.Part) {
	p := b.spec.Plan
	unread := b.loadSteps(&p)
	sources := b.sources()
	for _, inherited := range b.inherited {
		b.inherit(&p, inherited, sources)
	}
	if !needsAgent(p) && !b.spec.Positions.Has("signal") {
		return plan.Plan{}, nil
	}
	b.refuseSelfSignals()
	p.Sources, p.Node = sources, p.Node || b.isNode()
	b.checkJoinIsAwaited(p)
	b.awaitAfterJoin(&p)
	p.Signal.Timeout = cmp.Or(p.Signal.Timeout, plan.Duration(plan.DefaultTimeout))
	p.Version = p.LowestVersion()
	for _, problem := range p.Validate() {
		if !slices.Contains(unread, problem.Path) {
			b.fail(rule.InvalidPlan, b.spec.Positions.At(problem.Path), problem.Hint, "%s", problem.Message)
		}
	}
	body, err := b.carrier(p)
	if err != nil {
		b.fail(rule.InvalidPlan, b.home, "", "cannot write the plan: %v", err)
	}
	part := mime.Part{Type: mime.TypeBoothook, Name: planPartName, Body: b.marks.encodeEach(body)}
	b.shares = append(b.shares, share{"the plan (steps, env and the agent's boothook)", part})
	return p, []mime.Part{part}
}

// needsAgent leaves out the allow list, which also serves the build itself.
func needsAgent(p plan.Plan) bool {
	p.Allow = nil
	return !isEmpty(reflect.ValueOf(p))
}

// sources names each script and boothook as its author knows it. Of two with
// the same content, the first is the one that would fail first.
func (b *builder) sources() map[string]string {
	sources := map[string]string{}
	for _, p := range slices.Backward(b.pieces) {
		// The content of one with refs is not known yet, so it goes by its part's name.
		if (p.IsScript() || p.Type == mime.TypeBoothook) && !b.marks.areIn(p.Body) {
			sources[plan.SourceKey(p.Body)] = p.source
		}
	}
	return sources
}

// isEmpty is IsZero, except that a list or map without entries counts too.
func isEmpty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Map, reflect.Slice:
		return v.Len() == 0
	case reflect.Struct:
		for _, field := range v.Fields() {
			if !isEmpty(field) {
				return false
			}
		}
		return true
	default:
		return v.IsZero()
	}
}
