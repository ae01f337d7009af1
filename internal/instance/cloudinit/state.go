//go:build linux

package cloudinit

import (
	"bytes"
	"maps"
	"os"
	"path"
)

// instanceLink leads each stage to the user data that the network stage has stored. If
// user data removes or replaces that state, cloud-init goes on without a word.
const instanceLink = cloudDir + "/instance"

const (
	removedState  = "a script has removed cloud-init's state in " + cloudDir + ", as cloud-init clean or a mount over it does"
	replacedState = "cloud-init's state in " + cloudDir + " was replaced with another instance's, as by a backup or a used volume"
)

// ownState is what is known to have happened while the state was this instance's.
type ownState struct {
	finalBegan bool
	// ran has the scriptKey of each script that was started.
	ran map[string]bool
}

// noteOwnState must follow the reading of the log and the status.
func (w *Watcher) noteOwnState() {
	if !w.status.hasBegun(finalStage) || w.stateReplaced() {
		return
	}
	w.ownState.ran = maps.Clone(w.ownHistory().ran)
	w.ownState.finalBegan = w.ownState.finalBegan || w.Host.Exists(instanceLink+"/cloud-config.txt")
}

// finalStageHadState reports whether the last stage, and so each one, found the user data.
func (w *Watcher) finalStageHadState() bool {
	// Scripts are part of the state, so none runs once it is removed.
	return w.ownState.finalBegan || !w.stateReplaced() && w.ownHistory().lastScript != ""
}

// mayHaveBeenSwapped is for a user script. cloud-init runs those through the link, so
// once that leads elsewhere the log does not say whose script of that name it was.
// first says that no other script of the user data could have changed the link before it.
func (w *Watcher) mayHaveBeenSwapped(script string, first bool) bool {
	key := scriptKey(script)
	if !w.stateReplaced() || w.ownState.ran[key] || first && w.ownState.finalBegan {
		return false
	}
	theirs, missing := w.Host.ReadFile(instanceLink + "/" + key)
	ours, _ := w.Host.ReadFile(script)
	return !w.ownState.finalBegan || missing != nil || !bytes.Equal(ours, theirs)
}

// lostState says why the state is not this instance's.
func (w *Watcher) lostState() string {
	if w.stateReplaced() {
		return replacedState
	}
	return removedState
}

func (w *Watcher) stateReplaced() bool {
	target, err := os.Readlink(w.Host.Path(instanceLink))
	return err == nil && w.Host.Exists(instanceIDFile) && path.Base(target) != InstanceID(w.Host)
}

// stateRemoved looks for the file that cloud-init writes just before this boot's own.
func (w *Watcher) stateRemoved() bool {
	return w.Host.Exists(instanceIDFile) && !w.Host.Exists(cloudDir+"/data/instance-id")
}
