package rehearse

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Template is what a template says about the stack.
type Template struct {
	// Waiter is the resource that waits for this instance's signal, if any does.
	Waiter string
	// IsCondition says that it is a wait condition, and not an instance or group.
	IsCondition bool
	// Unknown names what only a deployment knows. Stand-in words take its place.
	Unknown []string
	// Rights are those of the instance's role, and nil if nothing launches the user data.
	Rights *cfntemplate.Rights
	// RoleName is that role's, if the template tells.
	RoleName string
	// Launcher is the resource whose instance boots, if any.
	Launcher string
	// HTTPTokens is "required" or "optional", or empty if that is left to the image.
	HTTPTokens string
	Resources  []Resource
	// Notes say what was left out.
	Notes []string

	// owner is the resource that holds userData.
	owner    string
	userData []byte
	// noEcho has the values that were given to NoEcho parameters.
	noEcho []string
}

// FromTemplate gives the user data of a resource as CloudFormation would, with the
// values in set and else the parameters' defaults. resource may be the one that
// holds the user data, launches it or waits for it, by its logical id or its
// construct's path. It is empty if there is no choice.
func FromTemplate(template *cfntemplate.Template, resource string, set map[string]string) ([]byte, *Template, error) {
	values, err := givenValues(template, set)
	if err != nil {
		return nil, nil, err
	}
	all := resourceValues(template, template.Evaluator(cfntemplate.Inputs{Values: values, Defaults: true}))
	maps.Copy(all, values)
	evaluator := template.Evaluator(cfntemplate.Inputs{Values: all, Defaults: true})

	id, err := template.LogicalIDOf(resource)
	if err != nil {
		return nil, nil, fmt.Errorf("--resource: %w", err)
	}
	named := template.Resource(id)
	chosen, err := chooseUserData(template, evaluator, func(c candidate) bool { return resource == "" || c.involves(named) })
	if err != nil {
		return nil, nil, err
	}
	stack := &Template{owner: chosen.owner.ID, HTTPTokens: httpTokens(evaluator, chosen.owner)}
	for name, value := range set {
		if template.Parameters[name].NoEcho && redact.IsWorthMasking(value) {
			stack.noEcho = append(stack.noEcho, value)
		}
	}
	if waiter := namedOrFirst(chosen.waiters, named); waiter != nil {
		stack.Waiter, stack.IsCondition = waiter.ID, waiter.Is(cfntemplate.WaitCondition)
	}
	if launcher := namedOrFirst(chosen.launchers, named); launcher != nil {
		stack.Launcher, stack.Rights = launcher.ID, new(evaluator.Rights(launcher))
	}
	value, err := onlyCase("the user data", chosen.cases)
	if err != nil {
		return nil, nil, err
	}
	metadata, err := stack.readResources(template, evaluator, value.Data)
	if err != nil {
		return nil, nil, err
	}
	stack.RoleName = stack.roleName(all)
	references := value.References
	for _, used := range metadata {
		references = append(references, used.References...)
	}
	stack.Unknown, stack.userData = unknownNames(template, references, values), value.Data
	return value.Data, stack, nil
}

// givenValues adds the pseudo parameters and the handles' URLs to what the user has set.
func givenValues(template *cfntemplate.Template, set map[string]string) (map[string]string, error) {
	values := pseudoParameters()
	for _, r := range template.Resources {
		if r.Type == cfntemplate.WaitHandle {
			values[r.ID] = handleURL
		}
	}
	for name := range set {
		if owner, _, _ := strings.Cut(name, "."); !strings.HasPrefix(name, "{{") && !slices.Contains(template.Names(), owner) {
			return nil, fmt.Errorf("the template has no %q to set: %s", name, wording.Hint(name, template.Names()))
		}
	}
	maps.Copy(values, set)
	return values, nil
}

// A candidate is one user data of a template, with the resources around it.
type candidate struct {
	cases              []*cfntemplate.Value
	owner              *cfntemplate.Resource
	launchers, waiters []*cfntemplate.Resource
}

func (c candidate) involves(r *cfntemplate.Resource) bool {
	return r == c.owner || slices.Contains(c.launchers, r) || slices.Contains(c.waiters, r)
}

func chooseUserData(template *cfntemplate.Template, evaluator *cfntemplate.Evaluator, wanted func(candidate) bool) (candidate, error) {
	var names []string
	var chosen []candidate
	for _, userData := range template.UserData() {
		if userData.Node == nil {
			continue
		}
		names = append(names, template.Called(userData.Owner))
		cases := evaluator.UserData(userData)
		if c := (candidate{cases, userData.Owner, userData.Launchers, template.Waiters(userData, cases[0])}); wanted(c) {
			chosen = append(chosen, c)
		}
	}
	switch {
	case len(names) == 0:
		return candidate{}, errors.New("no resource of the template has user data")
	case len(chosen) != 1:
		return candidate{}, fmt.Errorf("choose the user data with --resource: one of %s", strings.Join(names, ", "))
	}
	return chosen[0], nil
}

func namedOrFirst(resources []*cfntemplate.Resource, named *cfntemplate.Resource) *cfntemplate.Resource {
	if len(resources) == 0 {
		return nil
	}
	return resources[max(slices.Index(resources, named), 0)]
}

// Updated evaluates a newer template for the same instance. Values for names that it has dropped are ignored.
func (t *Template) Updated(newer *cfntemplate.Template, set map[string]string) (*Template, error) {
	if newer.Resource(t.owner) == nil {
		return nil, fmt.Errorf("the new template has no %s, so the update leaves no such instance to look at", t.owner)
	}
	set = maps.Clone(set)
	maps.DeleteFunc(set, func(name, _ string) bool { return !strings.HasPrefix(name, "{{") && !newer.Defines(name) })
	_, updated, err := FromTemplate(newer, t.owner, set)
	return updated, err
}

// httpTokens is set by the resource that holds the user data, or by a launch template that it uses.
func httpTokens(evaluator *cfntemplate.Evaluator, owner *cfntemplate.Resource) string {
	for _, r := range append([]*cfntemplate.Resource{owner}, owner.Sources...) {
		for _, holder := range []*yamlx.Node{r.Get("Properties"), r.Get("Properties", "LaunchTemplateData")} {
			if setting := holder.Get("MetadataOptions").Get("HttpTokens"); setting != nil {
				return string(evaluator.Text(r, setting)[0].Data)
			}
		}
	}
	return ""
}

func unknownNames(template *cfntemplate.Template, references []cfntemplate.Reference, values map[string]string) (names []string) {
	for _, reference := range references {
		_, given := values[reference.Name]
		if !given && template.Parameters[reference.Name].Default == nil && !slices.Contains(names, reference.Name) {
			names = append(names, reference.Name)
		}
	}
	return names
}

func onlyCase(what string, cases []*cfntemplate.Value) (*cfntemplate.Value, error) {
	switch value := cases[0]; {
	case len(cases) > 1:
		return nil, fmt.Errorf("%s: %s depends on a condition (%s): --set the parameters that decide it", value.At, what, value.Case)
	case value.Gap != nil:
		return nil, fmt.Errorf("%s: %s cannot be evaluated here", value.Gap.At, value.Gap.What)
	case len(value.Undefined) > 0:
		return nil, fmt.Errorf("%s: the template has no %q, so CloudFormation would refuse it", value.Undefined[0].At(), value.Undefined[0].Name)
	case value.NotBase64:
		return nil, fmt.Errorf("%s: the user data is not base64, so EC2 would refuse it", value.At)
	default:
		return value, nil
	}
}
