//go:build linux

package cloudinit

import (
	"os"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/rehearse/container"
)

// The evidence is that of a healthy boot, which the agent first sees at its end.
func TestStateOfAnotherInstanceVouchesForNoScript(t *testing.T) {
	t.Parallel()
	const semaphore = "/sem/consume_data"
	restoreData := func(t *testing.T, h *host.Host) {
		t.Helper()
		must(t, h.WriteFile(storedIDFile, []byte("i-other\n"), 0o600))
		must(t, h.WriteFile(folderOf("i-other")+semaphore, []byte("1: 2"), 0o600))
	}
	for name, c := range map[string]struct {
		restore  func(*testing.T, *host.Host)
		replaced bool
	}{
		"beside our own": {restore: restoreData},
		"with its link": {replaced: true, restore: func(t *testing.T, h *host.Host) {
			t.Helper()
			must(t, os.Remove(h.Path(instanceLink)))
			must(t, os.Symlink(folderOf("i-other"), h.Path(instanceLink)))
		}},
		"through our link": {replaced: true, restore: func(t *testing.T, h *host.Host) {
			t.Helper()
			restoreData(t, h)
			must(t, h.WriteFile(instanceLink+semaphore, []byte("1: 2"), 0o600))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := recording{image: container.Debian13, name: "plain-script"}.watch(t, func(h *host.Host) { c.restore(t, h) })
			r := verdictOn(t, w.Observe(t.Context()))
			if c.replaced != (r.Rule == "script-not-run" && strings.Contains(r.Cause, replacedState)) || !c.replaced && r.Rule != "" {
				t.Error(r.Text())
			}
		})
	}
}
