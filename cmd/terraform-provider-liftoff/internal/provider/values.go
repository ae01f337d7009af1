package provider

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// values is the argument of that name. A null entry counts as none.
type values struct {
	known map[string]string
	// later has the names whose values are unknown.
	later []string
	// unnamed means that not even the names are known.
	unnamed bool
}

func newValues(argument types.Map) values {
	v := values{known: map[string]string{}, unnamed: argument.IsUnknown()}
	for name, element := range argument.Elements() {
		if text, isText := element.(types.String); isText && isGiven(text) {
			v.known[name] = text.ValueString()
		} else if element.IsUnknown() {
			v.later = append(v.later, name)
		}
	}
	return v
}

// fill builds the spec or, while a value is unknown, checks it.
func (v values) fill(file compose.File, folder fs.FS, options compose.Options) ([]byte, diag.Findings) {
	options.Set = maps.Clone(v.known)
	if v.unnamed {
		return nil, compose.Check(file, folder, options)
	}
	if len(v.later) == 0 {
		return compose.Spec(file, folder, options)
	}
	findings := compose.Check(file, folder, options)
	// Whether the names and the refs match does not depend on the values.
	for _, name := range v.later {
		options.Set[name] = "unknown"
	}
	_, guessed := compose.Spec(file, folder, options)
	return nil, append(findings, slices.DeleteFunc(guessed, func(f diag.Finding) bool { return f.Rule != ruleUnfilledRef && f.Rule != ruleUnusedSet })...)
}

// blame moves a problem that the values bring about to the one at fault, and hides them.
func (v values) blame(p problem, refs map[diag.Position]string) problem {
	argument := path.Root("values")
	names := slices.AppendSeq(slices.Clone(v.later), maps.Keys(v.known))
	if p.Rule == ruleUnusedSet {
		if i := slices.IndexFunc(names, func(name string) bool { return strings.Contains(p.Message, strconv.Quote(name)) }); i >= 0 {
			p.at = argument.AtMapKey(names[i])
		}
		p.Message, p.Hint = strings.ReplaceAll(p.Message, "with --set", "in values"), strings.ReplaceAll(p.Hint, "--set fills", "values fill")
		return p
	}
	name, atRef := refs[p.Position]
	switch given := atRef && slices.Contains(names, name); {
	case given && p.Rule == ruleUnfilledRef:
		p.at, p.Hint = argument.AtMapKey(name), "check for an unset variable"
	case given:
		p.at = argument.AtMapKey(name)
	case p.Rule == ruleUnfilledRef:
		p.Hint = fmt.Sprintf("add it to values, as %q = …", name)
	}
	if p.Rule != ruleUnfilledRef { // That quotes only the ref's name.
		texts := slices.Collect(maps.Values(v.known))
		p.Message, p.Hint = hide(p.Message, texts), hide(p.Hint, texts)
	}
	return p
}

// refsIn finds each {ref: NAME} of a spec, under both positions that a finding
// may give it: its own and its key's.
func refsIn(file compose.File) map[diag.Position]string {
	refs := map[diag.Position]string{}
	var walk func(node *yamlx.Node, keyAt diag.Position)
	walk = func(node *yamlx.Node, keyAt diag.Position) {
		if name := node.Get("ref"); name != nil && name.Kind == yamlx.Scalar {
			refs[keyAt], refs[node.At] = name.Text, name.Text
			return
		}
		for _, item := range node.Items {
			walk(item, item.At)
		}
		for _, pair := range node.Pairs {
			walk(pair.Value, pair.Key.At)
		}
	}
	// Building it reports the faults.
	if root, _ := yamlx.Parse(textfile.Clean(file.Data), yamlx.InFile(file.Name)); root != nil {
		walk(root, root.At)
	}
	return refs
}
