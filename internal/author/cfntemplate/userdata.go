package cfntemplate

import (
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

// HasUserData reports whether the resource has some of its own, in any branch.
func (r *Resource) HasUserData() bool { return r.UserData != nil && r.UserData.Node != nil }

// UserData has an entry for each resource that can hold some, in the order of the file.
func (t *Template) UserData() []*UserData { return t.userData }

func (u *UserData) findLaunchers() []*Resource {
	if !u.Owner.Is(Instance) {
		return u.Owner.Heirs()
	}
	if u.Node == nil && len(u.Owner.Specifications()) > 0 {
		return nil // It runs its launch template's.
	}
	return append([]*Resource{u.Owner}, u.Owner.Heirs()...)
}

// Images are the values of a launch template's ImageId, in every branch.
func (r *Resource) Images() []*yamlx.Node {
	return Find(r.Node, "Properties", "LaunchTemplateData", "ImageId")
}
