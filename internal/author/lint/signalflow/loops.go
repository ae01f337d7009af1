package signalflow

import (
	"mvdan.cc/sh/v3/syntax"
)

// rounds is enough for a later round of a loop to hide the failure of an earlier one.
const rounds = 2

func (t *tracer) whileClause(s state, node *syntax.WhileClause, c scope) (done []state) {
	condition := c.testing()
	condition.polling = true
	looping := []state{s}
	for round := range rounds + 1 {
		var again []state
		for _, before := range looping {
			for _, s := range t.list(before, node.Cond, condition) {
				switch {
				case s.jump != running:
					done = append(done, s)
				case s.succeeded() == node.Until:
					if s.status = before.status; round == 0 {
						s = s.passed("a loop")
					}
					done = append(done, s)
				case round < rounds:
					again = append(again, t.list(s.looked(s.status), node.Do, c)...)
				}
			}
		}
		looping, done = t.endRound(again, done)
	}
	t.partial = t.partial || len(done) == 0
	return done
}

func (t *tracer) forClause(s state, node *syntax.ForClause, c scope) (done []state) {
	e, count := t.expander(s, c), rounds
	if each, isEach := node.Loop.(*syntax.WordIter); isEach {
		if items := e.fields(each.Items); len(items) == 1 && isPlain(items[0]) {
			count = 1
		}
		e.state = t.assigned(e.state, each.Name.Value, value{text: unknown})
	} else {
		e.opaque(node.Loop)
	}
	looping := []state{e.state}
	for range count {
		looping, done = t.endRound(t.then(looping, func(s state) []state { return t.list(s, node.Do, c) }), done)
	}
	return append(done, looping...)
}

// endRound parts the states that go round again from those that have left the loop.
func (t *tracer) endRound(states, left []state) (looping, done []state) {
	for _, s := range states {
		again := s.jump == running || s.jump == continuing && s.levels == 1
		if s.jump == breaking || s.jump == continuing {
			if s.levels--; s.levels == 0 {
				s.jump = running
			}
		}
		if again {
			looping = append(looping, s)
		} else {
			left = append(left, s)
		}
	}
	return t.merge(looping), t.merge(left)
}
