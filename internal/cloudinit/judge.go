//go:build linux

package cloudinit

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/liftoff/liftoff/internal/host"
	"github.com/liftoff/liftoff/internal/logtail"
	"github.com/liftoff/liftoff/internal/mask"
	"github.com/liftoff/liftoff/internal/report"
)

// The ids of this package's findings. Like any rule id, each is a promise.
const (
	RuleScriptFailed   = "script-failed"
	RuleBoothookFailed = "boothook-failed"
	RuleScriptNotRun   = "script-not-run"
	RuleModuleFailed   = "module-failed"
	RuleModuleWarning  = "module-warning"
	RulePartDropped    = "part-dropped"
	RuleUserDataUnread = "user-data-unread"
	RuleInterrupted    = "cloud-init-interrupted"
	RuleStopped        = "cloud-init-stopped"
)

const rebootHint = "to reboot on purpose, use power_state or a step's `reboot: true`"

func (w *Watcher) judgeLog() []report.Finding {
	h := w.ownHistory()
	if h != &w.history {
		return nil
	}
	var found []report.Finding
	for _, e := range h.events[w.judgedEvents:] {
		switch e.kind {
		case scriptFailed:
			w.explained[e.module] = true
			found = append(found, w.scriptFailure(e))
		case moduleFailed:
			found = append(found, w.moduleFailure(e.module, exceptionIn(e.text))...)
		case interrupted:
			found = append(found, w.interruption("cloud-init was stopped", e.stage, e.module, e.script))
		case warned:
			found = append(found, w.judgeWarning(e)...)
		case deprecated:
			found = append(found, note("cloud-init: "+firstLine(e.text)))
		}
	}
	w.judgedEvents = len(h.events)
	// A power cut can take the end of the log with it, but not of the journal.
	if w.Unfinished && !h.completed && !h.rebootedForPackages {
		found = append(found, w.interruption("the machine went down", "", "", ""))
	}
	w.Unfinished = false
	return found
}

// Interrupted judges a shutdown that begins now. Unless the user data asked for
// it in a way that cloud-init knows, work that runs only once is lost.
func (w *Watcher) Interrupted(shutdown host.Shutdown) []report.Finding {
	w.readLog()
	h := w.ownHistory()
	if shutdown == host.StayingUp || w.status.Network.Start == 0 && h.stage != "network" || h.packageReboot || h.power.asked || h.completedEarlier {
		return nil
	}
	what := map[host.Shutdown]string{host.Rebooting: "the machine was rebooted", host.PoweringOff: "the machine was powered off"}[shutdown]
	// The script that asked for the shutdown may have ended by now.
	if h.script == "" && h.lastScript != "" {
		return []report.Finding{{Rule: RuleInterrupted, LogTail: w.OutputTail(),
			Summary: fmt.Sprintf("%s before cloud-init had finished; the last to run was %s (%s)", what, w.describeScript(h.lastScript), rebootHint)}}
	}
	return []report.Finding{w.interruption(what, h.stage, h.module, h.script)}
}

func (w *Watcher) interruption(what, stage, module, script string) report.Finding {
	when := " before cloud-init had finished"
	if place := w.describePlace(stage, module, script); place != "" {
		when = " during " + place
	}
	return report.Finding{Rule: RuleInterrupted, LogTail: w.OutputTail(),
		Summary: fmt.Sprintf("%s%s, and cloud-init does not resume (%s)", what, when, rebootHint)}
}

// An error in status.json is the repr of a Python tuple, or of an exception.
var moduleError = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^\('([\w-]+)', (.*)\)$`) })

// judgeStatus reports the errors that the log has not already explained.
func (w *Watcher) judgeStatus() []report.Finding {
	var found []report.Finding
	for _, stage := range w.status.stages() {
		for _, text := range stage.Errors {
			if m := moduleError().FindStringSubmatch(text); m != nil {
				found = append(found, w.moduleFailure(moduleName(m[1]), strings.ReplaceAll(m[2], `\n`, "\n"))...)
			} else if !w.explained[text] {
				w.explained[text] = true
				found = append(found, failureOf("cloud-init's "+stage.name+" stage", text))
			}
		}
	}
	return found
}

func (w *Watcher) moduleFailure(module, exception string) []report.Finding {
	if w.explained[module] {
		return nil
	}
	w.explained[module] = true
	finding := failureOf("cloud-init's "+module+" module", exception)
	if strings.Contains(exception, "Command: ") || strings.HasPrefix(module, "scripts_") {
		finding.LogTail = append(w.OutputTail(), finding.LogTail...)
	}
	if module == "bootcmd" {
		finding = w.commandListFailure("bootcmd", exception, finding)
	}
	return []report.Finding{finding}
}

var failedProgram = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`Command: [\[(]'([^']+)'(.*)[\])]\nExit code: (-?\d+)`)
})

// failureOf keeps a failed command's arguments and output out of the summary,
// as they may hold a password. Package names are safe, and are the cause.
func failureOf(what, exception string) report.Finding {
	exception = mask.URLs(exception)
	reason := firstLine(exception)
	if m := failedProgram().FindStringSubmatch(exception); m != nil {
		reason = m[1] + " " + describeExit(m[3])
		if _, packages, installs := strings.Cut(m[2], "'install', "); installs {
			reason = "installing " + strings.ReplaceAll(packages, "'", "") + " " + describeExit(m[3])
		}
	}
	return report.Finding{Rule: RuleModuleFailed, Summary: what + " failed: " + reason, LogTail: logtail.Lines(exception)}
}

// exceptionIn returns what follows the last frame of a traceback.
func exceptionIn(traceback string) string {
	lines := strings.Split(traceback, "\n")
	start := 0
	for i, line := range lines {
		if strings.HasPrefix(line, `  File "`) {
			start = i
		}
	}
	for start < len(lines)-1 && strings.HasPrefix(lines[start], " ") {
		start++
	}
	return strings.Join(lines[start:], "\n")
}

func firstLine(text string) string {
	const longest = 240
	line, _, _ := strings.Cut(text, "\n")
	return logtail.Shorten(mask.URLs(line), longest)
}

func note(text string) report.Finding { return report.Finding{Summary: text, Harmless: true} }
