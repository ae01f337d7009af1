//go:build linux

package cloudinit

import (
	"bytes"
	"maps"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/mime"
)

// scriptHome is where cloud-init keeps one type of script, and what runs it.
type scriptHome struct{ partType, folder, module string }

// sharedHomes belong to no instance. Their scripts run in this order, before the user scripts.
var sharedHomes = []scriptHome{
	{mime.TypeScriptPerOnce, cloudDir + "/scripts/per-once", perOnceModule},
	{mime.TypeScriptPerBoot, cloudDir + "/scripts/per-boot", "scripts_per_boot"},
	{mime.TypeScriptPerInstance, cloudDir + "/scripts/per-instance", "scripts_per_instance"},
}

// judgeEvidence asks for evidence that each script ran, since a clean result is
// none: cloud-init skips what it cannot execute.
func (w *Watcher) judgeEvidence() []report.Finding {
	if w.judgedEvidence {
		return nil
	}
	w.judgedEvidence = true
	for _, stage := range allStages[1:] {
		if !w.status.hasBegun(stage) && w.ownHistory().thisBoot.banners[stage] == "" {
			return []report.Finding{{Rule: rule.CloudInitStopped.ID, Summary: "nothing shows that cloud-init ran its " + stage.String() + " stage; its unit may be masked"}}
		} else if !w.status.hasFinished(stage) && !w.stateRemoved() {
			return []report.Finding{w.unfinished(stage)}
		}
	}
	if w.Judged {
		return nil
	}

	found := w.judgeLostKeys()
	for _, home := range slices.Concat(sharedHomes, []scriptHome{{mime.TypeScript, w.ownDir() + "/scripts", userModule}}) {
		for _, name := range w.expectedScripts(home) {
			script := path.Join(home.folder, name)
			if home.module == userModule && w.mayHaveBeenSwapped(script) {
				found = append(found, report.Finding{Rule: rule.ScriptNotRun.ID, Summary: "nothing shows that " + w.describeScript(script) + " ran: " + replacedState})
			} else if why := w.whyNotRun(script, home.module); why != "" {
				found = append(found, report.Finding{Rule: rule.ScriptNotRun.ID, Summary: w.describeScript(script) + " did not run: " + why})
			}
		}
	}
	return found
}

func (w *Watcher) expectedScripts(home scriptHome) []string {
	var names []string
	for _, part := range w.parts {
		if part.Type == home.partType && !part.Dropped && part.LaunchIndex == "" && !userdata.OnlyComments(part.Body) {
			names = append(names, part.Name)
		}
	}
	if home.partType == mime.TypeScript {
		// runcmd, and what a template gave, show only in the log and in the folder.
		names = slices.AppendSeq(names, maps.Keys(w.ownHistory().stored))
		stored, _ := os.ReadDir(w.Host.Path(home.folder))
		for _, entry := range stored {
			if entry.Type().IsRegular() && !w.madeByScript(path.Join(home.folder, entry.Name())) {
				names = append(names, entry.Name())
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// madeByScript tells a file that a script left beside itself from cloud-init's
// own, which have this one mode and are older than the module's semaphore.
func (w *Watcher) madeByScript(file string) bool {
	const scriptMode = 0o700
	info, err := os.Stat(w.Host.Path(file))
	if err != nil || info.Mode().Perm() != scriptMode {
		return true
	}
	semaphore, err := os.Stat(w.Host.Path(w.ownDir() + "/sem/config_scripts_user"))
	return err == nil && !info.ModTime().Before(semaphore.ModTime())
}

// whyNotRun trusts the log where it has the module's whole run. Elsewhere it
// takes a script that could be executed, in a module that was run.
func (w *Watcher) whyNotRun(script, module string) string {
	h := w.ownHistory()
	switch {
	case h.ran[scriptKey(script)]:
		return ""
	case !w.finalStageHadState():
		return w.lostState()
	case module == perOnceModule && !h.witnessed[module] && w.spentByTheImage():
		if w.builderHad(script) {
			return ""
		}
		return "cloud-init runs per-once scripts only in a disk's first boot, which was the image's (make it per-instance, or run cloud-init clean before imaging)"
	case !w.Host.Exists(script) && !h.witnessed[module] && (w.moduleHasRun(module) || module == userModule && w.cameFirst(script)):
		// It may have deleted itself, and there is no log to say otherwise.
		return ""
	case !w.Host.Exists(script) && w.stateRemoved():
		return removedState
	case !w.Host.Exists(script) && h.stored[path.Base(script)]:
		return "it was removed from " + path.Dir(script) + " before its turn"
	case !w.Host.Exists(script):
		return "cloud-init did not store it"
	case !executable(w.Host.Path(script)):
		return "it cannot be executed; is " + cloudDir + " mounted noexec?"
	case h.witnessed[module]:
		return "cloud-init's " + module + " module passed it over"
	case !w.moduleHasRun(module):
		if _, own := w.userConfig().LeavesOut(module); own {
			return "the user data's cloud_final_modules replaces the image's, and lacks the module " + module
		}
		return "this image's cloud-init does not run the " + module + " module"
	}
	return ""
}

const (
	userModule    = "scripts_user"
	perOnceModule = "scripts_per_once"
)

// spentByTheImage reports whether the one semaphore of per-once scripts is older than this instance.
func (w *Watcher) spentByTheImage() bool {
	once, err := os.Stat(w.Host.Path(cloudDir + "/sem/config_" + perOnceModule + ".once"))
	first, firstErr := os.Stat(w.Host.Path(w.ownDir() + "/sem/consume_data"))
	return err == nil && firstErr == nil && once.ModTime().Before(first.ModTime())
}

// builderHad reports whether an earlier instance was given the same per-once script.
func (w *Watcher) builderHad(script string) bool {
	body, _ := w.Host.ReadFile(script)
	return slices.ContainsFunc(w.Host.List(folderOf("")), func(instance string) bool {
		given, _ := w.Host.ReadFile(folderOf(instance) + "/user-data.txt")
		document, _ := mime.Read(given) // What cannot be read has no parts.
		return instance != InstanceID(w.Host) && slices.ContainsFunc(document.Parts, func(p mime.Part) bool {
			return p.Type == mime.TypeScriptPerOnce && bytes.Equal(p.Body, body)
		})
	})
}

// moduleHasRun looks for the semaphore, which a per-boot module does not leave.
func (w *Watcher) moduleHasRun(module string) bool {
	return module == "scripts_per_boot" || w.ownHistory().started[module] || w.hasSemaphore(module)
}

// finishedEarlier reports whether an earlier boot got through all the scripts.
func (w *Watcher) finishedEarlier() bool {
	return w.Judged || w.ownHistory().completedEarlier || w.closedEarlier()
}

// finishedUnlogged reports whether one did so in a part of the log that is lost,
// as when a script moves /var/log to a volume and leaves half a copy there.
func (w *Watcher) finishedUnlogged() bool {
	return w.closedEarlier() && !w.ownHistory().witnessed[closingModule]
}

// closingModule runs once for each instance, after every script, on every distribution.
const closingModule = "keys_to_console"

func (w *Watcher) closedEarlier() bool { return ranEarlier(w.Host, InstanceID(w.Host), closingModule) }

// executable is the test that cloud-init makes, which fails under noexec.
func executable(path string) bool { return unix.Access(path, unix.X_OK) == nil }
