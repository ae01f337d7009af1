package buildresult

import (
	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/iam"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// manyObjects is about as many ARNs of assets as the 10,240 characters of a role's inline policies can hold.
const manyObjects = 60

// grants names each asset, since the caller's bucket may also hold templates and other programs' code.
func (m *maker) grants() (grants []Grant, notes diag.Findings) {
	isManaged := m.built.Spec.Launch(m.Options.Launch()).Target == nodeconfig.Managed
	stack := iam.Stack{
		// A group that is discovered may be in another stack.
		OwnGroup:        m.waiting.IsGroup && !m.Request.Discover,
		SignalsWithRole: m.built.BottlerocketSignals || isManaged && m.built.Signal.Resource.IsSet(),
		Keys:            map[string]plan.Value{},
	}
	for _, object := range m.built.Objects {
		stack.Objects = append(stack.Objects, object.Name)
	}
	for name, secret := range m.Request.Secrets {
		stack.Keys[name] = secret.KMSKey.plan()
	}
	statements, remarks := stack.Statements(m.built.PlanForPolicy())
	if len(statements) == 0 {
		return nil, nil
	}
	for _, statement := range statements {
		grants = append(grants, grantOf(statement))
	}
	if key := m.Request.Report.KMSKey; key.plan().IsSet() && m.Request.Report.S3.plan().IsSet() {
		grants = append(grants, Grant{Sid: "EncryptReports", Actions: []string{"kms:GenerateDataKey"}, Resources: []Value{key}})
	}
	for _, remark := range remarks {
		notes = append(notes, rule.WireRole.As(diag.Note).At(m.home, "", "%s", remark))
	}
	if len(stack.Objects) > manyObjects {
		notes = append(notes, rule.WireRole.As(diag.Warning).At(m.home, "list a folder under files, which travels as one asset, in the place of its files",
			"the grants name %d assets, which may be more than a role's policy can hold", len(stack.Objects)))
	}
	return grants, notes
}

func grantOf(statement *yamlx.Node) Grant {
	grant := Grant{Sid: statement.Get("Sid").Text, Conditions: map[string]map[string]Value{}}
	for _, action := range statement.Get("Action").Items {
		grant.Actions = append(grant.Actions, action.Text)
	}
	for _, resource := range statement.Get("Resource").Items {
		grant.Resources = append(grant.Resources, valueOf(resource))
	}
	if conditions := statement.Get("Condition"); conditions != nil {
		for _, operator := range conditions.Pairs {
			grant.Conditions[operator.Key.Text] = map[string]Value{}
			for _, test := range operator.Value.Pairs {
				grant.Conditions[operator.Key.Text][test.Key.Text] = valueOf(test.Value)
			}
		}
	}
	return grant
}
