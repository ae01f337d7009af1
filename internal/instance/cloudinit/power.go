//go:build linux

package cloudinit

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/instance/host"
)

// judgePower follows power_state, which acts only after the result is written. A
// poweroff is waited for only if the image's condition may cancel it.
func (w *Watcher) judgePower(ctx context.Context) (pending bool, found []report.Finding) {
	power, condition := w.ownHistory().thisBoot.power, ""
	if power.asked && !w.finishedEarlier() {
		condition = ccdoc.ImageCondition(w.userConfig(), w.imageConfig())
	}
	if !power.reboot && condition == "" {
		return false, nil
	}
	if w.deciding = w.isCloudInit(power.helper) && !w.conditionIsFalse(); w.deciding {
		return true, nil
	}
	// A script may have scheduled a shutdown of its own.
	scheduled := power.delayed && w.Host.Exists("/run/systemd/shutdown/scheduled")
	if shutdown, _ := w.Host.Systemd.Shutdown(ctx); shutdown != host.StayingUp || scheduled {
		return power.reboot, nil
	}
	if condition != "" {
		found = append(found, report.Finding{Rule: rule.PowerStateCancelled.ID, Summary: fmt.Sprintf(
			"power_state did nothing: it has no condition, so it took the image's, %q, which was false (add `condition: true`, or use liftoff build)", condition)})
	}
	return false, found
}

// powerAsked reports whether power_state has acted. Where the log lacks the final stage's
// end, the key and a result are all that shows it.
func (w *Watcher) powerAsked() bool {
	logged := w.ownHistory().thisBoot
	return logged.power.asked || !logged.ranEveryModule && w.Host.Exists(resultFile) && w.userConfig().Tree().Get("power_state") != nil
}

// conditionIsFalse spares Amazon Linux a quarter of a second in every first boot, by
// knowing the one form of condition that its image has.
func (w *Watcher) conditionIsFalse() bool {
	own, image := w.userConfig().Tree().Get("power_state"), w.imageConfig().Tree().Get("power_state").Get("condition")
	if image == nil || own.Get("condition") != nil {
		return false
	}
	file, testsFile := strings.CutPrefix(image.Text, "test -f ")
	return testsFile && plainPath().MatchString(file) && !w.Host.Exists(file)
}

var plainPath = lazyregexp.New(`^/[\w./-]+$`)

// isCloudInit is for the helper of power_state, which lives until its condition is
// decided and the shutdown is under way. Another process may then get its id.
func (w *Watcher) isCloudInit(pid int) bool {
	command, _ := w.Host.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return bytes.Contains(command, []byte("cloud-init"))
}
