// Package gate is the agent's side of what keeps an EKS node out of its cluster.
// The boothook closes the gate, since there may never be an agent: it makes a file
// for which nodeadm-run waits, and beside which the kubelet does not start.
package gate

import (
	"os"
	"path"
	"strings"

	"github.com/liftoff/liftoff/internal/host"
	"github.com/liftoff/liftoff/internal/journal"
)

// The gate is under /etc because a volume mounted over /var would open it.
const (
	folder = "/etc/liftoff"
	prefix = "gate-"
)

// File exists while the instance's gate is closed.
func File(instanceID string) string { return path.Join(folder, prefix+instanceID) }

// Open lets the node join, in this boot and in every later one.
func Open(h host.Host, instanceID string) error {
	if err := journal.Ungated.Keep(h, instanceID); err != nil {
		return err
	}
	return h.Remove(File(instanceID))
}

// ForgetOthers removes the gates that came with the image.
func ForgetOthers(h host.Host, instanceID string) {
	// nodeadm-run does the same wherever cloud-init names the instance.
	entries, _ := os.ReadDir(h.Path(folder))
	for _, entry := range entries {
		if other, isGate := strings.CutPrefix(entry.Name(), prefix); isGate && other != instanceID {
			_ = h.Remove(File(other))
		}
	}
}
