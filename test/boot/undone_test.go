package boot

import (
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// The image's own power_state asks for a reboot, on a condition that does not hold.
func TestBuiltPowerStateBeatsTheImagesCondition(t *testing.T) {
	t.Parallel()
	image := guesttest.Image(t, container.AL2023Like)
	const config = `parts: [{content: "#cloud-config\nruncmd: [touch /run/first-boot]\npower_state: {mode: MODE}"}]` + "\n"
	specFor := func(mode string) string { return strings.Replace(config, "MODE", mode, 1) }

	t.Run("reboot", func(t *testing.T) {
		m := launch{userData: buildSpec(t, specFor("reboot")), noAgent: true}.boot(t, image)
		m.must(m.WaitBoot(guesttest.Context(t), 2))
	})
	t.Run("poweroff", func(t *testing.T) {
		m := launch{userData: buildSpec(t, specFor("poweroff")), noAgent: true}.boot(t, image)
		m.must(m.WaitOff(guesttest.Context(t)))
		if m.Boots() != 1 {
			t.Errorf("the guest booted %d times", m.Boots())
		}
	})
	t.Run("left as it is", func(t *testing.T) {
		m := launch{userData: buildSpec(t, specFor("reboot")+"allow: [power-state-cancelled]"), noAgent: true}.boot(t, image)
		m.sh("until grep -qs 'selinux-reboot.*condition not met' /var/log/cloud-init.log; do sleep 0.1; done; test -e /run/first-boot")
	})
}
