//go:build linux

package cloudinit

import (
	"context"
	"fmt"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/instance/host"
)

const (
	rebootHint = "to reboot on purpose, use power_state or a step's `reboot: true`"
	seeLog     = " (see " + logFile + ")"
)

func (w *Watcher) judgeLog(ctx context.Context) []report.Finding {
	h := w.ownHistory()
	if h != &w.history {
		return nil
	}
	var found []report.Finding
	// Judging an event may read more of the log.
	for h.judged < len(h.events) {
		e := h.events[h.judged]
		if h.judged++; w.Judged && e.boot < h.boot {
			continue
		}
		switch e.kind {
		case scriptFailed:
			w.explained[e.module] = true
			if exitCodeIn(e.text) == "-15" {
				// Where a shutdown sent the SIGTERM, that is the cause.
				shutdown, _ := w.Host.Systemd.Shutdown(ctx)
				found = append(found, w.Interrupted(shutdown)...)
			}
			found = append(found, w.scriptFailure(e))
		case moduleFailed:
			found = append(found, w.moduleFailure(e.module, exceptionIn(e.text), e.banner)...)
		case interrupted:
			w.Unfinished = false
			found = append(found, w.judgeStop(ctx, e)...)
		case warned:
			found = append(found, w.judgeWarning(e)...)
		case deprecated:
			found = append(found, note("cloud-init logged a deprecation"+seeLog))
		}
	}
	// A power cut can take the end of the log with it, but not of the journal.
	if w.Unfinished && !h.completed && !h.rebootedForPackages && !w.finishedUnlogged() {
		found = append(found, w.interruption("the machine went down", place{}, nil))
	}
	w.Unfinished = false
	return found
}

// judgeStop judges a stage that the log shows to have ended before its time.
func (w *Watcher) judgeStop(ctx context.Context, e event) []report.Finding {
	if w.finishedUnlogged() {
		return nil
	} else if e.boot < w.history.boot {
		return []report.Finding{w.interruption("the machine went down", e.place, w.outputOf(e.banner))}
	} else if shutdown, _ := w.Host.Systemd.Shutdown(ctx); shutdown != host.StayingUp {
		return w.Interrupted(shutdown)
	}
	return []report.Finding{{Rule: rule.CloudInitStopped.ID, LogTail: w.OutputTail(),
		Summary: "cloud-init was stopped by a signal during " + w.describePlace(e.place)}}
}

// Interrupted judges a shutdown that begins now. Unless the user data asked for
// it in a way that cloud-init knows, work that runs only once is lost.
func (w *Watcher) Interrupted(shutdown host.Shutdown) []report.Finding {
	w.readLog()
	h := w.ownHistory()
	if shutdown == host.StayingUp || !w.status.hasBegun(networkStage) && h.stage != networkStage || h.thisBoot.packageReboot || w.powerAsked() || w.finishedEarlier() {
		return nil
	}
	what := map[host.Shutdown]string{host.Rebooting: "the machine was rebooted", host.PoweringOff: "the machine was powered off"}[shutdown]
	// The script that asked for the shutdown may have ended by now.
	if h.script == "" && h.lastScript != "" {
		return []report.Finding{{Rule: rule.CloudInitInterrupted.ID, LogTail: w.OutputTail(),
			Summary: fmt.Sprintf("%s before cloud-init had finished; the last to run was %s (%s)", what, w.describeScript(h.lastScript), rebootHint)}}
	}
	return []report.Finding{w.interruption(what, h.place, w.OutputTail())}
}

func (w *Watcher) interruption(what string, at place, output []string) report.Finding {
	when := " before cloud-init had finished"
	if place := w.describePlace(at); place != "" {
		when = " during " + place
	}
	return report.Finding{Rule: rule.CloudInitInterrupted.ID, LogTail: output,
		Summary: fmt.Sprintf("%s%s, and cloud-init does not resume (%s)", what, when, rebootHint)}
}

// An error in status.json is the repr of a Python tuple, or of an exception.
var moduleError = lazyregexp.New(`(?s)^\('([\w-]+)', (.*)\)$`)

// judgeStatus reports the errors that the log has not already explained.
func (w *Watcher) judgeStatus() []report.Finding {
	var found []report.Finding
	logged := w.ownHistory().thisBoot
	for _, stage := range allStages {
		for _, text := range w.status.stages[stage].Errors {
			if m := moduleError().FindStringSubmatch(text); m != nil {
				found = append(found, w.moduleFailure(moduleName(m[1]), strings.ReplaceAll(m[2], `\n`, "\n"), logged.banners[stage])...)
			} else if !w.explained[text] {
				w.explained[text] = true
				what := "cloud-init's " + stage.String() + " stage"
				if w.hasIncludes && stage == networkStage && !logged.consuming {
					what = "no part of the user data ran, as an #include"
				}
				found = append(found, failureOf(what, text))
			}
		}
	}
	return found
}

func (w *Watcher) moduleFailure(module, exception, banner string) []report.Finding {
	if w.explained[module] {
		return nil
	}
	w.explained[module] = true
	finding := failureOf("cloud-init's "+module+" module", exception)
	if module == "bootcmd" && strings.Contains(exception, "Command: ") {
		finding.LogTail = w.outputOf(banner)
		finding.LastOutput = logtail.Last(finding.LogTail)
		return []report.Finding{w.commandListFailure("bootcmd", exception, finding)}
	}
	if strings.Contains(exception, "Command: ") || strings.HasPrefix(module, "scripts_") {
		finding.LogTail = append(w.outputOf(banner), finding.LogTail...)
	}
	return []report.Finding{finding}
}

func note(text string) report.Finding { return report.Finding{Summary: text, Harmless: true} }
