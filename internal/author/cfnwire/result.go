package cfnwire

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/lint/stack"
	"github.com/liftoff/liftoff/internal/format/initmeta"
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
	var allHolders, allowed []string
	for _, request := range requests {
		w := &wiring{Request: request, template: source}
		_, holders := w.destination(w.waiter())
		findings = append(findings, stack.CheckWired(wired, ids(holders), request.located(top))...)
		allHolders, allowed = append(allHolders, ids(holders)...), append(allowed, request.Built.Allow...)
	}
	findings = append(findings, rule.Without(stack.CheckWiredInit(wired, allHolders), allowed)...)
	findings = append(findings, abandonedInit(source, wired, findings)...)
	if !slices.Contains(allowed, rule.WaitConditionUpdate.ID) {
		findings = append(findings, changedConditions(source, wired)...)
	}
	if len(findings) == 0 {
		return nil
	}
	places := map[diag.Position]origin{}
	trace(wired.Root, source.Root, top, places)
	starts := slices.SortedFunc(maps.Keys(places), inFileOrder)
	for i, f := range findings {
		if f.File != wiredName {
			continue
		}
		// A place within a text is found from where the text starts.
		n, exact := slices.BinarySearchFunc(starts, f.Position, inFileOrder)
		if !exact {
			n = max(n-1, 0)
		}
		findings[i].Position = cmp.Or(places[starts[n]].within(starts[n], f.Position), top)
	}
	return findings
}

// abandonedInit tells of Init metadata that only the old user data ran, unless a finding does already.
func abandonedInit(source, wired *cfntemplate.Template, told diag.Findings) (findings diag.Findings) {
	if !bytes.Contains(wired.Text, []byte(initmeta.InitKey)) {
		return nil
	}
	before, after := stack.InitNotRun(source), stack.InitNotRun(wired)
	for _, r := range wired.Resources {
		_, was := before[r.ID]
		at, is := after[r.ID]
		if is && !was && !slices.ContainsFunc(told, func(f diag.Finding) bool { return f.Rule == rule.InitNotRun.ID && f.Position == at }) {
			findings = append(findings, rule.WireInit.AsWarning().At(at, "delete it if the spec now does its work, as after liftoff import",
				"nothing runs the Init metadata of %s any more, so a change to it has no effect", r.ID))
		}
	}
	return findings
}

func inFileOrder(a, b diag.Position) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) }

// origin is where a node of the wired template stands in the source.
type origin struct {
	at diag.Position
	// sameText says that it is a scalar which wiring has left alone.
	sameText bool
}

// within gives the source's place for one in the node, which is at start in the wired template.
func (o origin) within(start, place diag.Position) diag.Position {
	if !o.sameText {
		return o.at
	}
	if place.Line == start.Line {
		place.Column += o.at.Column - start.Column
	}
	place.File, place.Line = o.at.File, place.Line+o.at.Line-start.Line
	return place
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
func trace(wired, source *yamlx.Node, above diag.Position, places map[diag.Position]origin) {
	if source == nil {
		source = &yamlx.Node{At: above}
	}
	places[wired.At] = origin{source.At, wired.Kind == yamlx.Scalar && wired.Text != "" && wired.Text == source.Text}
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
		places[pair.Key.At] = origin{at: old.Key.At}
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
