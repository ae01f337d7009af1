package journal

import (
	"os"
	"path"

	"github.com/liftoff/liftoff/internal/instance/host"
)

// A Mark is a file by which the agent and the boothook tell each other about an
// instance. It stands beside both copies of the journal, and either one counts.
type Mark string

const (
	// Settled says that the instance has its verdict, or is adopted.
	Settled Mark = "settled"
	// Ungated says never to close the instance's gate again.
	Ungated Mark = "ungated"
	// boothookFailure holds the cause if the boothook has sent FAILURE by itself.
	boothookFailure Mark = "boothook-failure"
)

func (m Mark) files(instanceID string) (stored, spare string) {
	return path.Join(InstanceDir(instanceID), string(m)), path.Join(SpareDir, instanceID, string(m))
}

// IsSet reports whether the instance has the mark.
func (m Mark) IsSet(h host.Host, instanceID string) bool {
	stored, spare := m.files(instanceID)
	return h.Exists(stored) || h.Exists(spare)
}

// Keep writes the mark durably, and fails only if it can do so in neither place.
func (m Mark) Keep(h host.Host, instanceID string) error {
	stored, spare := m.files(instanceID)
	if storedErr, spareErr := h.WriteFile(stored, nil, 0o644), h.WriteFile(spare, nil, 0o644); spareErr != nil {
		return storedErr
	}
	return nil
}

// hint is Keep without the wait for the disk, for the moment before a signal.
func (m Mark) hint(h host.Host, instanceID string) {
	stored, spare := m.files(instanceID)
	_, _ = os.WriteFile(h.Path(stored), nil, 0o644), os.WriteFile(h.Path(spare), nil, 0o644)
}

// RestoreMarks puts back what /var has lost, for a boothook that looks only there.
func RestoreMarks(h host.Host) {
	for _, id := range h.List(SpareDir) {
		for _, mark := range []Mark{Settled, Ungated} {
			if stored, spare := mark.files(id); h.Exists(spare) && !h.Exists(stored) {
				_ = mark.Keep(h, id) // The spare is there already.
			}
		}
	}
}

// BoothookFailure is the file that holds the cause if the boothook has sent FAILURE.
func BoothookFailure(instanceID string) string {
	stored, _ := boothookFailure.files(instanceID)
	return stored
}

// ReadBoothookFailure returns that cause, if there is one.
func ReadBoothookFailure(h host.Host, instanceID string) (cause []byte, failed bool) {
	stored, spare := boothookFailure.files(instanceID)
	cause, err := h.ReadFile(stored)
	if err != nil {
		cause, err = h.ReadFile(spare)
	}
	return cause, err == nil
}
