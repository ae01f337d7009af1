package journal

import (
	"path"
	"strings"

	"github.com/liftoff/liftoff/internal/instance/host"
)

// This file is the agent's side of what keeps an EKS node out of its cluster.
// The boothook closes the gate, since there may never be an agent: it makes a file
// for which nodeadm-run waits, and beside which the kubelet does not start.

// The gate is under /etc because a volume mounted over /var would open it.
const (
	folder = "/etc/liftoff"
	prefix = "gate-"
)

// GateFile exists while the instance's gate is closed.
func GateFile(instanceID string) string { return path.Join(folder, prefix+instanceID) }

// OpenGate lets the node join, in this boot and in every later one.
func OpenGate(h host.Host, instanceID string) error {
	if err := Ungated.Keep(h, instanceID); err != nil {
		return err
	}
	return h.Remove(GateFile(instanceID))
}

// ForgetOtherGates removes the gates that came with the image.
func ForgetOtherGates(h host.Host, instanceID string) {
	// nodeadm-run does the same wherever cloud-init names the instance.
	for _, name := range h.List(folder) {
		if other, isGate := strings.CutPrefix(name, prefix); isGate && other != instanceID {
			_ = h.Remove(GateFile(other))
		}
	}
}
