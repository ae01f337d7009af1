// Package scripts turns a shell script from a template into a plain one.
//
// In the text that it is given, a word of package ref stands for each stack value.
package scripts

import (
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
)

// Names has the environment variable for each word that stands for a stack value.
// The script must not use those names for anything else: see [Mentions].
type Names map[string]string

// Note is something that a person should look at.
type Note struct {
	// Line counts from 1 in the text that was given.
	Line    int
	Message string
}

// Script is text with no word of package ref left in it.
type Script struct {
	// Text is empty if nothing is left to run.
	Text string
	// Uses has the variables that Text reads, sorted.
	Uses []string
}

// Options say how to convert a script.
type Options struct {
	Names Names
	// Split asks for the call of cfn-init to be taken out, and the script to be cut there.
	Split bool
}

// Result is a converted script.
type Result struct {
	// Before is the whole script, unless Init is set. Both have the #! line, and
	// source /etc/liftoff/env if they use a variable.
	Before, After Script
	// Init is the call of cfn-init that stood between Before and After.
	Init *Init
	// Unsplit says why a script that runs cfn-init still does, though Split was asked for.
	Unsplit *Note
	// Signals are the calls that were removed. Their fields may hold words of package ref.
	Signals []selfsignal.Signal
	// KeepsSignal says that a call could not be removed. A note says where.
	KeepsSignal bool
	// Removed tells of what liftoff makes needless, and Notes of what could not be translated exactly.
	Removed, Notes []Note
}

// Init is a call of cfn-init.
type Init struct {
	initmeta.Call
	Line int
	// Command is the call as one line of shell for a step, which gets the variables without sourcing them.
	Command Script
}

// Convert takes the signal and the helpers' installation out of a script, and has it
// read its stack values from the environment. An error is an [*Error].
func Convert(text string, options Options) (Result, error) { return Result{}, &Error{} }

// Fill only has shell text read its stack values from the environment. It sources
// nothing, and so suits a step's command. An error is an [*Error].
func Fill(text string, names Names) (Script, []Note, error) { return Script{}, nil, &Error{} }

// Mentions reports whether a script has a use of its own for a variable's name.
func Mentions(text, name string) bool { return false }

// Error says that a script does not parse, or has a stack value where no variable can
// stand. The caller should keep that script as it is.
type Error struct{ Note }

func (e *Error) Error() string { return e.Message }
