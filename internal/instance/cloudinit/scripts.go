//go:build linux

package cloudinit

import (
	"bytes"
	"path"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/format/partenc"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
)

var exitCode = lazyregexp.New(`(?m)^Exit code: (-?\d*)\nReason: (.*)`)

func (w *Watcher) scriptFailure(e event) report.Finding {
	body, unread := w.Host.ReadFile(e.script)
	if unread == nil && userdata.OnlyComments(body) && !bytes.HasPrefix(body, []byte("#!")) {
		return note(w.describeScript(e.script) + " is empty")
	}
	if isBoothook(e.script) && plan.IsBoothook(body) && !executable(w.Host.Path(e.script)) {
		return note("cloud-init cannot run boothooks here; is " + cloudDir + " mounted noexec?")
	}
	finding := report.Finding{Rule: rule.ScriptFailed.ID, Summary: w.describeScript(e.script) + " " + howItEnded(e.text)}
	if isBoothook(e.script) {
		finding.Rule = rule.BoothookFailed.ID
	}
	if captured := capturedOutput(e.text); len(captured) > 0 {
		finding.LogTail, finding.LastOutput = captured, logtail.Last(captured)
	} else {
		finding.LogTail = w.outputOf(e.banner)
		// Scripts share one output log, so its end may be a later script's.
		if w.readLog(); w.history.lastScript == e.script && e.boot == w.history.boot {
			finding.LastOutput = logtail.Last(finding.LogTail)
		}
	}
	if w.endedByRefusal(e, body, finding) {
		return note(w.describeScript(e.script) + " exited with status 1 only because the stack no longer waits for its signal")
	}
	if path.Base(e.script) == "runcmd" {
		return w.commandListFailure("runcmd", e.text, finding)
	}
	return finding
}

func exitCodeIn(failure string) string {
	if m := exitCode().FindStringSubmatch(failure); m != nil {
		return m[1]
	}
	return ""
}

func howItEnded(failure string) string {
	m := exitCode().FindStringSubmatch(failure)
	switch {
	case m == nil:
		return "failed"
	case m[1] != "-" && m[1] != "":
		return describeExit(m[1])
	case strings.Contains(m[2], "Exec format error"):
		return "could not start: it needs a #! line at its very first byte"
	case strings.Contains(m[2], "No such file"):
		return "could not start: the program in its #! line does not exist"
	case strings.Contains(m[2], "Permission denied"):
		return "could not start: permission denied; is " + cloudDir + " mounted noexec?"
	}
	return "could not start: " + firstLine(m[2])
}

func isBoothook(script string) bool { return path.Base(path.Dir(script)) == "boothooks" }

// describeScript names a script as its author knows it.
func (w *Watcher) describeScript(script string) string {
	name := path.Base(script)
	body, _ := w.Host.ReadFile(script)
	if inner, wrapped := partenc.Unwrap(body); wrapped {
		body = inner
	}
	if source, known := w.Sources[plan.SourceKey(body)]; known {
		name = source
	} else if name == "runcmd" {
		return name
	}
	if isBoothook(script) {
		return "boothook " + name
	}
	return "script " + name
}

func (w *Watcher) describePlace(at place) string {
	switch {
	case at.script != "":
		return w.describeScript(at.script)
	case at.module != "":
		return "cloud-init's " + at.module + " module"
	case at.stage != noStage:
		return "cloud-init's " + at.stage.String() + " stage"
	}
	return ""
}

// describeExit takes Python's exit code, which is negative for a signal.
func describeExit(code string) string {
	if number, _ := strconv.Atoi(code); number < 0 {
		return "was killed by " + unix.SignalName(syscall.Signal(-number))
	}
	return "exited with status " + code
}
