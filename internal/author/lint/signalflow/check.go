// Package signalflow follows a stack's signal through a shell script.
//
// Package script applies its rules to every script, so lint.UserDataFor reports
// them already and nobody else needs to. Calls is cheap and separate: it says
// only what user data signals, for the rules that know the template.
package signalflow

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/shell"
)

// Script is a shell script that has been parsed.
type Script struct {
	Text string
	// Statements may stop at an exit that ends the script.
	Statements []*syntax.Stmt
	// Options are those that the shell starts with.
	Options shell.Options
	// POSIX says that /bin/sh runs it, which may be bash or dash.
	POSIX  bool
	Locate func(syntax.Pos) diag.Position
}

// Result is what became of the signal.
type Result struct {
	Findings diag.Findings
	// Signals says that the script sends one, so that set -e alone is no fix for it.
	Signals bool
	// Judged is the offset in Text before which the findings cover unchecked commands.
	Judged uint
}

// The work allowed for a script, in steps.
const (
	baseFuel    = 50_000
	fuelPerByte = 20
)

// Check follows each way in which a command can fail to the signal that the stack
// then gets. Where it cannot follow, it says nothing.
func Check(script Script) Result {
	if !selfsignal.MaySignal(script.Text) {
		return Result{}
	}
	t := tracer{
		Script: script, survey: surveyOf(script), fuel: baseFuel + fuelPerByte*len(script.Text),
		functions: map[string]*syntax.Stmt{}, traps: map[string]*trap{}, helpers: map[string]bool{},
	}
	judged := t.run()
	if t.partial || t.quietWhenHealthy && !t.normal.at.IsValid() {
		judged = 0
	}
	return Result{Findings: t.findings(), Signals: t.signals > 0, Judged: judged}
}

// run follows the whole script, and returns how far the last path to signal had come.
func (t *tracer) run() (judged uint) {
	start := state{situation: situation{options: t.Options, inheritErrexit: t.POSIX}}
	states, end := []state{start.passed(noCommand)}, uint(0)
	for _, statement := range t.Statements {
		before := t.signals
		after := t.then(states, func(s state) []state { return t.statement(s, statement, scope{}) })
		states, end = states[:0], statement.End().Offset()
		for _, s := range after {
			if s.jump < exiting {
				s.jump = running
				states = append(states, s)
			} else {
				t.finish(s)
			}
		}
		if t.signals > before {
			judged = end
		}
		if len(states) == 0 {
			t.noteDeadSignal(statement, t.Text[min(int(end), len(t.Text)):])
			return judged
		}
	}
	before := t.signals
	for _, s := range states {
		t.finish(s)
	}
	if t.signals > before {
		return end
	}
	return judged
}

func (t *tracer) finish(ending state) {
	for _, s := range t.leave(ending, scope{}) {
		if s.sent == unsent {
			s.onExit = ending.onExit
			t.noteSilence(s)
		}
	}
}

// noteDeadSignal looks for a signal in the text that no path reaches, unless the
// script reads that text as its payload.
func (t *tracer) noteDeadSignal(last *syntax.Stmt, rest string) {
	if t.signals == 0 && !t.partial && !strings.Contains(t.Text, "$0") && selfsignal.Has("\n:\n"+rest, t.writesBody) {
		t.dead = last.Pos()
	}
}
