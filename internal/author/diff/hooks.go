package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/hupconf"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// metadataEffects says what a revision does to each running thing that uses it. hooked is whether any hook answers it.
func (t *templates) metadataEffects(rev revision, machines []machine) (effects []Effect, hooked bool) {
	// An effect that some cases lack names its own.
	when, count := map[Effect]string{}, map[string]int{}
	for _, m := range machines {
		if !m.allows(rev.in) {
			continue
		}
		fired := t.fired(m, rev)
		if len(fired) == 0 && len(callsOn(rev.resource.ID, slices.Concat(m.booted, m.boots))) == 0 {
			continue
		}
		hooked = hooked || len(fired) > 0
		for _, launcher := range m.userData.Launchers {
			if t.before.Resource(launcher.ID) == nil {
				continue
			}
			if effect := t.metadataEffect(launcher, m, rev, fired); !slices.Contains(effects, effect) {
				effects, when[effect] = append(effects, effect), m.when()
				count[launcher.ID]++
			}
		}
	}
	for i, effect := range effects {
		if count[effect.LogicalID] > 1 && when[effect] != "" {
			effect.Summary += ", when " + when[effect]
		}
		effects[i].Summary, effects[i].Detail = printable.Line(effect.Summary), printable.Line(t.after.evaluator.Restore(effect.Detail))
	}
	if effects == nil {
		unseen := effectOn(rev.resource, Unknown, "has metadata that no running instance of this template is seen to use", "An image, an asset or another stack may still run cfn-init on it.")
		unseen.Name = "resource"
		effects = append(effects, unseen)
	}
	return effects, hooked
}

func (m machine) when() string {
	var all []string
	for _, c := range m.in {
		if text := c.String(); text != "" && !slices.Contains(all, text) {
			all = append(all, text)
		}
	}
	return strings.Join(all, " and ")
}

func callsOn(id string, calls []initmeta.Call) []initmeta.Call {
	return slices.DeleteFunc(slices.Clone(calls), func(call initmeta.Call) bool { return call.Resource != id })
}

func actionCalls(hook hupconf.Hook) []initmeta.Call {
	return initCalls([]mime.Part{asScript(hook.Action)})
}

// fired has the hooks that this update sets off, and that watch the revised resource or apply its metadata.
func (t *templates) fired(m machine, rev revision) []hupconf.Hook {
	return slices.DeleteFunc(slices.Clone(m.hooks), func(hook hupconf.Hook) bool {
		old, now := t.before.Resource(hook.Path.Resource), t.after.Resource(hook.Path.Resource)
		if old == nil || now == nil || now != rev.resource && len(callsOn(rev.resource.ID, actionCalls(hook))) == 0 {
			return true
		}
		return !fires(hook, t.before.evaluator.StructureIn(old.Get("Metadata"), rev.in).Root, t.after.evaluator.StructureIn(now.Get("Metadata"), rev.in).Root)
	})
}

// fires takes the Metadata of the resource that the hook watches.
func fires(hook hupconf.Hook, old, now *yamlx.Node) bool {
	for _, key := range hook.Path.Keys {
		old, now = old.Get(key), now.Get(key)
	}
	switch {
	case hook.Path.Part == hupconf.PhysicalID || old.Equal(now):
		return false
	case hook.Path.Part == hupconf.Metadata && isEmpty(old):
		return !isEmpty(now) && hook.Has(hupconf.PostAdd)
	case hook.Path.Part == hupconf.Metadata && isEmpty(now):
		return hook.Has(hupconf.PostRemove)
	}
	return hook.Has(hupconf.PostUpdate)
}

func isEmpty(node *yamlx.Node) bool {
	return cfntemplate.IsAbsent(node) || node.Text == "" && len(node.Pairs)+len(node.Items) == 0
}

func (t *templates) metadataEffect(launcher *cfntemplate.Resource, m machine, rev revision, fired []hupconf.Hook) Effect {
	later := "Only later launches get it."
	if launcher.Is(cfntemplate.Instance) {
		later = "Only a replacement gets it, and a change to metadata causes none."
	}
	switch update, replaced := t.replacement(launcher); {
	case replaced:
		return effectOn(launcher, update, "gets the new metadata on the instances that this update launches", "")
	case len(fired) > 0 && m.started && !t.before.evaluator.IsOwnStack(m.stack):
		return effectOn(launcher, Unknown, mayBeInPlace, hookNames(fired)+" would answer the change, but no cfn-hup.conf is seen to refer to this stack.")
	case len(fired) > 0 && m.started:
		return m.hookEffect(launcher, rev, fired, t.sureCalls(rev, fired), later)
	case m.unsure:
		return effectOn(launcher, Unknown, mayBeInPlace, "Some of cfn-hup's hooks cannot be read from the template.")
	case len(fired) > 0:
		return effectOn(launcher, None, notInPlace, hookNames(fired)+" would answer the change, but the template is not seen to start cfn-hup with a sound configuration. "+later)
	}
	return effectOn(launcher, None, notInPlace, "The old template sets up no hook of cfn-hup that answers this change. "+later)
}

const (
	notInPlace   = "does not get the new metadata while it runs"
	mayBeInPlace = "may get the new metadata in place"
)

// replacement is the way in which changed user data replaces a launcher's instances, if it does.
func (t *templates) replacement(launcher *cfntemplate.Resource) (Update, bool) {
	for _, change := range t.Resources {
		for _, effect := range change.Effects {
			if effect.LogicalID == launcher.ID && slices.Contains([]Update{Replace, Rolling, Refresh}, effect.Update) {
				return effect.Update, true
			}
		}
	}
	return None, false
}

func hookNames(hooks []hupconf.Hook) string {
	var names []string
	for _, hook := range hooks {
		names = append(names, showName(hook.Name))
	}
	return "The " + listed("hook", names)
}

func listed(noun string, names []string) string {
	if len(names) > 1 {
		noun += "s"
	}
	return shorten(noun + " " + strings.Join(names, ", "))
}

// sureCalls are the hooks' runs of cfn-init that are seen to read the revised metadata, with the rights to apply it.
func (t *templates) sureCalls(rev revision, fired []hupconf.Hook) (calls []initmeta.Call) {
	for _, hook := range fired {
		if hook.RunAs == "" || hook.RunAs == "root" || strings.Contains(hook.Action, "sudo ") {
			calls = append(calls, callsOn(rev.resource.ID, actionCalls(hook))...)
		}
	}
	return slices.DeleteFunc(calls, func(call initmeta.Call) bool { return call.BadFlag != "" || !t.before.evaluator.IsOwnStack(call.Stack) })
}

func (m machine) hookEffect(launcher *cfntemplate.Resource, rev revision, fired []hupconf.Hook, calls []initmeta.Call, later string) Effect {
	when := " at cfn-hup's next poll"
	if m.interval > 0 {
		when += ", within about " + wording.Count(int(m.interval.Minutes()), "minute")
	}
	const unwatched = " The update does not wait for that, and does not roll back if it fails."
	if len(calls) == 0 || slices.ContainsFunc(calls, func(call initmeta.Call) bool { return ref.In(strings.Join(call.ConfigSets, "")) }) {
		return effectOn(launcher, Hook, "runs a hook of cfn-hup, which may apply the new metadata", hookNames(fired)+" will run"+when+"."+unwatched)
	}
	old, _ := initmeta.Read(rev.old.Root)
	now, findings := initmeta.Read(rev.now.Root)
	for _, call := range calls {
		_, more := now.Expand(call.ConfigSets)
		findings = append(findings, more...)
	}
	rerun, had := reached(now, calls), reached(old, callsOn(rev.resource.ID, m.booted))
	isNew := func(name string) bool {
		return !slices.Contains(had, name) || !old.Config(name).Node.Equal(now.Config(name).Node)
	}
	missed := slices.DeleteFunc(reached(now, callsOn(rev.resource.ID, m.boots)), func(name string) bool { return !isNew(name) || slices.Contains(rerun, name) })
	detail := fmt.Sprintf("%s will run cfn-init on %s%s.%s", hookNames(fired), listed("config", rerun), when, unwatched)
	if slices.ContainsFunc(rerun, func(name string) bool { return dropsEntry(old.Config(name), now.Config(name)) }) {
		detail += " cfn-init undoes nothing, so what a removed entry made stays on the instance."
	}
	leftOut := " That leaves out the change to " + listed("config", missed) + ". " + later
	switch {
	case len(rerun) == 0:
		return effectOn(launcher, None, notInPlace, hookNames(fired)+" will run cfn-init on config sets that are empty or do not exist. "+later)
	case findings.HasErrors():
		return effectOn(launcher, None, notInPlace, hookNames(fired)+" will run cfn-init, which will refuse the new metadata. liftoff lint says why.")
	case len(missed) == 0:
		return effectOn(launcher, InPlace, "gets the new metadata in place, from cfn-hup", detail)
	case slices.ContainsFunc(rerun, isNew):
		return effectOn(launcher, InPlace, "gets part of the new metadata in place, from cfn-hup", detail+leftOut)
	}
	return effectOn(launcher, None, notInPlace, detail+leftOut)
}

// dropsEntry reports whether a config has lost an entry that left something behind. old may be nil.
func dropsEntry(old, now *initmeta.Config) bool {
	if old == nil {
		return false
	}
	var lacks func(old, now *yamlx.Node, depth int) bool
	lacks = func(old, now *yamlx.Node, depth int) bool {
		if old == nil || depth == 0 {
			return old != nil && now == nil
		}
		kept := cmp.Or(now, &yamlx.Node{}).Index()
		return slices.ContainsFunc(old.Pairs, func(pair yamlx.Pair) bool {
			i, has := kept[pair.Key.Identity()]
			return !has || lacks(pair.Value, now.Pairs[i].Value, depth-1)
		})
	}
	// Packages and services stand under the name of their manager.
	for section, depth := range map[string]int{"packages": 2, "groups": 1, "users": 1, "sources": 1, "files": 1, "services": 2} {
		if lacks(old.Node.Get(section), now.Node.Get(section), depth) {
			return true
		}
	}
	return false
}

// reached names the configs that the calls run, each once.
func reached(metadata *initmeta.Metadata, calls []initmeta.Call) (names []string) {
	seen := map[string]bool{}
	for _, call := range calls {
		configs, _ := metadata.Expand(call.ConfigSets)
		for _, config := range configs {
			if !seen[config.Name] {
				seen[config.Name], names = true, append(names, config.Name)
			}
		}
	}
	return names
}
