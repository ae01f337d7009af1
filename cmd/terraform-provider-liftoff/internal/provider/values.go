package provider

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// values is the argument of that name. A null entry counts as none.
type values struct {
	known map[string]string
	// later has the names whose values are unknown.
	later []string
	// unnamed means that not even the names are known.
	unnamed bool
	// placed are the numbers, lists and maps that have been put into the spec already.
	placed map[string]*yamlx.Node
}

func newValues(argument types.Map, placed map[string]*yamlx.Node) values {
	v := values{known: map[string]string{}, unnamed: argument.IsUnknown(), placed: placed}
	for name, element := range argument.Elements() {
		if text, isText := element.(types.String); isText && isGiven(text) {
			v.known[name] = text.ValueString()
		} else if element.IsUnknown() {
			v.later = append(v.later, name)
		}
	}
	return v
}

// mismatches are the refs that have no value and the values that have no ref,
// each with the argument in which to mend it. Neither depends on what a value is.
func (v values) mismatches(built build.Result, specAt path.Path) (problems []problem) {
	if v.unnamed || built.Spec.Findings.HasErrors() {
		return nil
	}
	names, refs := v.names(), spec.Names(built.Refs)
	for _, name := range names {
		if !slices.Contains(refs, name) && v.placed[name] == nil {
			hint := "remove it: values fill only a spec's {ref: NAME}, never ${…} in a script"
			if meant := wording.Closest(name, refs); meant != "" {
				hint = fmt.Sprintf("did you mean %q?", meant)
			}
			unused := rule.UnusedSet.At(diag.Position{File: built.Spec.Name}, hint, "nothing refers to %q, given in values", name)
			problems = append(problems, problem{unused, path.Root("values").AtMapKey(name)})
		}
	}
	for _, ref := range built.Refs {
		if !slices.Contains(names, ref.Name) {
			unfilled := rule.UnfilledRef.At(ref.At, fmt.Sprintf("add it to values, as %q = …", ref.Name), "nothing fills the reference %q", ref.Name)
			problems = append(problems, problem{unfilled, specAt})
		}
	}
	return problems
}

func (v values) names() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(v.later), maps.Keys(v.known))))
}

// hidePlaced takes the strings of lists and maps out of a problem.
func (v values) hidePlaced(p problem) problem {
	var texts []string
	for _, tree := range v.placed {
		for node := range tree.All() {
			if node.Text != "" && !node.Plain {
				texts = append(texts, node.Text)
			}
		}
	}
	p.Message, p.Hint = hide(p.Message, texts), hide(p.Hint, texts)
	return p
}

// blame moves a problem that the values bring about to the one at fault, and hides them.
func (v values) blame(p problem, refs []spec.Ref) problem {
	if i := slices.IndexFunc(refs, func(ref spec.Ref) bool { return ref.At == p.Position }); i >= 0 && slices.Contains(v.names(), refs[i].Name) {
		p.at = path.Root("values").AtMapKey(refs[i].Name)
	}
	if p.Rule == rule.UnfilledRef.ID { // That quotes only the ref's name.
		p.Hint = "check for an unset variable"
		return p
	}
	texts := slices.Collect(maps.Values(v.known))
	p.Message, p.Hint = hide(p.Message, texts), hide(p.Hint, texts)
	return p
}
