// Package scripts turns a shell script from a template into a plain one.
//
// In the text that it is given, a word of package ref stands for each stack value.
package scripts

import (
	"regexp"
	"strings"

	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/shell"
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
	// Lists has the words whose values may be empty or hold several arguments, as a
	// parameter's default may show. Where one stands alone it is left unquoted.
	Lists map[string]bool
	// Split asks for the call of cfn-init to be taken out, and the script to be cut there.
	Split bool
	// KeepSignals leaves every signal where it is, and the installation of the helpers that send them.
	KeepSignals bool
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
	// Words are the call from its program on, with the words of package ref still in them.
	Words []string
}

// Convert takes the signal and the helpers' installation out of a script, and has it
// read its stack values from the environment. An error is an [*Error].
func Convert(text string, options Options) (Result, error) {
	d, err := newDraft(text)
	if err != nil {
		return Result{}, err
	}
	var r Result
	if !options.KeepSignals {
		if err = strip(d, &r); err != nil {
			return Result{}, err
		}
	}
	if err = callOurHelpers(d); err != nil {
		return Result{}, err
	}
	for _, call := range selfsignal.CallsIn([]byte(d.text)) {
		r.KeepsSignal = true
		r.Notes = append(r.Notes, Note{d.origins[call.Line-1], "this signal stays, since the signals cannot all be taken out without changing what the stack is told"})
	}
	h := halves{before: d}
	if options.Split {
		if h, err = split(d, &r); err != nil {
			return Result{}, err
		}
	}
	if r.Before, err = finish(h.before, options, &r); err != nil || r.Init == nil {
		return r, err
	}
	// The call is held to the same rule as the rest: each stack value must be able to become a variable.
	if _, _, err = fill(h.call, options); err != nil {
		return Result{}, err
	}
	r.After, err = finish(h.after, options, &r)
	return r, err
}

// strip takes out all that liftoff makes needless.
func strip(d *draft, r *Result) error {
	if err := removeSignals(d, r); err != nil {
		return err
	}
	if err := removeInstallation(d, r); err != nil {
		return err
	}
	return sweep(d)
}

// finish makes a whole script of a draft.
func finish(d *draft, options Options, r *Result) (Script, error) {
	if doesNothing(d.file.Stmts) && !d.hasPayload() {
		return Script{}, nil
	}
	if d.hasPayload() && strings.Contains(d.text, "$0") {
		r.Notes = append(r.Notes, d.note(d.codeEnd(), "the script may read what follows its exit by line number, and its lines have moved"))
	}
	script, notes, err := fill(d, options)
	if err != nil {
		return Script{}, err
	}
	r.Notes = append(r.Notes, notes...)
	head, body := cutHead(script.Text)
	if len(script.Uses) > 0 {
		head += ". /etc/liftoff/env\n"
	}
	if !d.hasPayload() {
		body = strings.TrimRight(body, "\n") + "\n"
	}
	script.Text = head + body
	return script, nil
}

// cutHead parts the lines that must come first from the rest.
func cutHead(text string) (head, body string) {
	body = strings.TrimLeft(text, " \t\n")
	for _, start := range []string{"#cloud-boothook", "#!"} {
		if strings.HasPrefix(body, start) {
			line, rest, _ := strings.Cut(body, "\n")
			head, body = head+strings.TrimSpace(line)+"\n", rest
		}
	}
	return head, body
}

func interpreter(text string) (program string, options shell.Options) {
	head, _ := cutHead(text)
	return shell.ReadShebang(strings.TrimPrefix(head, "#cloud-boothook\n")).Interpreter()
}

// Fill only has shell text read its stack values from the environment. It sources
// nothing, and so suits a step's command. An error is an [*Error].
func Fill(text string, names Names) (Script, []Note, error) {
	d, err := newDraft(text)
	if err != nil {
		return Script{}, nil, err
	}
	return fill(d, Options{Names: names})
}

// Mentions reports whether a script has a use of its own for a variable's name.
func Mentions(text, name string) bool {
	name = regexp.QuoteMeta(name)
	return regexp.MustCompile(`\$\{?[#!]?` + name + `\b|\b` + name + `(\+?=|\[)|(\(\(|\b(for|read|unset|export|local|declare|mapfile|getopts)\b|-v )[^\n]*\b` + name + `\b`).MatchString(text)
}

// Error says that a script does not parse, or has a stack value where no variable can
// stand. The caller should keep that script as it is.
type Error struct{ Note }

func (e *Error) Error() string { return e.Message }
