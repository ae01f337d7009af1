// Package install puts liftoff on a system.
package install

import (
	"bytes"
	_ "embed"
	"fmt"
	"os"

	"github.com/liftoff/liftoff/internal/host"
)

// Where liftoff lives on a system.
const (
	Binary = "/usr/bin/liftoff"
	Unit   = "liftoff.service"

	unitFile = "/usr/lib/systemd/system/" + Unit
	unitLink = "/etc/systemd/system/multi-user.target.wants/" + Unit

	// needrestart would restart the agent, and so interrupt the step that upgrades packages.
	needrestartFile = "/etc/needrestart/conf.d/liftoff.conf"
	needrestartText = "# A restart would interrupt the running step.\n$nrconf{override_rc}{qr(^liftoff\\.service$)} = 0;\n"
)

//go:embed liftoff.service
var unitText []byte

// Agent installs the running binary and its unit, enabled for the next boot. It
// starts nothing.
func Agent(h host.Host) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	binary, err := os.ReadFile(self)
	if err != nil {
		return fmt.Errorf("read this program: %w", err)
	}
	if installed, _ := h.ReadFile(Binary); !bytes.Equal(installed, binary) {
		if err := h.WriteFile(Binary, binary, 0o755); err != nil {
			return err
		}
	}
	if err := h.WriteFile(unitFile, unitText, 0o644); err != nil {
		return err
	}
	if err := h.WriteFile(needrestartFile, []byte(needrestartText), 0o644); err != nil {
		return err
	}
	return h.Symlink(unitFile, unitLink)
}

// HasUnit reports whether the agent's unit is installed.
func HasUnit(h host.Host) bool { return h.Exists(unitFile) }
