package cfnwire

import (
	"cmp"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// The types of resource that wiring knows.
const (
	instance       = cfntemplate.Instance
	group          = cfntemplate.Group
	nodeGroup      = cfntemplate.NodeGroup
	launchTemplate = cfntemplate.LaunchTemplate
	launchConfig   = cfntemplate.LaunchConfiguration
	waitCondition  = cfntemplate.WaitCondition
	waitHandle     = cfntemplate.WaitHandle
)

// A launcher starts instances; a holder has their user data. An instance can be both.
type resource struct {
	id, kind string
	node     *yamlx.Node
	at       diag.Position
}

func (r resource) is(kinds ...string) bool { return slices.Contains(kinds, r.kind) }

func (r resource) get(path ...string) *yamlx.Node {
	n := r.node
	for _, key := range path {
		n = n.Get(key)
	}
	return n
}

func ids(resources []resource) []string {
	var list []string
	for _, r := range resources {
		list = append(list, r.id)
	}
	return list
}

// names is a list for a message.
func names(resources []resource) string {
	const most = 8
	if len(resources) > most {
		return strings.Join(ids(resources[:most]), ", ") + ", …"
	}
	return strings.Join(ids(resources), ", ")
}

type template struct {
	parsed    *cfntemplate.Template
	resources []resource
	byID      map[string]resource
	// byName has the launch templates and configurations, by the Identity of the names given to them.
	byName map[string]resource
	// users has what launches from each launch template or configuration.
	users map[string][]resource
}

func index(parsed *cfntemplate.Template) template {
	t := template{parsed: parsed, byID: map[string]resource{}, byName: map[string]resource{}, users: map[string][]resource{}}
	for _, each := range parsed.Resources {
		r := resource{each.ID, each.Type, each.Node, each.At}
		t.resources, t.byID[r.id] = append(t.resources, r), r
		if name := cmp.Or(r.get("Properties", "LaunchTemplateName"), r.get("Properties", "LaunchConfigurationName")); name != nil && r.is(launchTemplate, launchConfig) {
			t.byName[longForm(name).Identity()] = r
		}
	}
	for _, r := range t.resources {
		sources, _ := t.sources(r)
		for _, source := range sources {
			t.users[source.id] = append(t.users[source.id], r)
		}
	}
	return t
}

func (t template) ofKind(kinds ...string) []resource {
	return slices.DeleteFunc(slices.Clone(t.resources), func(r resource) bool { return !r.is(kinds...) })
}

// launchSpecifications are the mappings in which a resource names a launch template and its version.
func launchSpecifications(r resource) (found []*yamlx.Node) {
	var paths []string
	switch r.kind {
	case instance, nodeGroup:
		paths = []string{"LaunchTemplate"}
	case group:
		paths = []string{
			"LaunchTemplate",
			"MixedInstancesPolicy.LaunchTemplate.LaunchTemplateSpecification",
			"MixedInstancesPolicy.LaunchTemplate.Overrides.*.LaunchTemplateSpecification",
		}
	case "AWS::EC2::EC2Fleet":
		paths = []string{"LaunchTemplateConfigs.*.LaunchTemplateSpecification"}
	case "AWS::EC2::SpotFleet":
		paths = []string{"SpotFleetRequestConfigData.LaunchTemplateConfigs.*.LaunchTemplateSpecification"}
	case "AWS::Batch::ComputeEnvironment":
		paths = []string{"ComputeResources.LaunchTemplate", "ComputeResources.LaunchTemplate.Overrides.*"}
	case "AWS::PCS::ComputeNodeGroup":
		paths = []string{"CustomLaunchTemplate"}
	}
	for _, path := range paths {
		found = append(found, findAll(r.get("Properties"), path)...)
	}
	return found
}

// sources lists the launch templates and configurations that a resource launches from,
// and the values that name one which this template does not define.
func (t template) sources(r resource) (found []resource, foreign []*yamlx.Node) {
	var values []*yamlx.Node
	if r.is(group) {
		values = cfntemplate.Find(r.get("Properties"), "LaunchConfigurationName")
	}
	for _, specification := range launchSpecifications(r) {
		if cfntemplate.IsFunction(specification) {
			foreign = append(foreign, specification)
		}
		for _, key := range []string{"LaunchTemplateId", "LaunchTemplateName", "Id", "Name", "TemplateId"} {
			values = append(values, cfntemplate.Find(specification, key)...)
		}
	}
	seen := map[string]bool{}
	for _, value := range values {
		source := t.byID[cfntemplate.LogicalID(cfntemplate.Referent(value))]
		if !source.is(launchTemplate, launchConfig) {
			source = t.byName[longForm(value).Identity()]
		}
		if source.id == "" {
			foreign = append(foreign, value)
		} else if !seen[source.id] {
			found, seen[source.id] = append(found, source), true
		}
	}
	return found, foreign
}

// runners lists what would run a holder's user data: an instance's own overrides it.
func (t template) runners(holder resource) []resource {
	return slices.DeleteFunc(slices.Clone(t.users[holder.id]), hasOwnUserData)
}

func hasOwnUserData(r resource) bool {
	return r.is(instance) && !cfntemplate.IsAbsent(r.get("Properties", "UserData"))
}

// chain is the shortest list of resources from one to a goal, each of which
// CloudFormation creates after the next. It is nil if there is none.
func (t template) chain(from string, goals ...string) []string {
	before := map[string]string{from: ""}
	for queue := []string{from}; len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if slices.Contains(goals, id) {
			var chain []string
			for ; id != ""; id = before[id] {
				chain = append(chain, id)
			}
			slices.Reverse(chain)
			return chain
		}
		for _, next := range t.byID[id].needs() {
			if _, seen := before[next]; !seen && t.byID[next].id != "" {
				before[next], queue = id, append(queue, next)
			}
		}
	}
	return nil
}

func (r resource) needs() []string {
	needs := cfntemplate.Mentions(r.node)
	if dependsOn := r.get("DependsOn"); dependsOn != nil {
		needs = append(needs, dependsOn.Text)
		for _, item := range dependsOn.Items {
			needs = append(needs, item.Text)
		}
	}
	return needs
}
