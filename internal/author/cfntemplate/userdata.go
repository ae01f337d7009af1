package cfntemplate

import (
	"cmp"

	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// UserData is the place for user data in an instance, launch template or launch configuration.
type UserData struct {
	Owner *Resource
	// Path has the keys that lead from the owner's node to the value.
	Path []string
	// Node is the value, or the first of them if an Fn::If is on the way. It is nil if there is none.
	Node *yamlx.Node
	// Launchers are the resources whose instances boot with it.
	Launchers []*Resource
}

var userDataPaths = map[string][]string{
	Instance:            {"Properties", "UserData"},
	LaunchConfiguration: {"Properties", "UserData"},
	LaunchTemplate:      {"Properties", "LaunchTemplateData", "UserData"},
}

// UserDataPath has the keys that lead to the user data in a resource of that type, and is nil if it takes none.
func UserDataPath(resourceType string) []string { return userDataPaths[resourceType] }

// HasUserData reports whether the resource has some of its own, in any branch.
func (r *Resource) HasUserData() bool {
	return userDataPaths[r.Type] != nil && len(Find(r.Node, userDataPaths[r.Type]...)) > 0
}

// UserData has an entry for each resource that can hold some, in the order of the file.
func (t *Template) UserData() (all []*UserData) {
	for _, r := range t.Resources {
		path := userDataPaths[r.Type]
		if path == nil {
			continue
		}
		u := &UserData{Owner: r, Path: path, Node: cmp.Or(Find(r.Node, path...)...)}
		switch {
		case !r.Is(Instance):
			u.Launchers = r.Heirs()
		case u.Node != nil || len(r.Specifications()) == 0:
			u.Launchers = append([]*Resource{r}, r.Heirs()...)
		}
		all = append(all, u)
	}
	return all
}

// Images are the values of a launch template's ImageId, in every branch.
func (r *Resource) Images() []*yamlx.Node {
	return Find(r.Node, "Properties", "LaunchTemplateData", "ImageId")
}
