package stack

import (
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/lint/signalflow"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// deployment is one user data amid the resources around it. Lint reads it from
// a template, and wiring from a build, so that both make the same checks.
type deployment struct {
	*cfntemplate.UserData

	value *cfntemplate.Value
	// plan is zero if there is none. Its values have placeholders, and no refs.
	plan plan.Plan
	// keyAt is the place of one of the plan's keys, and refAt that of a reference.
	keyAt func(path string) diag.Position
	refAt func(cfntemplate.Reference) diag.Position
}

func (d deployment) hasPlan() bool { return d.plan.Version > 0 }

func (c *checker) checkDeployment(d deployment) {
	c.checkAttributes(d)
	c.checkKinds(d)
	c.checkAgent(d)
	for _, launcher := range d.Launchers {
		c.checkRole(d, launcher)
		c.checkHook(d, launcher)
		c.checkWarmPool(launcher)
		c.checkMetadataTags(launcher)
	}
	if len(c.template.Resources) > maxOrdered {
		return
	}
	for _, waiter := range c.template.Waiters(d.UserData, d.value) {
		c.checkHeldBack(d, waiter)
		c.checkConditionValues(waiter)
	}
}

// maxOrdered is twice what a stack may hold. It bounds the searches of the whole graph.
const maxOrdered = 1000

// Built is what a build knows of its user data, in the terms of the files that it came from.
type Built struct {
	// Plan is the whole plan, with its refs, or zero.
	Plan plan.Plan
	// KeyAt is the place of a key of the spec.
	KeyAt func(path string) diag.Position
	// RefsAt has the place of each ref by its name.
	RefsAt map[string]diag.Position
	// Texts are the scripts, files and names that the instance gets as they are written.
	Texts []Text
	// Allow has the ids of findings that are intended.
	Allow []string
}

// CheckWired holds a build against the template in which the resources of these ids have
// its user data. It leaves out what the build and the wiring check for themselves.
func CheckWired(template *cfntemplate.Template, holders []string, built Built) diag.Findings {
	c := newChecker(template)
	c.wired = true
	refAt := func(use cfntemplate.Reference) diag.Position {
		if at, written := built.RefsAt[use.Name]; written {
			return at
		}
		return built.KeyAt("")
	}
	calls := []signalflow.Call{{At: built.KeyAt("signal.resource"), Resource: built.Plan.Signal.Resource.Text}}
	for _, text := range built.Texts {
		calls = append(calls, signalflow.Calls(text.Data, text.Locate)...)
	}
	for _, id := range holders {
		holder := template.Resource(id)
		d := deployment{UserData: holder.UserData, plan: c.evaluated(holder, built.Plan), keyAt: built.KeyAt, refAt: refAt}
		for _, d.value = range c.evaluator.UserData(holder.UserData) {
			c.checkDeployment(d)
		}
		for _, call := range calls {
			c.checkSender(d.UserData, call)
		}
	}
	c.checkLiterals(built.Texts, built.Plan, func(string) bool { return false })
	return rule.Without(c.finish(), built.Allow)
}

// evaluated gives the plan as lint would find it in the template.
func (c *checker) evaluated(holder *cfntemplate.Resource, p plan.Plan) plan.Plan {
	plan.WalkValues(&p, func(_ string, value *plan.Value) {
		if value.Ref == "" {
			return
		}
		results := c.evaluator.Text(holder, value.Function())
		if *value = (plan.Value{Text: ref.Unknown}); len(results) == 1 && len(results[0].Data) > 0 {
			value.Text = string(results[0].Data)
		}
	})
	return p
}

// attachedTo lists the resources of some types whose property refers to a resource.
func (c *checker) attachedTo(r *cfntemplate.Resource, property string, types ...string) (found []*cfntemplate.Resource) {
	for _, resourceType := range types {
		for _, other := range c.byType[resourceType] {
			if slices.Contains(cfntemplate.Mentions(other.Get("Properties", property)), r.ID) {
				found = append(found, other)
			}
		}
	}
	return found
}
