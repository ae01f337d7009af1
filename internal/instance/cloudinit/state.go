//go:build linux

package cloudinit

import (
	"bytes"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

// instanceLink leads each stage to the user data that the network stage has stored. If
// user data removes or replaces that state, cloud-init goes on without a word.
const instanceLink = cloudDir + "/instance"

const (
	storedIDFile     = cloudDir + "/data/instance-id"
	storedConfigFile = instanceLink + "/cloud-config.txt"
)

const (
	removedState  = "a script has removed cloud-init's state in " + cloudDir + ", as cloud-init clean or a mount over it does"
	replacedState = "cloud-init's state in " + cloudDir + " was replaced with another instance's, as by a backup or a used volume"
)

// ownState is what the agent has seen of the final stage while the state was this instance's.
type ownState struct {
	// scripts has the user scripts as the stage found them, by name. It is nil until then.
	scripts map[string][]byte
	// firstScript is the one of them that nothing of the user's comes before in the stage.
	firstScript string
	// ran has the scriptKey of each script that was started.
	ran map[string]bool
	// configGone is whether the stored cloud-config was missing at the last look before the stage.
	configGone bool
}

// noteOwnState must follow the reading of the log and the status.
func (w *Watcher) noteOwnState() {
	own := &w.ownState
	if !w.status.hasBegun(finalStage) {
		own.configGone = w.status.hasFinished(networkStage) && !w.Host.Exists(storedConfigFile)
		return
	} else if w.stateReplaced() {
		return
	}
	own.ran = maps.Clone(w.ownHistory().ran)
	if own.scripts != nil || !w.Host.Exists(storedConfigFile) {
		return
	}
	own.scripts = map[string][]byte{}
	for _, name := range slices.Backward(w.Host.List(instanceLink + "/scripts")) {
		if script := instanceLink + "/scripts/" + name; !w.madeByScript(script) {
			own.scripts[name], _ = w.Host.ReadFile(script)
			own.firstScript = name
		}
	}
	if w.hasEarlierScripts() {
		own.firstScript = ""
	}
	if w.changes != nil {
		// A script that takes away the state or the log is then seen to start before it does.
		_ = w.changes.Add(w.Host.Path(logFile))
	}
}

// finalStageHadState reports whether the last stage, and so each one, found the user data.
func (w *Watcher) finalStageHadState() bool {
	// User scripts are part of the state, so none runs once it is removed.
	return w.ownState.scripts != nil || !w.stateReplaced() && path.Base(path.Dir(w.ownHistory().lastScript)) == "scripts"
}

// finalStageHadConfig is narrower, as user data may remove the cloud-config and leave the scripts.
func (w *Watcher) finalStageHadConfig() bool {
	return w.ownState.scripts != nil || !w.ownState.configGone && w.finalStageHadState()
}

// cameFirst reports whether a user script was in place, with none before it to remove or replace it.
func (w *Watcher) cameFirst(script string) bool {
	// Deferred files are written in the stage, and may be such scripts.
	return path.Base(script) == w.ownState.firstScript && !w.hasEarlierScripts()
}

// hasEarlierScripts looks where the final stage finds those that it runs before the user scripts.
func (w *Watcher) hasEarlierScripts() bool {
	return len(w.Host.List(instanceLink+"/scripts/vendor")) > 0 ||
		slices.ContainsFunc(sharedHomes, func(home scriptHome) bool { return len(w.Host.List(home.folder)) > 0 })
}

// mayHaveBeenSwapped is for a user script. cloud-init runs those through the link, so
// once the state is replaced the log does not say whose script of that name it was.
func (w *Watcher) mayHaveBeenSwapped(script string) bool {
	key := scriptKey(script)
	if !w.stateReplaced() || w.ownState.ran[key] || w.cameFirst(script) {
		return false
	}
	theirs, _ := w.Host.ReadFile(instanceLink + "/" + key)
	ours, seen := w.ownState.scripts[path.Base(script)]
	return !seen || !bytes.Equal(ours, theirs)
}

// lostState says why the state is not this instance's.
func (w *Watcher) lostState() string {
	if w.stateReplaced() {
		return replacedState
	}
	return removedState
}

// stateReplaced reports whether the link leads to another instance's files.
func (w *Watcher) stateReplaced() bool {
	own := InstanceID(w.Host)
	if target, err := os.Readlink(w.Host.Path(instanceLink)); err != nil || own == "" {
		return false
	} else if path.Base(target) != own {
		return true
	}
	// A backup that has followed links is restored through ours, into our own folder.
	stored, _ := w.Host.ReadFile(storedIDFile)
	other := strings.TrimSpace(string(stored))
	if other == own {
		return false
	}
	// It holds a process id and a time, and so differs even where the user data does not.
	const semaphore = "/sem/consume_data"
	ours, _ := w.Host.ReadFile(instanceLink + semaphore)
	theirs, err := w.Host.ReadFile(folderOf(other) + semaphore)
	return err == nil && bytes.Equal(ours, theirs)
}

// stateRemoved looks for the file that cloud-init writes just before this boot's own.
func (w *Watcher) stateRemoved() bool {
	return w.Host.Exists(instanceIDFile) && !w.Host.Exists(storedIDFile)
}
