//go:build linux

package cloudinit

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/instance/host"
)

const cloudDir = "/var/lib/cloud"

// FallbackID is what cloud-init calls an instance whose datasource it cannot reach.
const FallbackID = "iid-datasource-none"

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

// SetUpEarlier reports whether cloud-init got past the instance's boothooks in an
// earlier boot. Any module will do: user data can replace each list of them.
func SetUpEarlier(h host.Host, instanceID string) bool { return ranEarlier(h, instanceID, "*") }

// ranEarlier reports whether a module that matches a pattern left its semaphore in an
// earlier boot. Its time alone cannot tell, as user data may set the clock back. The
// semaphore for reading the user data is written before any of that runs.
func ranEarlier(h host.Host, instanceID, pattern string) bool {
	semaphores := os.DirFS(h.Path(folderOf(instanceID) + "/sem"))
	older := func(name string) bool {
		semaphore, err := fs.Stat(semaphores, name)
		if err != nil {
			return false
		}
		thisBoot, err := os.Stat(h.Path(instanceIDFile))
		return err != nil || semaphore.ModTime().Before(thisBoot.ModTime())
	}
	modules, _ := fs.Glob(semaphores, "config_"+pattern)
	return slices.ContainsFunc(modules, older) && older("consume_data")
}

// folderOf is cloud-init's folder for an instance. The instance link is not used,
// as it points at the image's instance until a datasource is found.
func folderOf(instanceID string) string { return cloudDir + "/instances/" + instanceID }

func (w *Watcher) ownDir() string { return folderOf(InstanceID(w.Host)) }
