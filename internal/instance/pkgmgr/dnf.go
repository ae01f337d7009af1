//go:build linux

package pkgmgr

import (
	"context"
	"fmt"
	"strings"

	"github.com/liftoff/liftoff/internal/instance/host"
)

var dnfLocks = locks{
	records:  []string{"/var/lib/rpm/.rpm.lock"},
	pidFiles: []string{"/var/lib/dnf/rpmdb_lock.pid", "/var/cache/dnf/metadata_lock.pid", "/var/cache/dnf/download_lock.pid"},
	refusals: []string{"can't create transaction lock", "Failed to obtain rpm transaction lock"},
}

// DNF is the manager of Amazon Linux and the rest of Red Hat's kin.
func DNF(tools host.Toolbox) Manager { return dnf{tools} }

type dnf struct{ host.Toolbox }

func (d dnf) call(ctx context.Context, args ...string) (string, error) {
	return dnfLocks.run(ctx, d.Toolbox, append([]string{"dnf", "-y"}, args...)...)
}

// Update reads the output, because skip_if_unavailable makes an unreachable repository a success.
func (d dnf) Update(ctx context.Context) error {
	output, err := d.call(ctx, "makecache")
	if skipped := linesAfter(output, "Ignoring repositories: "); err == nil && len(skipped) > 0 {
		return fmt.Errorf("dnf could not read the repositories %s", skipped[0])
	}
	return err
}

func (d dnf) Upgrade(ctx context.Context) error {
	_, err := d.call(ctx, "upgrade")
	return err
}

// Install reads the output, because strict=False makes a missing package a success.
func (d dnf) Install(ctx context.Context, packages []Package) error {
	words := Words(packages, "-")
	output, err := d.call(ctx, append([]string{"install"}, words...)...)
	missing := linesAfter(output, "No match for argument: ")
	if err == nil && len(missing) > 0 {
		return fmt.Errorf("could not find %s", strings.Join(missing, ", "))
	}
	return installError(err, words, missing)
}

// WantsReboot reads the output, because status 1 also means that dnf lacks the plugin.
func (d dnf) WantsReboot(ctx context.Context) bool {
	if hasRebootMark(d.Host) {
		return true
	}
	output, err := d.call(ctx, "needs-restarting", "-r")
	required := strings.Contains(output, "Reboot is required")
	if err != nil && !required {
		d.Note("dnf needs-restarting could not tell whether a reboot is required, so there was none: " + err.Error())
	}
	return required
}
