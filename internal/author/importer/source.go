package importer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/filekind"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// source is the user data to import. Each stack value in it is a word of package ref.
type source struct {
	userData []byte
	at       diag.Position
	locate   yamlx.Locator

	// The rest is nil for user data that came without a template.
	template  *cfntemplate.Template
	evaluator *cfntemplate.Evaluator
	holder    *cfntemplate.UserData
	// cases has more than one value if a condition picks between whole user data. The first is imported.
	cases []*cfntemplate.Value
}

func readSource(name string, data []byte, resource string) (*source, diag.Findings, error) {
	switch kind := filekind.Of(data); {
	case kind == filekind.Spec:
		return nil, nil, errors.New("it is a spec already")
	case kind == filekind.Template:
		return readTemplate(name, data, resource)
	case resource != "":
		return nil, nil, &ChoiceError{fmt.Sprintf("--resource picks from a template, and %s is user data", name)}
	}
	return &source{userData: data, at: diag.Position{File: name}, locate: yamlx.InFile(name)}, nil, nil
}

func readTemplate(name string, data []byte, resource string) (*source, diag.Findings, error) {
	template, findings := cfntemplate.Parse(name, data)
	if findings.HasErrors() {
		return nil, findings, nil
	}
	holder, err := choose(template, resource)
	if err != nil {
		return nil, nil, err
	}
	s := &source{template: template, holder: holder, at: holder.Node.At}
	s.evaluator = template.Evaluator(cfntemplate.Inputs{Leave: leftToTheSpec(holder)})
	for _, value := range s.evaluator.UserData(holder) {
		if value.Gap != nil {
			return nil, diag.Findings{rule.ImportUntranslated.As(diag.Error).At(value.Gap.At,
				"import the template as aws cloudformation get-template --template-stage Processed gives it, or an instance's own user data",
				"only a deployment can tell what %s gives, so the user data of %s cannot be read", value.Gap.What, holder.Owner.ID)}, nil
		}
		s.cases = append(s.cases, value)
	}
	first := slices.IndexFunc(s.cases, func(v *cfntemplate.Value) bool { return !v.Absent })
	if first < 0 {
		return nil, nil, fmt.Errorf("the user data of %s is empty", holder.Owner.ID)
	}
	s.cases[0], s.cases[first] = s.cases[first], s.cases[0]
	s.userData, s.locate = s.cases[0].Data, s.cases[0].Locate
	return s, nil, nil
}

// choose finds the one user data that a resource has, launches or waits for.
func choose(t *cfntemplate.Template, id string) (*cfntemplate.UserData, error) {
	var all, chosen []*cfntemplate.UserData
	named := t.Resource(id)
	for _, u := range t.UserData() {
		if u.Node == nil {
			continue
		}
		if all = append(all, u); id == "" || u.Owner == named || slices.Contains(u.Launchers, named) || isAwaitedBy(t, u, named) {
			chosen = append(chosen, u)
		}
	}
	switch {
	case len(all) == 0:
		return nil, errors.New("no instance, launch template or launch configuration in it has user data")
	case named != nil && named.HasUserData():
		return named.UserData, nil
	case len(chosen) == 1:
		return chosen[0], nil
	case len(chosen) > 1:
		return nil, &ChoiceError{"there is user data in " + strings.Join(owners(chosen), ", ") + ": pick one with --resource, and import each into a folder of its own"}
	case named == nil:
		return nil, &ChoiceError{fmt.Sprintf("the template has no resource %q: %s", id, wording.Hint(id, owners(all)))}
	}
	return nil, &ChoiceError{id + " has no user data, which is in " + strings.Join(owners(all), ", ")}
}

func isAwaitedBy(t *cfntemplate.Template, u *cfntemplate.UserData, condition *cfntemplate.Resource) bool {
	return condition.Is(cfntemplate.WaitCondition) && slices.Contains(t.Waiters(u, t.Evaluator(cfntemplate.Inputs{}).UserData(u)[0]), condition)
}

func owners(all []*cfntemplate.UserData) (ids []string) {
	for _, u := range all {
		ids = append(ids, u.Owner.ID)
	}
	return ids
}

// launch completes what the user has said with what the template shows.
func (s *source) launch(given nodeconfig.Launch) nodeconfig.Launch {
	isNodeGroup := func(r *cfntemplate.Resource) bool { return r.Is(cfntemplate.NodeGroup) }
	if given.Target == "" && s.holder != nil && slices.ContainsFunc(s.holder.Launchers, isNodeGroup) {
		given.Target, given.CustomImage = nodeconfig.Managed, len(s.holder.Owner.Images()) > 0
	}
	return given
}

// restore writes each stack value as the template has it.
func (s *source) restore(text string) string {
	if s.evaluator == nil {
		return text
	}
	return s.evaluator.Restore(text)
}

// keepOtherCases saves the user data that a condition puts in the place of the imported one.
func (m *importer) keepOtherCases() {
	for i := 1; i < len(m.cases); i++ {
		other, hint := m.cases[i], "the spec stands for "+m.cases[0].Case.String()+", and a build gives it to every case"
		if other.Absent {
			m.untranslated(other.At, hint, "there is no user data where %s", other.Case)
			continue
		}
		name := m.folder.AddFile(notImported, other.Case.String()+".txt", []byte(m.restore(string(other.Data))))
		m.untranslated(other.At, hint, "the user data is another where %s, and that one is only saved, as %s", other.Case, name)
	}
}
