package signalflow

import (
	"cmp"
	"fmt"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
)

// These sources of $? have messages or hints of their own.
const (
	noCommand      = "no command"
	aBackgroundJob = "starting a background job"
	aSubstitution  = "the $(…) before it"
	aSignal        = "the signal before it"
	anEarlyTrap    = "the command before trap"
)

// TimesOut ends the message about a signal that is never sent. A caller that knows of no wait takes it off.
const TimesOut = ", and the stack waits for its timeout"

// outcome is how one path went wrong.
type outcome struct {
	state
	found bool
	call  site
	// masks is the source of the status that was sent, if that cannot be a failure.
	masks string
	// computed says that an exit status was sent, not a constant.
	computed bool
}

// consider keeps the outcome that matters most, or else the earliest.
func (o *outcome) consider(other outcome) {
	if !o.found || other.need < o.need || other.need == o.need && other.culprit.at.IsValid() && o.culprit.at.After(other.culprit.at) {
		*o = other
		o.found = true
	}
}

// outcomes is what the paths have shown.
type outcomes struct {
	signals int
	// partial says that some path was not followed to its end.
	partial bool
	// reportsFailure says that some path may send FAILURE, and byTrap that a trap signals.
	reportsFailure, byTrap bool
	// normal is the signal on a path where nothing has failed.
	normal site
	// quietWhenHealthy says that the script may choose to end without a signal.
	quietWhenHealthy bool
	// dead is a statement that ends every path before the signal.
	dead syntax.Pos

	// These paths end without a signal: by set -e, by exit, and with no fuss.
	erred, exited, skipped outcome
	// These send SUCCESS: from the wrong $?, after a failure that the script has not
	// seen, and after one that it accepts. The last has a status that cannot fail.
	wrong, lost, accepted, idle outcome
}

func (o *outcomes) noteSignal(s state, sent signal, by site, in *trap) {
	o.byTrap = o.byTrap || in != nil
	o.reportsFailure = o.reportsFailure || sent.Outcome != selfsignal.Success || sent.Wraps
	if s.fault == healthy && (!o.normal.at.IsValid() || sent.Outcome == selfsignal.Success) {
		o.normal = by
	}
	if sent.Outcome != selfsignal.Success {
		return
	}
	path := outcome{state: s, call: by, masks: cmp.Or(sent.status.masks, s.misled), computed: sent.status.computed}
	early := in != nil && in.early && !path.computed
	if early {
		path.masks = anEarlyTrap
	}
	switch {
	case early && s.fault != healthy, path.masks == noCommand, path.masks == aBackgroundJob, path.masks == "wait",
		s.fault == unseen && (s.fresh && path.masks != "" || s.misled != ""):
		o.wrong.consider(path)
	case s.fault == unseen && !s.relaxed:
		o.lost.consider(path)
	case s.fault != healthy:
		o.accepted.consider(path)
	}
	if path.masks != "" {
		o.idle.consider(path)
	}
}

func (o *outcomes) noteSilence(s state) {
	path := outcome{state: s}
	if s.fault == healthy || s.jump == erring && !s.status.failed || s.jump == exiting && s.fault == unseen && !s.status.failed {
		// Whatever failed earlier is not why the script ends.
		path.need, path.culprit = notNeeded, s.ender
	}
	switch {
	case s.jump == erring:
		o.erred.consider(path)
	case s.jump == exiting && s.status.asStatus() == selfsignal.Failure:
		o.exited.consider(path)
	case s.fault == healthy:
		o.quietWhenHealthy = true
	default:
		o.skipped.consider(path)
	}
}

func (t *tracer) findings() diag.Findings {
	if t.dead.IsValid() {
		return diag.Findings{rule.SignalUnreachableOnFailure.At(t.Locate(t.dead), t.trapHint(), "the script always ends here, before its signal")}
	}
	if t.signals == 0 {
		return nil
	}
	silences := t.silences()
	return append(silences, t.falseSuccesses(len(silences) > 0)...)
}

// trap is the fix for most of these findings, in the words of the script's own signal.
func (t *tracer) trap() string {
	switch t.normal.name {
	case "aws":
		return `trap '[ $? = 0 ] && s=SUCCESS || s=FAILURE; aws cloudformation signal-resource --status $s …' EXIT`
	case "liftoff":
		return `trap 'liftoff signal -e $? …' EXIT`
	}
	return `trap 'cfn-signal -e $? …' EXIT`
}

func (t *tracer) trapHint() string {
	return "move the signal into a trap at the top of the script: " + t.trap()
}

// silences reports the failures that the stack never hears of.
func (t *tracer) silences() (findings diag.Findings) {
	report := func(o outcome, at syntax.Pos, format string, args ...any) {
		if o.need == installsProgram && t.reportsFailure {
			return // Without the program there is no way to signal.
		}
		finding := rule.SignalUnreachableOnFailure.At(t.Locate(at), t.silenceHint(o), format+TimesOut, args...)
		if o.need == givesArgument && t.reportsFailure {
			finding.Severity = diag.Warning
		}
		findings = append(findings, finding)
	}
	if o := t.erred; o.found && !t.reportsFailure && t.normal.at.IsValid() {
		report(o, t.normal.at, "this never sends FAILURE: if %s fails, errexit (set -e) ends the script first", t.nameFrom(o.ender, t.normal))
	} else if o.found {
		report(o, o.ender.at, "if %s fails, errexit (set -e) ends the script with no signal", o.ender.name)
	}
	if o := t.exited; o.found {
		report(o, o.ender.at, "this exit ends the script before it has sent FAILURE")
	}
	if o := t.skipped; o.found && !t.quietWhenHealthy && !t.partial {
		report(o, o.culprit.at, "if %s fails, the script ends with no signal", o.culprit.name)
	}
	return findings
}

func (t *tracer) silenceHint(o outcome) string {
	switch {
	case o.jump == erring && o.errorTrapHidden:
		return "add set -E, so that the trap on ERR also holds inside functions"
	case o.jump == exiting && o.onError != nil && t.byTrap:
		return "exit does not run a trap on ERR; signal on EXIT instead: " + t.trap()
	case t.byTrap && o.onExit == nil && o.onError == nil:
		return "set the trap that signals before this command, and leave it set"
	case t.byTrap && o.onExit != nil:
		return "have the trap on EXIT signal every status; a later trap replaces an earlier one: " + t.trap()
	}
	return t.trapHint()
}

// nameFrom tells of one command in a finding that stands at another.
func (t *tracer) nameFrom(command, from site) string {
	name := command.name
	if name == shown("") {
		name = "the command"
	}
	if line := t.Locate(command.at).Line; line != t.Locate(from.at).Line {
		return fmt.Sprintf("%s on line %d", name, line)
	}
	return name
}

// falseSuccesses reports the failures that the stack hears of as SUCCESS.
func (t *tracer) falseSuccesses(silent bool) diag.Findings {
	never := !t.reportsFailure && !t.partial
	wrong, ignored := t.wrong, t.lost
	if !wrong.found && never && (!silent || t.lost.found) {
		wrong = t.idle
	}
	if !ignored.found && !silent {
		ignored = t.accepted
	}
	switch {
	case wrong.found && wrong.masks == noCommand:
		return diag.Findings{rule.SignalWrongStatus.At(t.Locate(wrong.call.at), "put the signal straight after the command whose status it reports, in the same script",
			"$? is read with no command before it, so this always signals SUCCESS")}
	case wrong.found:
		return diag.Findings{rule.SignalWrongStatus.At(t.Locate(wrong.call.at), statusHint(wrong),
			"$? is the status of %s, so this signals SUCCESS after a failure", wrong.masks)}
	case ignored.found && never && !ignored.computed:
		return diag.Findings{rule.SignalFixedSuccess.At(t.Locate(ignored.call.at), "add set -e, and "+t.trapHint(),
			"this is a fixed success: it signals SUCCESS even if %s fails", t.nameFrom(ignored.culprit, ignored.call))}
	case t.lost.found:
		return diag.Findings{rule.SignalIgnoresFailure.At(t.Locate(t.lost.culprit.at), t.lossHint(t.lost),
			"%s can fail unnoticed, and the script still signals SUCCESS", t.lost.culprit.name)}
	}
	return nil
}

func statusHint(o outcome) string {
	switch {
	case o.masks == aBackgroundJob, o.masks == "wait":
		return `wait for the job by its id, with wait "$!", and signal the $? of that`
	case o.masks == anEarlyTrap:
		return "put the trap's text in single quotes, so that $? is read when it runs"
	case o.culprit.hidden == inPipeline:
		return "add set -o pipefail, or signal ${PIPESTATUS[0]}; both need bash"
	case o.culprit.hidden == inDeclaration:
		return "declare the variable first, and assign it on a line of its own"
	}
	return `save the status straight after the command that matters, with rc=$?, and signal "$rc"`
}

func (t *tracer) lossHint(o outcome) string {
	switch o.culprit.hidden {
	case inPipeline:
		return "use bash with set -o pipefail, or write to a file first"
	case inDeclaration:
		return "declare the variable first, and assign it on a line of its own"
	case inTested:
		if !o.options.Errexit {
			return "a function or subshell has the status of its last command: join its commands with &&"
		}
		return "set -e does not hold inside a function or subshell that if, || or && tests: run it alone, or join its commands with &&"
	case leftOfAnd:
		if o.options.Errexit {
			return "set -e does not stop left of &&: put the commands on lines of their own"
		}
	}
	switch {
	case t.byTrap && o.errorTrapHidden:
		return "add set -eE, so that the trap on ERR also holds inside functions"
	case t.byTrap:
		return "add set -e after the trap"
	}
	return "add set -e, and " + t.trapHint()
}
