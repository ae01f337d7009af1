package cfnwire

import (
	"slices"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/cfnexpr"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// RefsIn lists the refs within a function, for [Request.Refs].
func RefsIn(e cfnexpr.Expr) (refs []Setting) {
	if e.Op == cfnexpr.Ref {
		return []Setting{{Ref: e.Text, At: e.At, isList: e.IsList}}
	}
	for _, arg := range e.Args {
		for _, ref := range RefsIn(arg) {
			ref.isGuarded = ref.isGuarded || e.Op == cfnexpr.If
			refs = append(refs, ref)
		}
	}
	return refs
}

// checkFunctions holds the conditions, mappings and exports that the spec names against the template.
func (w *wiring) checkFunctions() {
	for _, function := range w.Functions {
		for _, e := range function.All() {
			switch e.Op {
			case cfnexpr.If:
				w.entry(w.template.Root.Get("Conditions"), cfnexpr.Expr{Text: e.Text, At: e.At}, "the template", "condition")
			case cfnexpr.FindInMap:
				w.checkMapKeys(e)
				w.checkMapping(e)
			case cfnexpr.ImportValue:
				w.checkExportName(e.Args[0])
			default:
			}
		}
	}
}

// entry is what a section has under a name. It is nil if there is none, or no telling.
func (w *wiring) entry(section *yamlx.Node, name cfnexpr.Expr, owner, kind string) *yamlx.Node {
	if found := section.Get(name.Text); found != nil && name.Op == cfnexpr.Text {
		return found
	}
	if name.Op != cfnexpr.Text {
		return nil
	}
	hint := "add it to the template"
	if section != nil && len(section.Pairs) > 0 {
		var names []string
		for _, pair := range section.Pairs {
			names = append(names, pair.Key.Text)
		}
		hint = wording.Hint(name.Text, names)
	}
	if w.template.Rewritten || cfntemplate.HasMacro(section) {
		w.warn(rule.WireRef, name.At, hint, "%s has no %s %q, unless a macro makes one", owner, kind, name.Text)
	} else {
		w.refuse(rule.WireRef, name.At, hint, "%s has no %s %q", owner, kind, name.Text)
	}
	return nil
}

func (w *wiring) checkMapping(e cfnexpr.Expr) {
	name, first, second := e.Args[0], e.Args[1], e.Args[2]
	mapping := w.entry(w.template.Root.Get("Mappings"), name, "the template", "mapping")
	if mapping == nil {
		return
	}
	owner, row := "the mapping "+name.Text, &yamlx.Node{Kind: yamlx.Mapping}
	switch {
	case first.Op == cfnexpr.Text:
		if row, owner = w.entry(mapping, first, owner, "key"), owner+"."+first.Text; row == nil {
			return
		}
	case cfntemplate.HasMacro(mapping):
		return
	default: // Any row may be the one, so only a key that none has is sure to fail.
		for _, candidate := range mapping.Pairs {
			row.Pairs = append(row.Pairs, slices.DeleteFunc(slices.Clone(candidate.Value.Pairs), func(p yamlx.Pair) bool { return row.Get(p.Key.Text) != nil })...)
		}
	}
	switch value := w.entry(row, second, owner, "key"); {
	case value == nil || cfntemplate.IsFunction(value):
	case value.Kind == yamlx.Sequence && !e.IsList:
		w.refuse(rule.WireRef, second.At, "make text of it with Join", "%s has a list under %q, and user data takes only text", owner, second.Text)
	case value.Kind == yamlx.Scalar && e.IsList:
		w.refuse(rule.WireRef, second.At, "put it in [ ], or leave out the Join", "%s has text under %q, and Join takes a list", owner, second.Text)
	}
}

// checkMapKeys knows that CloudFormation looks a mapping up before it makes any resource.
func (w *wiring) checkMapKeys(e cfnexpr.Expr) {
	isTransformed := w.template.Root.Get("Transform") != nil
	for _, key := range e.Args {
		if !isTransformed && key.Op != cfnexpr.Text && key.Op != cfnexpr.Ref && key.Op != cfnexpr.FindInMap {
			w.refuse(rule.WireRef, key.At, "use a Ref, or give the template the transform AWS::LanguageExtensions", "a key of FindInMap cannot be worked out with %s", key.Op)
		}
	}
}

func (w *wiring) checkExportName(name cfnexpr.Expr) {
	for _, ref := range RefsIn(name) {
		if w.template.Resource(cfntemplate.LogicalID(ref.Ref)) != nil {
			w.refuse(rule.WireRef, ref.At, "make the name from parameters", "the name of an export cannot depend on the resource %s", cfntemplate.LogicalID(ref.Ref))
		}
	}
}
