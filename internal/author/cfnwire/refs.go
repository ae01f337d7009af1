package cfnwire

import (
	"strings"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// checkRefs makes sure that CloudFormation can fill each ref, and ought to.
func (w *wiring) checkRefs(holders []resource) {
	for _, ref := range w.Refs {
		parameter := w.template.Root.Get("Parameters").Get(ref.Ref)
		kind := cfntemplate.Literal(parameter.Get("Type"))
		switch target := w.template.Resource(cfntemplate.LogicalID(ref.Ref)); {
		case cfntemplate.IsTrue(parameter.Get("NoEcho")):
			w.refuse(rule.WireRef, parameter.Get("NoEcho").At, "keep the value in Secrets Manager or SSM, and name it under the spec's secrets",
				"the spec refers to %s, which is NoEcho, and anyone who can describe the instance can read its user data", ref.Ref)
		case ref.isList && parameter != nil && !strings.Contains(kind, "List"):
			w.refuse(rule.WireRef, ref.At, "put it in [ ], or make it a CommaDelimitedList", "%s is text, and Join takes a list", ref.Ref)
		case !ref.isList && strings.Contains(kind, "List"):
			w.refuse(rule.WireRef, parameter.Get("Type").At, "make it a String, or make text of it with Join", "the spec refers to %s, which is a list, and user data takes only text", ref.Ref)
		case parameter == nil && target != nil:
			w.checkResourceRef(ref, target, holders)
		case w.template.Defines(ref.Ref):
		case w.template.MayDefine(ref.Ref):
			w.warn(rule.WireRef, ref.At, w.suggestRef(ref.Ref), "the template has no %q, unless a macro makes one", ref.Ref)
		default:
			w.refuse(rule.WireRef, ref.At, w.suggestRef(ref.Ref), "the template has no parameter or resource %q", ref.Ref)
		}
	}
}

func (w *wiring) checkResourceRef(ref Setting, target resource, holders []resource) {
	if chain := w.template.Chain(target, holders...); chain != nil {
		holder := chain[len(chain)-1]
		w.refuse(rule.WireCycle, ref.At, "have the instance look the value up as it boots, or break the chain",
			"the ref %s makes a circular dependency: %s needs %s", ref.Ref, holder, strings.Join(chain, ", which needs "))
	}
	condition := target.Get("Condition")
	for _, holder := range holders {
		if condition != nil && !ref.isGuarded && !same(condition, holder.Get("Condition")) {
			w.warn(rule.WireRef, ref.At, "give both the same Condition", "%s exists only under the condition %s, without which %s cannot be created", target.ID, condition.Text, holder.ID)
		}
	}
}

func (w *wiring) suggestRef(name string) string {
	known := w.template.Names()
	if closest := wording.Closest(cfntemplate.LogicalID(name), known); closest != "" && closest != cfntemplate.LogicalID(name) {
		return wording.Hint(cfntemplate.LogicalID(name), []string{closest})
	}
	return "add it under Parameters, or give its value with --set " + name + "=VALUE"
}
