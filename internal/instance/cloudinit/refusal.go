//go:build linux

package cloudinit

import (
	"bytes"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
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
		if signalPatterns().refusal.MatchString(line) {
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
	return refusal >= 0 && !w.usesOurSignal(script) && !slices.ContainsFunc(failure.LogTail, signalPatterns().tracedFailure.MatchString)
}

// EndsWithSignal reports whether a script's exit status may be that of its cfn-signal.
func EndsWithSignal(script []byte) bool {
	calls := selfsignal.CallsIn(script)
	return len(calls) > 0 && !goesOnAfter(script, calls[len(calls)-1].Line)
}

var signalPatterns = sync.OnceValue(func() (p struct{ refusal, program, tracedFailure, errexit *regexp.Regexp }) {
	p.refusal = regexp.MustCompile(`state and can ?not be signaled`)
	p.program = regexp.MustCompile(`[^\s'"();&|]*cfn-signal\b`)
	p.tracedFailure = regexp.MustCompile(`^\+.*cfn-signal.* (?:(?:-e|--exit-code)[ =]?[1-9]|(?:-s|--success)[ =]?(?i:false))`)
	p.errexit = regexp.MustCompile(`(?m)(?:^#!|\bset\b).*\s(?:-[a-zA-Z]*e|errexit)`)
	return p
})

// usesOurSignal reports whether each cfn-signal in the script is surely liftoff.
func (w *Watcher) usesOurSignal(script []byte) bool {
	for _, program := range signalPatterns().program.FindAllString(string(script), -1) {
		if program == "cfn-signal" {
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
func goesOnAfter(script []byte, line int) bool {
	const maxParsed = 128 << 10
	if len(script) > maxParsed {
		return false
	}
	file, err := syntax.NewParser().Parse(bytes.NewReader(script), "")
	if err != nil {
		return false
	}
	i := slices.IndexFunc(file.Stmts, func(s *syntax.Stmt) bool { return int(s.End().Line()) >= line })
	if i < 0 {
		return false
	}
	carriesOn := false
	if either, ok := file.Stmts[i].Cmd.(*syntax.BinaryCmd); ok && either.Op == syntax.OrStmt {
		carriesOn = slices.Contains([]string{"true", ":", "echo"}, commandName(either.Y))
	} else if path.Base(commandName(file.Stmts[i])) == "cfn-signal" {
		// Without errexit, a later exit may still pass the call's status on.
		carriesOn = !signalPatterns().errexit.Match(script) && !bytes.Contains(script[file.Stmts[i].End().Offset():], []byte("$?")) &&
			(i+1 == len(file.Stmts) || commandName(file.Stmts[i+1]) != "exit")
	}
	return carriesOn && i+1 < len(file.Stmts)
}

func commandName(statement *syntax.Stmt) string {
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		return call.Args[0].Lit()
	}
	return ""
}
