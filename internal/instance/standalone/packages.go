//go:build linux

package standalone

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/instance/host"
)

// packageManager is apt or dnf.
type packageManager interface {
	// update fails if any repository cannot be read.
	update(ctx context.Context) error
	upgrade(ctx context.Context) error
	install(ctx context.Context, packages []ccsubset.Package) error
	wantsReboot(ctx context.Context) bool
}

func (m *Machine) installPackages() action {
	wanted := m.Settings.Packages
	if !wanted.Update && !wanted.Upgrade && len(wanted.Install) == 0 {
		return nil
	}
	return func(ctx context.Context) error {
		manager, err := m.packageManager()
		if err != nil {
			return err
		}
		// An update that nobody asked for is only a means: the packages may be had without it.
		stale := manager.update(ctx)
		if stale != nil && (wanted.Update || wanted.Upgrade || ctx.Err() != nil) {
			return fmt.Errorf("the package lists could not be updated%s: %w", uninstalled(wanted.Install), stale)
		}
		if wanted.Upgrade {
			if err := manager.upgrade(ctx); err != nil {
				return fmt.Errorf("the upgrade failed%s: %w", uninstalled(wanted.Install), err)
			}
		}
		if len(wanted.Install) > 0 {
			err = manager.install(ctx, wanted.Install)
		}
		switch {
		case err != nil && stale != nil:
			return fmt.Errorf("%w, after the package lists could not be updated: %w", err, stale)
		case err != nil:
			return err
		case stale != nil:
			m.Note("the packages were installed, but the package lists could not all be updated first: " + stale.Error())
		}
		if wanted.RebootIfRequired && (wanted.Upgrade || len(wanted.Install) > 0) && manager.wantsReboot(ctx) {
			return ErrReboot
		}
		return ctx.Err()
	}
}

// packageManager asks for the system's family only if it has both, as a build machine may.
func (m *Machine) packageManager() (packageManager, error) {
	switch hasDnf := m.Host.Has("dnf"); {
	case m.Host.Has("apt-get") && (!hasDnf || m.distribution().family == "debian"):
		return apt{m}, nil
	case !hasDnf:
		return nil, errors.New("the image has neither apt-get nor dnf")
	}
	if i := slices.IndexFunc(m.Settings.Packages.Install, func(p ccsubset.Package) bool { return p.AptOnly }); i >= 0 {
		return nil, fmt.Errorf("%s is listed under apt, and the image uses dnf", m.Settings.Packages.Install[i].Name)
	}
	return dnf{m}, nil
}

func (m *Machine) hasRebootMark() bool {
	return slices.ContainsFunc([]string{"/var/run/reboot-required", "/run/reboot-needed"}, m.Host.Exists)
}

// packageWords spells packages as a manager's arguments.
func packageWords(packages []ccsubset.Package, beforeVersion string) (words []string) {
	for _, p := range packages {
		if p.Version != "" {
			p.Name += beforeVersion + p.Version
		}
		words = append(words, p.Name)
	}
	return words
}

func uninstalled(packages []ccsubset.Package) string {
	if len(packages) == 0 {
		return ""
	}
	return ", which leaves out " + strings.Join(packageWords(packages, " "), ", ")
}

// installError names the packages that the manager could not find, or else all of them.
func installError(err error, asked, missing []string) error {
	switch {
	case err == nil:
		return nil
	case len(missing) > 0:
		return fmt.Errorf("could not find %s: %w", strings.Join(missing, ", "), err)
	}
	return fmt.Errorf("could not install %s: %w", strings.Join(asked, ", "), err)
}

// linesAfter returns the rest of each line of a tool's output that starts with prefix.
func linesAfter(output, prefix string) (rests []string) {
	for line := range strings.Lines(output) {
		if rest, found := strings.CutPrefix(line, prefix); found {
			rests = append(rests, strings.TrimSpace(rest))
		}
	}
	return rests
}

// packageTool keeps the image's locale but for messages: a database that a package
// creates takes its encoding from it.
func (m *Machine) packageTool(args []string) host.Tool {
	return host.Tool{Args: args, Env: slices.Concat(m.Env, []string{"DEBIAN_FRONTEND=noninteractive", "LC_ALL=", "LANGUAGE=", "LC_MESSAGES=C"})}
}
