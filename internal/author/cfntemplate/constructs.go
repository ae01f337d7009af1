package cfntemplate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/wording"
)

// ConstructPath is the path of the CDK construct that made a resource, which may be nil, or else empty.
func (t *Template) ConstructPath(r *Resource) string {
	if r == nil {
		return ""
	}
	// Resource is the CDK's name for the one resource that a construct stands for.
	return strings.TrimSuffix(cmp.Or(Literal(r.Get("Metadata", "aws:cdk:path")), t.Constructs[r.ID]), "/Resource")
}

// Called is what a resource's author knows it by: its construct's path, or else its logical id.
func (t *Template) Called(r *Resource) string { return cmp.Or(t.ConstructPath(r), r.ID) }

// Named finds a resource by its logical id, or by a construct's path, in which the stack and
// its stages may be left out. A construct stands for what it holds that boots or waits: a group
// rather than its launch template, and never its role. More than one result leaves the choice open.
func (t *Template) Named(name string) []*Resource {
	if r := t.byID[name]; r != nil {
		return []*Resource{r}
	}
	wanted := "/" + strings.TrimSuffix(strings.Trim(name, "/"), "/Resource") + "/"
	// A whole path comes before one that only ends the same.
	for _, matches := range []func(path, wanted string) bool{strings.HasPrefix, strings.Contains} {
		var exact, launchers, conditions, holders []*Resource
		for _, r := range t.Resources {
			switch path := "/" + t.ConstructPath(r) + "/"; {
			case path == "//" || !matches(path, wanted):
			case specificationPaths[r.Type] == nil && r.UserData == nil && !r.Is(WaitCondition):
			case strings.HasSuffix(path, wanted):
				exact = append(exact, r)
			case specificationPaths[r.Type] != nil:
				launchers = append(launchers, r)
			case r.Is(WaitCondition):
				conditions = append(conditions, r)
			default:
				holders = append(holders, r)
			}
		}
		for _, found := range [][]*Resource{exact, launchers, conditions, holders} {
			if len(found) > 0 {
				return found
			}
		}
	}
	return nil
}

// LogicalIDOf takes what [Template.Named] does. A name that can only be a logical id comes back
// as it is, for the caller to judge.
func (t *Template) LogicalIDOf(name string) (string, error) {
	switch found := t.Named(name); {
	case len(found) == 1:
		return found[0].ID, nil
	case len(found) > 1:
		return "", fmt.Errorf("%q could be any of %s", name, strings.Join(t.calledEach(found), ", "))
	case !strings.Contains(name, "/"):
		return name, nil
	case !slices.ContainsFunc(t.Resources, func(r *Resource) bool { return t.ConstructPath(r) != "" }):
		return "", fmt.Errorf("%q is a construct's path, and the template records none: give the logical id, or the template where it lies in cdk.out", name)
	}
	return "", fmt.Errorf("no construct %q has or launches user data: %s", name, wording.Hint(name, t.Bootable()))
}

// Bootable has a name for each thing that boots with user data, and for user data that nothing launches.
func (t *Template) Bootable() (names []string) {
	for _, u := range t.userData {
		switch {
		case u.Node == nil:
		case len(u.Launchers) == 0:
			names = append(names, t.Called(u.Owner))
		default:
			names = append(names, t.calledEach(u.Launchers)...)
		}
	}
	return names
}

func (t *Template) calledEach(resources []*Resource) (names []string) {
	for _, r := range resources {
		names = append(names, t.Called(r))
	}
	return names
}
