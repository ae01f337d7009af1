// Package rule is the registry of every finding's id, at the desk and on the
// instance. To add a rule, add one line to the file for its subject.
package rule

import (
	"fmt"
	"slices"

	"github.com/liftoff/liftoff/diag"
)

// Rule is one kind of mistake. Its id is a promise: specs name it under allow.
type Rule struct {
	ID string
	// Severity is the highest that its findings have.
	Severity diag.Severity
	// Doc says in a sentence or two what goes wrong. It is Markdown, and is empty
	// where a page of the manual explains the rule.
	Doc string
	// Fixed means that allow cannot accept it.
	Fixed bool
}

// At makes a finding of the rule.
func (r Rule) At(at diag.Position, hint, format string, args ...any) diag.Finding {
	return diag.Finding{Rule: r.ID, Severity: r.Severity, Position: at, Message: fmt.Sprintf(format, args...), Hint: hint}
}

// As is the rule for a case of another weight.
func (r Rule) As(severity diag.Severity) Rule {
	r.Severity = severity
	return r
}

// AsWarning is the rule for a case that may yet work.
func (r Rule) AsWarning() Rule { return r.As(diag.Warning) }

// Group is the rules about one subject.
type Group struct {
	Title string
	Rules []Rule
}

// The groups.
var (
	envelope     = &Group{Title: "The envelope"}
	cloudConfig  = &Group{Title: "cloud-config"}
	Shell        = &Group{Title: "Shell"}
	Signals      = &Group{Title: "Signals in shell"}
	template     = &Group{Title: "CloudFormation"}
	initMetadata = &Group{Title: "cfn-init metadata"}
	secrets      = &Group{Title: "Secrets"}
	node         = &Group{Title: "EKS nodes"}
	standalone   = &Group{Title: "Without cloud-init"}
	spec         = &Group{Title: "The spec and the build"}

	wiring, importing, instance, rehearsal = &Group{}, &Group{}, &Group{}, &Group{}
)

// Groups lists what lint and build can find, as the rule reference shows it.
func Groups() []*Group {
	return []*Group{envelope, cloudConfig, Shell, Signals, template, initMetadata, secrets, node, standalone, spec}
}

// Desk is [Groups] without the groups.
func Desk() (rules []Rule) {
	for _, group := range Groups() {
		rules = append(rules, group.Rules...)
	}
	return rules
}

// All adds the rules of wiring, import, the agent and rehearsals to [Desk].
func All() []Rule {
	return slices.Concat(Desk(), wiring.Rules, importing.Rules, instance.Rules, rehearsal.Rules)
}

// IDs has the id of each of [All].
func IDs() (ids []string) {
	for _, r := range All() {
		ids = append(ids, r.ID)
	}
	return ids
}

// Find returns the rule that has an id, or the zero Rule.
func Find(id string) Rule {
	all := All()
	if i := slices.IndexFunc(all, func(r Rule) bool { return r.ID == id }); i >= 0 {
		return all[i]
	}
	return Rule{}
}

// Without takes the findings of some rules out of a list, in place.
func Without(findings diag.Findings, ids []string) diag.Findings {
	return slices.DeleteFunc(findings, func(f diag.Finding) bool { return slices.Contains(ids, f.Rule) })
}

// Has reports whether a rule is in the group.
func (g *Group) Has(id string) bool {
	return slices.ContainsFunc(g.Rules, func(r Rule) bool { return r.ID == id })
}

func (g *Group) add(r Rule) Rule {
	g.Rules = append(g.Rules, r)
	return r
}

func (g *Group) error(id, doc string) Rule {
	return g.add(Rule{ID: id, Severity: diag.Error, Doc: doc})
}
func (g *Group) warning(id, doc string) Rule {
	return g.add(Rule{ID: id, Severity: diag.Warning, Doc: doc})
}
func (g *Group) note(id, doc string) Rule { return g.add(Rule{ID: id, Severity: diag.Note, Doc: doc}) }
func (g *Group) allowable(id string) Rule { return g.add(Rule{ID: id, Severity: diag.Error}) }
func (g *Group) fixed(id string) Rule     { return g.add(Rule{ID: id, Severity: diag.Error, Fixed: true}) }
