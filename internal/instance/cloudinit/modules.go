//go:build linux

package cloudinit

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/instance/host"
)

// userConfig is what cloud-init made of the parts, without the image's config. It
// is kept from the end of the network stage, as a script may remove the file.
func (w *Watcher) userConfig() ccdoc.Config {
	if w.user != nil {
		return *w.user
	}
	config := MergedConfig(w.Host, InstanceID(w.Host))
	if w.status.hasFinished(networkStage) {
		w.user = &config
	}
	return config
}

// MergedConfig is the user's cloud-config as cloud-init has stored it, and is empty if it has not.
func MergedConfig(h host.Host, instanceID string) ccdoc.Config {
	text, _ := h.ReadFile(folderOf(instanceID) + "/cloud-config.txt")
	config, _ := ccdoc.Parse(ccdoc.Source{Text: text,
		Locate: func(int, int) diag.Position { return diag.Position{File: "cloud-config"} }})
	return config
}

// imageConfig is first asked for when the final stage has begun, and so has read it too.
func (w *Watcher) imageConfig() ccdoc.Config {
	if w.image == nil {
		files, _ := ImageConfig(w.Host) // cloud-init warns of a broken one itself.
		w.image = new(ccdoc.OfImage(files))
	}
	return *w.image
}

// judgeModules finds the keys that no module is going to act on, of which cloud-init
// says nothing. Until the final stage, user data can still add to the image's lists.
func (w *Watcher) judgeModules() []report.Finding {
	if w.judgedModules || !w.status.hasBegun(finalStage) || len(w.userConfig().Keys()) == 0 || w.finishedEarlier() {
		return nil
	}
	w.judgedModules = true
	return FromDiags(ccdoc.NotRun(w.userConfig(), w.imageConfig(), func(module string) bool {
		return w.ownHistory().started[module] || w.hasSemaphore(module)
	}))
}

// judgeLostKeys finds the keys whose turn came after the stored user data had gone.
func (w *Watcher) judgeLostKeys() []report.Finding {
	if w.finalStageHadConfig() || w.finishedEarlier() {
		return nil
	}
	var keys []string
	for _, config := range w.configs {
		keys = append(keys, ccdoc.AfterInit(config, w.imageConfig())...)
	}
	if slices.Sort(keys); len(keys) == 0 {
		return nil
	}
	return []report.Finding{{Rule: rule.ModuleNotRun.ID,
		Summary: "nothing shows that cloud-init acted on " + strings.Join(slices.Compact(keys), ", ") + ": " + w.lostState()}}
}

func (w *Watcher) hasSemaphore(module string) bool {
	return w.Host.Exists(w.ownDir()+"/sem/config_"+module) || w.Host.Exists(cloudDir+"/sem/config_"+module+".once")
}
