package cfntemplate

import (
	"maps"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Case is one consistent outcome of the comparisons that conditions make.
type Case struct {
	equal map[[2]string]bool
	// settled has the expressions that are taken to equal some literal, and so no other.
	settled map[string]bool
	// choices are those that an Fn::If has depended on.
	choices []choice
}

type choice struct {
	condition string
	holds     bool
}

func (c Case) clone() Case {
	clone := Case{equal: map[[2]string]bool{}, settled: map[string]bool{}}
	maps.Copy(clone.equal, c.equal)
	maps.Copy(clone.settled, c.settled)
	return clone
}

// String is like "IsProd and not HasProxy", and empty if no condition matters.
func (c Case) String() string {
	var words []string
	for _, made := range c.choices {
		if made.holds {
			words = append(words, made.condition)
		} else {
			words = append(words, "not "+made.condition)
		}
	}
	return strings.Join(words, " and ")
}

// Excludes reports whether two cases are seen to need opposite outcomes of one comparison.
func (c Case) Excludes(other Case) bool {
	for key, holds := range c.equal {
		if theirs, assumed := other.equal[key]; assumed && theirs != holds || !assumed && holds && other.settled[key[0]] {
			return true
		}
	}
	return false
}

// branch is one side of one Fn::If.
type branch struct {
	at    diag.Position
	holds bool
}

// route has the choices that lead to a branch.
type route struct {
	to      branch
	choices []choice
}

// coverage steers the runs of one expression to the branches that none has taken.
type coverage struct {
	taken, queued map[branch]bool
	queue         []route
}

// choose evaluates one branch of an Fn::If, and queues the other for a later run.
func (r *run) choose(node, argument *yamlx.Node, evaluate func(*yamlx.Node) result) result {
	if len(argument.Items) != 3 {
		return r.malformed(node, "Fn::If")
	}
	name, covered := argument.Items[0].Text, r.coverage
	made := choice{name, r.condition(name, !covered.taken[branch{node.At, true}] || covered.taken[branch{node.At, false}])}
	if !r.chosen[name] {
		r.chosen[name], r.choices = true, append(r.choices, made)
	}
	if other := (branch{node.At, !made.holds}); covered.taken != nil {
		if covered.taken[branch{node.At, made.holds}] = true; !covered.queued[other] {
			covered.queued[other] = true
			covered.queue = append(covered.queue, route{other, append(slices.Clone(r.enclosing), choice{name, other.holds})})
		}
	}
	r.enclosing = append(r.enclosing, made)
	defer func() { r.enclosing = r.enclosing[:len(r.enclosing)-1] }()
	if made.holds {
		return evaluate(argument.Items[1])
	}
	return evaluate(argument.Items[2])
}

// condition gives a named condition's truth, which is want if the case so far allows.
func (r *run) condition(name string, want bool) bool {
	holds, decided := r.decided[name]
	if !decided {
		r.decided[name] = want // It may refer to itself.
		holds = r.test(r.template.conditions[name], name, want)
		r.decided[name] = holds
	}
	return holds
}

func (r *run) test(node *yamlx.Node, within string, want bool) bool {
	if node == nil {
		return r.assume([2]string{"condition", within}, want)
	}
	defer r.leave()
	if !r.enter(node) {
		return want
	}
	if named := node.Get("Condition"); named != nil {
		return r.condition(named.Text, want)
	}
	switch name, argument := Function(node); {
	case name == "Condition":
		return r.condition(argument.Text, want)
	case name == "Fn::Not" && len(argument.Items) == 1:
		return !r.test(argument.Items[0], within, !want)
	case name == "Fn::And":
		return !slices.ContainsFunc(argument.Items, func(item *yamlx.Node) bool { return !r.test(item, within, want) })
	case name == "Fn::Or":
		return slices.ContainsFunc(argument.Items, func(item *yamlx.Node) bool { return r.test(item, within, want) })
	case name == "Fn::Equals" && len(argument.Items) == 2:
		return r.equals(r.aside(argument.Items[0]), r.aside(argument.Items[1]), want)
	case name == "" && node.Kind == yamlx.Scalar:
		return IsTrue(node)
	}
	return r.assume([2]string{node.At.String(), within}, want)
}

func (r *run) equals(a, b pieces, want bool) bool {
	if !a.isOpen() {
		a, b = b, a
	}
	key := [2]string{a.String(), b.String()}
	if !a.isOpen() || key[0] == key[1] {
		return key[0] == key[1]
	}
	if b.isOpen() {
		return r.assume(key, want)
	}
	holds := r.assume(key, want && !r.settled[key[0]])
	r.settled[key[0]] = r.settled[key[0]] || holds
	return holds
}

func (r *run) assume(key [2]string, want bool) bool {
	if _, assumed := r.equal[key]; !assumed {
		r.equal[key] = want
	}
	return r.equal[key]
}
