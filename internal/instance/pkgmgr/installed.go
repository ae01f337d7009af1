//go:build linux

package pkgmgr

import (
	"context"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/instance/host"
)

// Installed says which packages a machine has. It asks each manager once, waits for no
// lock and changes nothing.
type Installed struct {
	host.Toolbox

	listings map[string]listing
}

type listing struct {
	lines [][]string
	err   error
}

// Versions is empty for a package that is not installed. The manager is one of
// cfn-init's, or "" for the system's own.
func (i *Installed) Versions(ctx context.Context, manager, name string) (versions []string, err error) {
	switch manager {
	case "":
		if versions, err = i.debs(ctx, name); err == nil && len(versions) == 0 {
			versions, err = i.rpms(ctx, name)
		}
	case initmeta.Apt:
		versions, err = i.debs(ctx, name)
	case initmeta.Python:
		versions, err = i.distributions(ctx, name)
	case initmeta.RubyGems:
		versions, err = i.gems(ctx, name)
	default:
		versions, err = i.rpms(ctx, name)
	}
	slices.Sort(versions)
	return slices.Compact(versions), err
}

func (i *Installed) list(ctx context.Context, args ...string) ([][]string, error) {
	found, asked := i.listings[args[0]]
	if !asked {
		if i.listings == nil {
			i.listings = map[string]listing{}
		}
		found.lines, found.err = inventory(ctx, i.Toolbox, args...)
		i.listings[args[0]] = found
	}
	return found.lines, found.err
}

func (i *Installed) debs(ctx context.Context, name string) (versions []string, err error) {
	lines, err := i.list(ctx, "dpkg-query", "--show", debFormat)
	for _, fields := range lines {
		if hasDeb([][]string{fields}, Package{Name: name}) {
			versions = append(versions, fields[len(fields)-1])
		}
	}
	return versions, err
}

func (i *Installed) rpms(ctx context.Context, name string) (versions []string, err error) {
	lines, err := i.list(ctx, "rpm", "--query", "--all", rpmFormat)
	for _, fields := range lines {
		if r, ok := readRPM(fields); ok && r.answersTo(name) {
			versions = append(versions, r.version+"-"+r.release)
		}
	}
	return versions, err
}

func (i *Installed) distributions(ctx context.Context, name string) (versions []string, err error) {
	lines, err := i.list(ctx, "pip3", "list", "--format=freeze", "--disable-pip-version-check", "--no-cache-dir")
	dashes := strings.NewReplacer("_", "-", ".", "-")
	for _, fields := range lines {
		if listed, version, _ := strings.Cut(strings.Join(fields, ""), "=="); strings.EqualFold(dashes.Replace(listed), dashes.Replace(name)) {
			versions = append(versions, version)
		}
	}
	return versions, err
}

// gems reads lines such as "json (2.7.1, default: 2.6.3)".
func (i *Installed) gems(ctx context.Context, name string) (versions []string, err error) {
	lines, err := i.list(ctx, "gem", "list", "--local")
	for _, fields := range lines {
		if len(fields) > 1 && fields[0] == name {
			versions = append(versions, strings.Split(strings.Trim(strings.Join(fields[1:], " "), "()"), ", ")...)
		}
	}
	return versions, err
}
