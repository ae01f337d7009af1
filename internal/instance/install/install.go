// Package install puts liftoff on a system.
package install

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"os"

	"github.com/liftoff/liftoff/internal/instance/host"
)

// Where liftoff lives on a system.
const (
	Binary = "/usr/bin/liftoff"
	Unit   = "liftoff.service"

	unitFile = "/usr/lib/systemd/system/" + Unit

	// Some systems and image builders disable each unit that no preset names.
	presetFile = "/usr/lib/systemd/system-preset/50-liftoff.preset"
	presetText = "enable " + Unit + "\n"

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
	if err := UnitFiles(h); err != nil {
		return err
	}
	return Enable(h)
}

// UnitFiles writes the unit and its settings. The packages are filled by it too.
func UnitFiles(h host.Host) error {
	return errors.Join(
		h.WriteFile(unitFile, unitText, 0o644),
		h.WriteFile(presetFile, []byte(presetText), 0o644),
		h.WriteFile(needrestartFile, []byte(needrestartText), 0o644),
	)
}

// Enable has the agent start at the next boot.
func Enable(h host.Host) error { return h.Enable(unitFile) }

// Disable undoes Enable.
func Disable(h host.Host) error { return errors.Join(h.Disable(unitFile), CancelResumption(h)) }
