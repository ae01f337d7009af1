package cfnhup

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/liftoff/liftoff/internal/format/hupconf"
	"github.com/liftoff/liftoff/internal/instance/host"
)

const (
	stateFile    = StateDir + "/data/metadata_db.json"
	stateVersion = 1
)

// state is what cfn-hup remembers between polls.
type state struct {
	Version int `json:"liftoff_version"`
	// Instance is whose state this is. An image carries its builder's to each clone.
	Instance string `json:"instance"`
	// Hooks is keyed by name and path.
	Hooks map[string]memory `json:"hooks"`
}

// memory is what is known of one hook.
type memory struct {
	// Value is the last one that needed no action, or whose action succeeded.
	Value value `json:"value,omitempty"`
	// Unfinished counts the runs in a row that began and were never seen to end.
	Unfinished int       `json:"unfinished,omitempty"`
	FailedAt   time.Time `json:"failed_at,omitzero"`
}

func keyOf(hook hupconf.Hook) string { return hook.Name + "|" + hook.Path.Text }

// loadState says why, if it has set a stored state aside. An empty instanceID is not known.
func loadState(h host.Host, instanceID string) (s state, whyFresh string, err error) {
	fresh := state{Version: stateVersion, Instance: instanceID, Hooks: map[string]memory{}}
	data, err := h.ReadFile(stateFile)
	if errors.Is(err, fs.ErrNotExist) {
		return fresh, "", nil
	} else if err != nil {
		return s, "", err
	}
	switch err := json.Unmarshal(data, &s); {
	case s.Version > stateVersion:
		return s, "", fmt.Errorf("%s was written by a newer liftoff: upgrade, or delete it", stateFile)
	case err != nil || s.Version < 1 || s.Hooks == nil:
		return fresh, "is damaged, or is that of AWS's cfn-hup, which names no instance", nil
	case instanceID != "" && s.Instance != instanceID:
		return fresh, "came with the image", nil
	}
	return s, "", nil
}

func (s state) save(h host.Host) error {
	return h.WriteState(stateFile, s)
}

// Forget removes the last values, unless a cfn-hup on the running machine may rest on them:
// without them it would run its post.add hooks again, and miss an update. It reports
// whether it has kept them. instanceID is the running instance's, if that is known.
func Forget(h host.Host, instanceID string) (kept bool, err error) {
	if h.IsLive() && mayBeOf(h, instanceID) {
		return true, nil
	}
	return false, os.RemoveAll(h.Path(StateDir))
}

// mayBeOf is true of the state of AWS's cfn-hup too, which names no instance.
func mayBeOf(h host.Host, instanceID string) bool {
	var s state
	data, _ := h.ReadFile(stateFile)
	_ = json.Unmarshal(data, &s)
	return h.Exists(stateFile) && (s.Instance == instanceID || s.Instance == "" || instanceID == "")
}
