package cfntemplate

import (
	"slices"

	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// UserData is the place for user data in an instance, launch template or launch configuration.
type UserData struct {
	Owner *Resource
	// Path has the keys that lead from the owner's node to the value.
	Path []string
	// Node is the value, or the first of them if an Fn::If is on the way. It is nil if there is none.
	Node *yamlx.Node
	// Launchers are the instances, groups and node groups that boot with it.
	Launchers []*Resource
}

var userDataPaths = map[string][]string{
	Instance:            {"Properties", "UserData"},
	LaunchConfiguration: {"Properties", "UserData"},
	LaunchTemplate:      {"Properties", "LaunchTemplateData", "UserData"},
}

// UserDataPath has the keys that lead to the user data in a resource of that type, and is nil if it takes none.
func UserDataPath(resourceType string) []string { return userDataPaths[resourceType] }

// launchProperties are those that name what a resource is launched from.
var launchProperties = map[string][]string{
	Instance:  {"LaunchTemplate"},
	NodeGroup: {"LaunchTemplate"},
	Group:     {"LaunchTemplate", "LaunchConfigurationName", "MixedInstancesPolicy", "InstanceId"},
}

// UserData has an entry for each resource that can hold some, in the order of the file.
func (t *Template) UserData() []*UserData {
	var all []*UserData
	byID, byName := map[string]*UserData{}, map[string]*UserData{}
	for _, r := range t.Resources {
		path := userDataPaths[r.Type]
		if path == nil {
			continue
		}
		u := &UserData{Owner: r, Path: path}
		if found := Find(r.Node, path...); len(found) > 0 {
			u.Node = found[0]
		}
		for _, name := range givenNames(r) {
			byName[name] = u
		}
		all, byID[r.ID] = append(all, u), u
	}
	for _, r := range t.Resources {
		sources := sourcesOf(r, byID, byName)
		// An instance's own user data replaces its launch template's.
		if own := byID[r.ID]; r.Type == Instance && (own.Node != nil || r.Node.Get("Properties").Get("LaunchTemplate") == nil) {
			sources = []*UserData{own}
		}
		for _, u := range sources {
			u.Launchers = append(u.Launchers, r)
		}
	}
	return all
}

func sourcesOf(r *Resource, byID, byName map[string]*UserData) (sources []*UserData) {
	add := func(u *UserData) {
		if u != nil && !slices.Contains(sources, u) {
			sources = append(sources, u)
		}
	}
	for _, key := range launchProperties[r.Type] {
		for _, node := range Find(r.Node, "Properties", key) {
			for _, id := range Mentions(node) {
				add(byID[id])
			}
			for _, name := range slices.Concat([]*yamlx.Node{node}, Find(node, "LaunchTemplateName"), Find(node, "Name"),
				Find(node, "LaunchTemplate", "LaunchTemplateSpecification", "LaunchTemplateName")) {
				add(byName[name.Identity()])
			}
		}
	}
	return sources
}

// givenNames are the identities of the names that an author has chosen for a resource.
func givenNames(r *Resource) (names []string) {
	for _, name := range slices.Concat(Find(r.Node, "Properties", "LaunchTemplateName"), Find(r.Node, "Properties", "LaunchConfigurationName")) {
		names = append(names, name.Identity())
	}
	return names
}

// Images are the values of a launch template's ImageId, in every branch.
func (r *Resource) Images() []*yamlx.Node {
	return Find(r.Node, "Properties", "LaunchTemplateData", "ImageId")
}
