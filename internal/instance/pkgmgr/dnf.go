//go:build linux

package pkgmgr

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/liftoff/liftoff/internal/instance/host"
)

var rpmLockFiles = []string{"/var/lib/rpm/.rpm.lock", "/usr/lib/sysimage/rpm/.rpm.lock"}

var dnfLocks = locks{
	records:  rpmLockFiles,
	pidFiles: []string{"/var/lib/dnf/rpmdb_lock.pid", "/var/cache/dnf/metadata_lock.pid", "/var/cache/dnf/download_lock.pid", "/var/run/yum.pid"},
	refusals: []string{"can't create transaction lock", "Failed to obtain rpm transaction lock"},
}

// DNF is the manager of Amazon Linux and the rest of Red Hat's kin.
func DNF(tools host.Toolbox) Manager { return dnf{tools, "dnf"} }

type dnf struct {
	host.Toolbox
	// program is dnf or yum, which is either another name for it or its forerunner.
	program string
}

// EnsureYum is an [Ensure] that uses yum, or else dnf. It takes the highest of a package's
// versions, and downgrades to it if need be.
func EnsureYum(ctx context.Context, tools host.Toolbox, packages []Package) ([]string, error) {
	d := dnf{tools, "yum"}
	if !tools.Host.Has("yum") && tools.Host.Has("dnf") {
		d.program = "dnf"
	}
	return repository{locks: dnfLocks, refresh: d.refresh, install: d.Install, downgrade: d.downgrade}.ensure(ctx, tools, packages)
}

// refresh reads the repositories anew, and goes on without one that may be skipped.
func (d dnf) refresh(ctx context.Context) error {
	_, err := d.call(ctx, "clean", "metadata")
	if err == nil {
		err = d.Update(ctx)
	}
	if errors.Is(err, errSkipped) {
		d.Note(err.Error())
	} else if err != nil {
		return fmt.Errorf("the package lists could not be updated: %w", err)
	}
	return nil
}

var errSkipped = errors.New("dnf could not read the repositories")

func (d dnf) call(ctx context.Context, args ...string) (string, error) {
	return dnfLocks.run(ctx, d.Toolbox, append([]string{d.program, "-y"}, args...)...)
}

// Update reads the output, because skip_if_unavailable makes an unreachable repository a success.
func (d dnf) Update(ctx context.Context) error {
	output, err := d.call(ctx, "makecache")
	if skipped := linesAfter(output, "Ignoring repositories: "); err == nil && len(skipped) > 0 {
		return fmt.Errorf("%w %s", errSkipped, skipped[0])
	}
	return err
}

func (d dnf) Upgrade(ctx context.Context) error {
	_, err := d.call(ctx, "upgrade")
	return err
}

func (d dnf) Install(ctx context.Context, packages []Package) error {
	return d.change(ctx, "install", packages)
}

func (d dnf) downgrade(ctx context.Context, packages []Package) error {
	return d.change(ctx, "downgrade", packages)
}

// change reads the output, because a missing package is a success to yum, and to dnf with strict=False.
func (d dnf) change(ctx context.Context, verb string, packages []Package) error {
	words := Words(packages, "-")
	output, err := d.call(ctx, append([]string{verb}, words...)...)
	missing := append(linesAfter(output, "No match for argument: "), submatches(output, `(?m)^No package (\S+) available\.`)...)
	if err == nil && len(missing) > 0 {
		return fmt.Errorf("could not find %s", listed(missing))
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
