package cfntemplate

import (
	"cmp"
	"strings"

	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// specificationPaths has each type that starts instances, and the properties
// in which it names a launch template and its version.
var specificationPaths = map[string][]string{
	Instance:  {"LaunchTemplate"},
	NodeGroup: {"LaunchTemplate"},
	Group: {
		"LaunchTemplate",
		"MixedInstancesPolicy.LaunchTemplate.LaunchTemplateSpecification",
		"MixedInstancesPolicy.LaunchTemplate.Overrides.*.LaunchTemplateSpecification",
	},
	Fleet:            {"LaunchTemplateConfigs.*.LaunchTemplateSpecification"},
	SpotFleet:        {"SpotFleetRequestConfigData.LaunchTemplateConfigs.*.LaunchTemplateSpecification"},
	BatchEnvironment: {"ComputeResources.LaunchTemplate", "ComputeResources.LaunchTemplate.Overrides.*"},
	PCSNodeGroup:     {"CustomLaunchTemplate"},
}

// Specifications are the mappings in which a launcher names a launch template and its version.
func (r *Resource) Specifications() (found []*yamlx.Node) {
	for _, path := range specificationPaths[r.Type] {
		found = append(found, Find(r.Get("Properties"), strings.Split(path, ".")...)...)
	}
	return found
}

// Version is the version at which a launcher names the launch template of that logical id, or nil.
func (r *Resource) Version(id string) *yamlx.Node { return r.versions[id] }

// IsPinned reports whether a Version, which may be nil, stays as it is when its launch template changes.
func IsPinned(version *yamlx.Node) bool {
	return !IsFunction(version) || strings.Contains(string(version.JSON()), "DefaultVersionNumber")
}

// Heirs are the launchers that take their user data from the resource, directly
// or through an instance. An instance's own user data replaces its launch template's.
func (r *Resource) Heirs() (heirs []*Resource) {
	for _, user := range r.Users {
		if !user.HasUserData() {
			heirs = append(append(heirs, user), user.Heirs()...)
		}
	}
	return heirs
}

// linkLaunches fills in Sources, Foreign, Users and Launchers.
func (t *Template) linkLaunches() {
	byName := map[string]*Resource{}
	for _, r := range t.Resources {
		for _, name := range valuesOf(r.Get("Properties"), "LaunchTemplateName", "LaunchConfigurationName") {
			byName[r.Type+LongForm(name).Identity()] = r
		}
	}
	for _, r := range t.Resources {
		link := func(sourceType string, value, specification *yamlx.Node) {
			source := t.byID[LogicalID(Referent(value))]
			if !source.Is(sourceType) {
				source = byName[sourceType+LongForm(value).Identity()]
			}
			if source != nil {
				r.launchFrom(source, specification)
				return
			}
			r.Foreign = append(r.Foreign, value)
			// What cannot be followed may still come to a resource that it mentions.
			for _, source := range t.mentioned(sourceType, cmp.Or(specification, value)) {
				r.launchFrom(source, specification)
			}
		}
		if r.Is(Group) {
			for _, value := range valuesOf(r.Get("Properties"), "LaunchConfigurationName") {
				link(LaunchConfiguration, value, nil)
			}
			for _, value := range valuesOf(r.Get("Properties"), "InstanceId") {
				link(Instance, value, nil)
			}
		}
		for _, specification := range r.Specifications() {
			if IsFunction(specification) {
				link(LaunchTemplate, specification, nil)
			}
			for _, value := range valuesOf(specification, "LaunchTemplateId", "LaunchTemplateName", "Id", "Name", "TemplateId") {
				link(LaunchTemplate, value, specification)
			}
		}
	}
	for _, u := range t.userData {
		u.Launchers = u.findLaunchers()
	}
}

func (r *Resource) launchFrom(source *Resource, specification *yamlx.Node) {
	if _, linked := r.versions[source.ID]; !linked {
		r.Sources, source.Users, r.versions[source.ID] = append(r.Sources, source), append(source.Users, r), cmp.Or(Find(specification, "Version")...)
	}
}
