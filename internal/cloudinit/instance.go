//go:build linux

package cloudinit

import (
	"context"
	"os"
	"strings"

	"github.com/liftoff/liftoff/internal/host"
)

const cloudDir = "/var/lib/cloud"

// Active reports whether cloud-init runs in this boot. Its generator has decided
// that before any unit starts.
func Active(ctx context.Context, h host.Host) bool {
	if h.Exists(runDir+"/enabled") || h.Exists(statusFile) {
		return true
	}
	// A question slows systemd down just when it is busiest.
	if h.Exists("/etc/cloud/cloud-init.disabled") || !h.Exists("/etc/cloud") {
		return false
	}
	final, err := h.Systemd.Activity(ctx, finalUnit)
	return err == nil && final.Busy()
}

// InstanceID returns the id that cloud-init has found in this boot, if any.
func InstanceID(h host.Host) string {
	id, _ := h.ReadFile(instanceIDFile)
	return strings.TrimSpace(string(id))
}

// HasRunFor reports whether cloud-init has ever run for the instance.
func HasRunFor(h host.Host, instanceID string) bool {
	return h.Exists(folderOf(instanceID))
}

// closingModule runs once for each instance, after every script, on every distribution.
const closingModule = "keys_to_console"

// SetUpEarlier reports whether cloud-init got through the instance's scripts in an
// earlier boot. Its boot-finished file cannot tell, as each boot removes that.
func SetUpEarlier(h host.Host, instanceID string) bool {
	semaphore, err := os.Stat(h.Path(folderOf(instanceID) + "/sem/config_" + closingModule))
	if err != nil {
		return false
	}
	thisBoot, err := os.Stat(h.Path(instanceIDFile))
	return err != nil || semaphore.ModTime().Before(thisBoot.ModTime())
}

// folderOf is cloud-init's folder for an instance. The instance link is not used,
// as it points at the image's instance until a datasource is found.
func folderOf(instanceID string) string { return cloudDir + "/instances/" + instanceID }

func (w *Watcher) ownDir() string { return folderOf(InstanceID(w.Host)) }
