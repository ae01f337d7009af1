package cfnwire

import (
	"cmp"
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/lint/stack"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// wiredName tells places in the wired template, which is in no file yet, from those in the user's files.
const wiredName = "\x00wired"

// checkResult makes lint's checks of the wired template, and puts each finding where the user can mend it.
func checkResult(source *cfntemplate.Template, text string, requests ...Request) (findings diag.Findings) {
	wired, _ := cfntemplate.Parse(wiredName, []byte(text))
	if wired == nil {
		return nil // Each edit has been read back already.
	}
	top := diag.Position{File: source.Root.At.File}
	for _, request := range requests {
		w := &wiring{Request: request, template: source}
		_, holders := w.destination(w.waiter())
		findings = append(findings, stack.CheckWired(wired, ids(holders), request.located(top))...)
	}
	if !slices.ContainsFunc(requests, func(r Request) bool { return slices.Contains(r.Built.Allow, rule.WaitConditionUpdate.ID) }) {
		findings = append(findings, changedConditions(source, wired)...)
	}
	if len(findings) == 0 {
		return nil
	}
	places := map[diag.Position]diag.Position{}
	trace(wired.Root, source.Root, top, places)
	for i, f := range findings {
		if f.File == wiredName {
			findings[i].Position = cmp.Or(places[f.Position], top)
		}
	}
	return findings
}

// located completes Built with the places of the refs. What has no place, as with plain files, is put at top.
func (r Request) located(top diag.Position) stack.Built {
	built := r.Built
	built.RefsAt = map[string]diag.Position{}
	for _, ref := range r.Refs {
		built.RefsAt[ref.Ref] = ref.At
	}
	built.KeyAt = func(path string) diag.Position {
		if r.Built.KeyAt == nil {
			return top
		}
		return cmp.Or(r.Built.KeyAt(path), top)
	}
	return built
}

// trace notes for each place in a wired node its place in the source, or the key under which it was added.
func trace(wired, source *yamlx.Node, above diag.Position, places map[diag.Position]diag.Position) {
	if source == nil {
		source = &yamlx.Node{At: above}
	}
	places[wired.At] = source.At
	for i, item := range wired.Items {
		var old *yamlx.Node
		if i < len(source.Items) {
			old = source.Items[i]
		}
		trace(item, old, above, places)
	}
	index := source.Index()
	for _, pair := range wired.Pairs {
		old := yamlx.Pair{Key: &yamlx.Node{At: above}}
		if i, kept := index[pair.Key.Identity()]; kept {
			old = source.Pairs[i]
		}
		places[pair.Key.At] = old.Key.At
		trace(pair.Value, old.Value, old.Key.At, places)
	}
}

// changedConditions tells of edits to a wait condition that was complete, and so may be in a stack already.
func changedConditions(source, wired *cfntemplate.Template) (findings diag.Findings) {
	for _, old := range ofType(source, cfntemplate.WaitCondition) {
		if old.Get("Properties", "Timeout") != nil && !same(old.Get("Properties"), wired.Resource(old.ID).Get("Properties")) {
			findings = append(findings, rule.WaitConditionUpdate.At(old.At, "if the stack exists already, "+cfntemplate.RenameCondition,
				"wiring changes the properties of %s, and CloudFormation fails any update that changes a wait condition", old.ID))
		}
	}
	return findings
}
