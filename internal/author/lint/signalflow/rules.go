// Package signalflow follows a stack's signal through a shell script.
//
// Package script applies its rules to every script, so lint.UserDataFor reports
// them already and nobody else needs to. Calls is cheap and separate: it says
// only what user data signals, for the rules that know the template.
package signalflow

import (
	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/rule"
)

var (
	unreachable = rule.Rule{ID: "signal-unreachable-on-failure", Severity: diag.Error,
		Doc: "`set -e`, an `exit` or `&&` keeps a failing script from its signal, so the stack waits for its timeout. A warning where the command that fails is one that the signal itself needs."}
	wrongStatus = rule.Rule{ID: "signal-wrong-status", Severity: diag.Error,
		Doc: "The signal takes `$?` from no command, or from one that hides the failure before it, such as `echo`, an assignment, `local`, `| tee` or `&`."}
	fixedSuccess = rule.Rule{ID: "signal-fixed-success", Severity: diag.Warning,
		Doc: "The script signals SUCCESS whatever has failed, and never FAILURE."}
	ignoresFailure = rule.Rule{ID: "signal-ignores-failure", Severity: diag.Warning,
		Doc: "An earlier command can fail unnoticed, and the script still signals SUCCESS. In a script that signals, this stands for `unchecked-command` and `unchecked-pipeline`."}
)

// Rules lists the rules about the signal's way through a script. script.Rules
// does not repeat them.
func Rules() []rule.Rule { return []rule.Rule{unreachable, wrongStatus, fixedSuccess, ignoresFailure} }
