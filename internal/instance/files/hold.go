//go:build linux

package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

// A Hold is a point at which cloud-init waits for the agent to write files. Holds are
// made on the instance, so they take no room in user data, and no consumer can reorder them.
type Hold string

const (
	// BeforeConfig comes after disks and users, and before packages.
	BeforeConfig Hold = "config"
	// BeforeScripts comes after packages.
	BeforeScripts Hold = "scripts"
)

const (
	holdDir = journal.RunDir + "/holds"
	// holdProgram exists until the holds are over, which ends every wait.
	holdProgram = holdDir + "/wait"
	holdDropIn  = "/run/systemd/system/cloud-config.service.d/liftoff-files.conf"
	// scriptName sorts ahead of every script that build names.
	scriptName = "00-liftoff-files"
)

// scriptFolders are all of cloud-init's, in their order: an image may have used up or
// left out the first ones.
func scriptFolders(instanceID string) []string {
	const cloud = "/var/lib/cloud/"
	return []string{cloud + "scripts/per-once", cloud + "scripts/per-boot", cloud + "scripts/per-instance", cloud + "instances/" + instanceID + "/scripts"}
}

// holdText never fails: what goes wrong with a file is the agent's to report. It also
// gives up by itself, so that a lost agent cannot stall the machine for ever.
const holdText = `#!/bin/sh
: >"$0.$1.reached"
left=%d
while [ -e "$0" ] && [ ! -e "$0.$1.released" ] && [ $((left -= 1)) -gt 0 ]; do sleep .05; done
exit 0
`

// scriptText removes itself, so that no image inherits it.
const scriptText = "#!/bin/sh\nrm -f \"$0\"\n[ ! -e " + holdProgram + " ] || sh " + holdProgram + " " + string(BeforeScripts) + " || :\n"

// SetHolds is for the boothook, in each boot before the verdict.
func SetHolds(ctx context.Context, h host.Host, instanceID string, p plan.Plan) error {
	if len(p.Files) == 0 {
		return nil
	}
	const poll = 50 * time.Millisecond
	patience := cmp.Or(time.Duration(p.Signal.Timeout), plan.DefaultTimeout) + time.Minute
	err := h.WriteFile(holdProgram, fmt.Appendf(nil, holdText, patience/poll), 0o644)
	for _, folder := range scriptFolders(instanceID) {
		err = errors.Join(err, h.WriteFile(folder+"/"+scriptName, []byte(scriptText), 0o700))
	}
	if early, _ := p.FileBatches(); err == nil && len(early) > 0 {
		text := "[Service]\nExecStartPre=-/bin/sh " + holdProgram + " " + string(BeforeConfig) + "\n"
		if err = h.WriteFile(holdDropIn, []byte(text), 0o644); err == nil {
			err = h.Systemd.Reload(ctx)
		}
	}
	// The agent may have come to its verdict meanwhile, and would then release nothing.
	if err != nil || journal.Settled.IsSet(h, instanceID) {
		EndHolds(h)
	}
	return err
}

// IsReached reports whether cloud-init has come to the hold in this boot.
func (hold Hold) IsReached(h host.Host) bool {
	return h.Exists(holdProgram + "." + string(hold) + ".reached")
}

// Release lets cloud-init go on.
func (hold Hold) Release(h host.Host) error {
	return h.WriteFile(holdProgram+"."+string(hold)+".released", nil, 0o644)
}

// EndHolds is for after the verdict.
func EndHolds(h host.Host) {
	_ = h.Remove(holdProgram) // A hold also ends by itself.
}

// ForgetScripts removes the holds that cloud-init has not run, once it has finished.
func ForgetScripts(h host.Host, instanceID string) {
	for _, folder := range scriptFolders(instanceID) {
		_ = h.Remove(folder + "/" + scriptName) // One that stays does nothing but remove itself.
	}
}
