package build

import (
	"cmp"
	"maps"
	"slices"

	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/format/cfnexpr"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// Given is what a tool adds to a spec. Each value may hold refs, and a zero one changes nothing.
type Given struct {
	// Refs has what stands for each ref of the spec whose value is not known yet either.
	Refs    map[string]plan.Value
	Secrets map[string]plan.Secret
	Report  plan.Report
	// Resource is the one to signal, in the instance's own stack. Discover leaves both to its tags instead.
	Resource plan.Value
	Discover bool
	Assets   plan.Value
	Agent    plan.Agent
	Parts    []GivenPart
}

func (b *builder) applyGiven() {
	given, s := b.options.Given, &b.spec
	s.Assets, s.Agent = cmp.Or(given.Assets, s.Assets), cmp.Or(given.Agent, s.Agent)
	s.Report.S3, s.Report.LogGroup = cmp.Or(given.Report.S3, s.Report.S3), cmp.Or(given.Report.LogGroup, s.Report.LogGroup)
	switch {
	case given.Discover:
		s.Signal.Stack, s.Signal.Resource, s.Signal.Discover = plan.Value{}, plan.Value{}, true
	case given.Resource.IsSet():
		s.Signal.Stack, s.Signal.Resource, s.Signal.Discover = plan.Value{Ref: ownStack}, given.Resource, false
	}
	if len(given.Secrets) == 0 {
		return
	}
	secrets := map[string]plan.Secret{}
	maps.Copy(secrets, s.Secrets)
	for name, secret := range given.Secrets {
		written := secrets[name]
		// A version means nothing in the other store.
		if secret.Key = cmp.Or(secret.Key, written.Key); secret.SSM.IsSet() == written.SSM.IsSet() {
			secret.Version = written.Version
		}
		secrets[name] = secret
	}
	s.Secrets = secrets
}

// bind puts what Given.Refs has in the place of each ref of an expression.
func (b *builder) bind(r spec.Ref, e cfnexpr.Expr) cfnexpr.Expr {
	if value, isGiven := b.options.Given.Refs[e.Text]; isGiven && e.Op == cfnexpr.Ref {
		if e.IsList {
			b.fail(rule.UnfilledRef, r.At, "join the list where it is made, and refer to that text", "%q is given as text that is not known yet, and Join takes a list", e.Text)
		}
		bound := value.Expr()
		bound.At = e.At
		return bound
	}
	e.Args = slices.Clone(e.Args)
	for i, arg := range e.Args {
		e.Args[i] = b.bind(r, arg)
	}
	if e.Op == cfnexpr.Sub {
		return cfnexpr.Concat(e.Args...)
	}
	return e
}
