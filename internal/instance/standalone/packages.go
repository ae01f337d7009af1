//go:build linux

package standalone

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/instance/pkgmgr"
)

func (m *Machine) installPackages() action {
	wanted := m.Settings.Packages
	if !wanted.Update && !wanted.Upgrade && len(wanted.Install) == 0 {
		return nil
	}
	var packages []pkgmgr.Package
	for _, p := range wanted.Install {
		packages = append(packages, pkgmgr.Package{Name: p.Name, Version: p.Version})
	}
	return func(ctx context.Context) error {
		manager, err := m.packageManager()
		if err != nil {
			return err
		}
		// An update that nobody asked for is only a means: the packages may be had without it.
		stale := manager.Update(ctx)
		if stale != nil && (wanted.Update || wanted.Upgrade || ctx.Err() != nil) {
			return fmt.Errorf("the package lists could not be updated%s: %w", uninstalled(packages), stale)
		}
		if wanted.Upgrade {
			if err := manager.Upgrade(ctx); err != nil {
				return fmt.Errorf("the upgrade failed%s: %w", uninstalled(packages), err)
			}
		}
		if len(wanted.Install) > 0 {
			err = manager.Install(ctx, packages)
		}
		switch {
		case err != nil && stale != nil:
			return fmt.Errorf("%w, after the package lists could not be updated: %w", err, stale)
		case err != nil:
			return err
		case stale != nil:
			m.Note("the packages were installed, but the package lists could not all be updated first: " + stale.Error())
		}
		if wanted.RebootIfRequired && (wanted.Upgrade || len(wanted.Install) > 0) && manager.WantsReboot(ctx) {
			return ErrReboot
		}
		return ctx.Err()
	}
}

// packageManager asks for the system's family only if it has both, as a build machine may.
func (m *Machine) packageManager() (pkgmgr.Manager, error) {
	switch hasDnf := m.Host.Has("dnf"); {
	case m.Host.Has("apt-get") && (!hasDnf || m.distribution().family == "debian"):
		return pkgmgr.Apt(m.Toolbox), nil
	case !hasDnf:
		return nil, errors.New("the image has neither apt-get nor dnf")
	}
	if i := slices.IndexFunc(m.Settings.Packages.Install, func(p ccsubset.Package) bool { return p.AptOnly }); i >= 0 {
		return nil, fmt.Errorf("%s is listed under apt, and the image uses dnf", m.Settings.Packages.Install[i].Name)
	}
	return pkgmgr.DNF(m.Toolbox), nil
}

func uninstalled(packages []pkgmgr.Package) string {
	if len(packages) == 0 {
		return ""
	}
	return ", which leaves out " + strings.Join(pkgmgr.Words(packages, " "), ", ")
}
