package cfnwire

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/iam"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

const (
	policyType = "AWS::IAM::Policy"
	// policyPrefix starts the PolicyName by which a later wiring knows its own policy.
	policyPrefix = "liftoff-"
)

// Grant asks that each launcher's role may make the calls of a plan.
type Grant struct {
	Plan plan.Plan
	// Bottlerocket says that the signal is that system's own, which always uses the role.
	Bottlerocket bool
}

// grant gives a launcher's role the policy, and has the launcher wait for it. The policy is a
// resource of its own, so the role and what its author allowed it stay as they are.
func (w *wiring) grant(launcher, waiter resource) {
	// EKS, not the stack, launches a managed group's nodes.
	isOutsider := w.Resource.given() && (waiter == nil || launcher.Is(cfntemplate.NodeGroup) && waiter != launcher)
	stack := iam.Stack{Template: w.template, OwnGroup: launcher.Is(cfntemplate.Group), SignalsWithRole: w.Grant.Bottlerocket || isOutsider}
	statements, notes := stack.Statements(w.Grant.Plan)
	id := w.freeID(launcher.ID + "BootPolicy")
	old := w.template.Resource(id)
	if len(statements) == 0 && old == nil {
		w.note(launcher.At, "%s needs no permission for liftoff's own calls, so --iam adds nothing", launcher.ID)
		return
	}
	if old != nil {
		statements = withOthers(statements, old.Get("Properties", "PolicyDocument", "Statement"))
	}
	if len(statements) == 0 {
		w.warn(rule.WireRole, old.At, "remove it, and its name from DependsOn of "+launcher.ID, "the spec no longer needs %s", id)
		return
	}
	roles := cfntemplate.ShortForm(cfntemplate.List(w.roles(launcher)...))
	for _, note := range notes {
		w.note(diag.Position{File: launcher.At.File}, "%s", note)
	}
	if old == nil {
		w.addResource(id, policyType, launcher,
			cfntemplate.Entry("PolicyName", w.policyName(launcher, roles)), cfntemplate.Entry("Roles", roles), cfntemplate.Entry("PolicyDocument", iam.Document(statements)))
	} else {
		w.renew(old, roles, "Properties", "Roles")
		w.renew(old, cfntemplate.List(statements...), "Properties", "PolicyDocument", "Statement")
	}
	w.dependOn(launcher, id)
}

func (w *wiring) note(at diag.Position, format string, args ...any) {
	w.refuse(rule.WireRole.As(diag.Note), at, "", format, args...)
}

// withOthers adds the statements of an earlier policy that liftoff did not write.
func withOthers(statements []*yamlx.Node, old *yamlx.Node) []*yamlx.Node {
	for _, statement := range old.List() {
		if !iam.IsOwnSid(cfntemplate.Literal(statement.Get("Sid"))) {
			statements = append(statements, statement)
		}
	}
	// Their order means nothing, and is no reason for a change.
	isNew := func(statement *yamlx.Node) bool {
		return !slices.ContainsFunc(old.List(), func(had *yamlx.Node) bool { return same(had, statement) })
	}
	if len(statements) == len(old.List()) && !slices.ContainsFunc(statements, isNew) {
		return old.List()
	}
	return statements
}

// policyName differs between stacks if they may share the role: one policy would replace the other.
func (w *wiring) policyName(launcher resource, roles *yamlx.Node) *yamlx.Node {
	for _, role := range cfntemplate.Find(roles, "*") {
		if w.template.Role(role) == nil && !w.isPlanned(cfntemplate.Referent(role)) {
			w.note(launcher.At, "the role of %s is defined elsewhere, so whatever else has that role gets the policy too", launcher.ID)
			return cfntemplate.Call("Fn::Sub", &yamlx.Node{Text: policyPrefix + "${AWS::StackName}-${AWS::Region}-" + launcher.ID})
		}
	}
	return cfntemplate.Word(policyPrefix + launcher.ID)
}

func (w *wiring) isPlanned(id string) bool {
	return slices.ContainsFunc(w.edits, func(e edit) bool { return e.resource.ID == id })
}

func isOwnPolicy(r resource) bool {
	if !r.Is(policyType) {
		return false
	}
	name := r.Get("Properties", "PolicyName")
	if _, argument := cfntemplate.Function(name); argument != nil {
		name = argument
	}
	return strings.HasPrefix(cfntemplate.Literal(name), policyPrefix)
}

func (w *wiring) renew(r resource, value *yamlx.Node, path ...string) {
	if !same(r.Get(path...), value) {
		w.edits = append(w.edits, edit{r, path, value, "replaced " + strings.Join(path, ".")})
	}
}

func (w *wiring) dependOn(launcher resource, id string) {
	old := launcher.Get("DependsOn")
	names := slices.Clone(old.List())
	if cfntemplate.Literal(old) != "" {
		names = append(names, old)
	}
	if !slices.ContainsFunc(names, func(name *yamlx.Node) bool { return name.Text == id }) {
		w.edits = append(w.edits, edit{launcher, []string{"DependsOn"}, cfntemplate.List(append(names, cfntemplate.Word(id))...), "added DependsOn (" + id + ")"})
	}
}
