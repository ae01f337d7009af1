//go:build linux

package cloudinit

import (
	"os"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

// endedByRefusal reports whether a script failed only because a finished stack
// refused its cfn-signal, as it does on every scale-out.
func (w *Watcher) endedByRefusal(e event, script []byte, failure report.Finding) bool {
	if !w.SignalsItself || exitCodeIn(e.text) != "1" || !EndsWithSignal(script) {
		return false
	}
	if e.boot < w.history.boot {
		// The evidence went with that boot, in which any other cause was a verdict.
		return !w.Unfinished
	}

	refusal := -1
	for i, line := range failure.LogTail {
		if IsRefusal(line) {
			refusal = i
		}
	}
	// Without a LastOutput, what follows may be another script's.
	if refusal >= 0 && failure.LastOutput != "" && slices.ContainsFunc(failure.LogTail[refusal+1:], func(line string) bool { return !strings.HasPrefix(line, "+") }) {
		return false
	}
	if w.Host.Exists(journal.RefusedSuccess) {
		return true
	}
	// Our own cfn-signal would have left that file, had the signal been SUCCESS.
	return refusal >= 0 && !w.usesOurSignal(script) && !slices.ContainsFunc(failure.LogTail, tracesFailure)
}

// EndsWithSignal reports whether a script's exit status may be that of its cfn-signal.
func EndsWithSignal(script []byte) bool {
	last := 0
	for _, command := range selfsignal.CommandsIn(script) {
		// The status 1 of aws or curl does not mean a refusal.
		if program := command.Words[0]; isCFNSignal(program) || strings.HasPrefix(path.Base(program), "liftoff") {
			last = max(last, command.Line)
		}
	}
	return last > 0 && !goesOnAfter(string(script), last)
}

var refusalLine = lazyregexp.New(`state and can ?not be signaled`)

// IsRefusal reports whether a line of output says that a finished stack has refused a signal.
func IsRefusal(line string) bool { return refusalLine().MatchString(line) }

func isCFNSignal(program string) bool { return path.Base(program) == "cfn-signal" }

// tracesFailure reports a line of set -x that shows cfn-signal sending FAILURE.
func tracesFailure(line string) bool {
	words := strings.Fields(line)
	i := slices.IndexFunc(words, isCFNSignal)
	if i < 0 || !strings.HasPrefix(line, "+") {
		return false
	}
	sent, _ := selfsignal.Read(words[i:], false)
	return sent.Outcome == selfsignal.Failure
}

// usesOurSignal reports whether each cfn-signal in the script is surely liftoff.
func (w *Watcher) usesOurSignal(script []byte) bool {
	for _, command := range selfsignal.CommandsIn(script) {
		program := command.Words[0]
		if !isCFNSignal(program) {
			continue
		} else if program == "cfn-signal" {
			if program = "/usr/local/bin/cfn-signal"; !w.Host.Exists(program) {
				program = "/usr/bin/cfn-signal"
			}
		}
		if target, _ := os.Readlink(w.Host.Path(program)); path.Base(target) != "liftoff" {
			return false
		}
	}
	return true
}

// goesOnAfter reports whether a shell script surely runs another command after
// the one on a line fails, so that its exit status is not that one's.
func goesOnAfter(script string, line int) bool {
	file, err := shell.Parse(script)
	if err != nil {
		return false
	}
	i := slices.IndexFunc(file.Stmts, func(s *syntax.Stmt) bool { return int(s.End().Line()) >= line })
	if i < 0 || i+1 == len(file.Stmts) {
		return false
	}
	call := file.Stmts[i]
	if either, ok := call.Cmd.(*syntax.BinaryCmd); ok && either.Op == syntax.OrStmt {
		return slices.Contains([]string{"true", ":", "echo"}, shell.Program(either.Y.Cmd))
	}
	// Without errexit, a later exit may still pass the call's status on.
	_, options := shell.ReadShebang(script).Interpreter()
	return isCFNSignal(shell.Program(call.Cmd)) && !options.MayErrexitAfter(file.Stmts[:i]) &&
		!strings.Contains(script[call.End().Offset():], "$?") && shell.Program(file.Stmts[i+1].Cmd) != "exit"
}
