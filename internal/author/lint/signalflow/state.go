package signalflow

import (
	"slices"
	"unique"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// state is the shell on one path through the script. Paths that differ only in
// their evidence are followed as one, which keeps their number small.
type state struct {
	situation
	// variables is indexed by tracer.slots. States share it, so it is copied on change.
	variables []unique.Handle[value]
	// culprit is the command that failed, and ender the one that ended the shell.
	culprit, ender site
}

// situation is all that decides how a path goes on, and how it is judged.
type situation struct {
	options shell.Options
	// inheritErrexit says that set -e holds inside $(…).
	inheritErrexit bool
	// status is $?, and firstStatus is ${PIPESTATUS[0]}.
	status, firstStatus value
	onExit, onError     *trap
	// errorTrapHidden says that there is a trap on ERR, which does not reach this far in.
	errorTrapHidden bool
	shifted         int

	jump jump
	// levels is how many loops a break or continue has yet to leave.
	levels int

	fault fault
	// fresh says that nothing else that could fail has run since the fault.
	fresh bool
	// relaxed says that the fault came after set +e.
	relaxed bool
	need    need
	// misled is what masked a status that the script has tested since a fresh fault.
	misled string

	sent selfsignal.Outcome
	// target is what the signal went to.
	target string
}

// fault says whether a command has failed on a path.
type fault uint8

const (
	healthy fault = iota
	// unseen is a failure that the script has not looked at.
	unseen
	// seen is one that it has tested, so whatever follows is the author's choice.
	seen
)

// need is how much the signal itself depends on the command that failed.
type need uint8

const (
	notNeeded need = iota
	givesArgument
	installsProgram
)

type jump uint8

const (
	running jump = iota
	breaking
	continuing
	returning
	// The rest end the shell.
	exiting
	erring
	replaced
	// settled ends the path: there is nothing more to learn from it.
	settled
)

// site is a command, as a message tells of it.
type site struct {
	at   syntax.Pos
	name string
	// hidden says how its failure gets past set -e, if it does.
	hidden hiding
}

type hiding uint8

const (
	inTheOpen hiding = iota
	inPipeline
	inDeclaration
	inTested
	leftOfAnd
)

// scope is what surrounds a command.
type scope struct {
	// tested says that the command is, or is inside, a condition, where set -e does not hold.
	tested bool
	// calm commands do not fail: a second failure while reporting one is too much to ask about.
	calm bool
	// polling commands are a loop's condition, so their failure is an answer.
	polling bool
	// filtering is for a command in a pipeline or a declaration.
	filtering bool
	// needed says that the command's output becomes an argument of the signal.
	needed bool
	trap   *trap
	// anchor is the place of text that was parsed out of a string.
	anchor syntax.Pos
	frame  *frame
	depth  int
}

func (c scope) place(node syntax.Node) syntax.Pos {
	if c.anchor.IsValid() {
		return c.anchor
	}
	return node.Pos()
}

func (c scope) testing() scope {
	c.tested = true
	return c
}

// frame is one call of a function.
type frame struct {
	args   []value
	locals map[int]bool
}

// passed is the state after a command that says nothing of earlier ones.
func (s state) passed(masks string) state {
	s.status = value{text: "0", masks: masks, computed: true}
	return s
}

// answered is the state after a command whose status means something.
func (s state) answered(yes bool) state {
	s.status, s.fresh = value{text: nonzero, computed: true}, false
	if yes {
		s.status.text = "0"
	}
	return s
}

// looked is the state after the script has acted on a value.
func (s state) looked(at value) state {
	if at.failed && s.fault == unseen {
		s.fault = seen
	}
	if at.masks != "" && s.fault == unseen && s.fresh {
		s.misled = at.masks
	}
	return s
}

func (s state) succeeded() bool { return s.status.asStatus() != selfsignal.Failure }

// maxPaths is how many paths are followed at once for each kind of fault.
const maxPaths = 16

// merge joins paths that are alike. Leaving out those past the limit can cost a
// finding, and never makes one.
func (t *tracer) merge(states []state) []state {
	if len(states) < 2 {
		return states
	}
	var count [seen + 1]int
	kept := states[:0]
	for _, s := range states {
		t.fuel -= len(kept) / 4
		i := slices.IndexFunc(kept, func(k state) bool { return k.situation == s.situation && slices.Equal(k.variables, s.variables) })
		switch {
		case i >= 0 && kept[i].culprit.at.After(s.culprit.at):
			kept[i] = s
		case i >= 0:
		case count[s.fault] == maxPaths:
			t.partial = true
		default:
			count[s.fault]++
			kept = append(kept, s)
		}
	}
	return kept
}

// then goes on from each state that is running.
func (t *tracer) then(states []state, next func(state) []state) (after []state) {
	for _, s := range states {
		if s.jump == running {
			after = append(after, next(s)...)
		} else {
			after = append(after, s)
		}
	}
	return t.merge(after)
}
