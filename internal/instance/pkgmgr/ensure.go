//go:build linux

package pkgmgr

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/instance/host"
)

// Ensure is a way to see that packages are installed, which leaves alone those that are.
// A name may come several times, with different versions. It returns the names that it changed.
type Ensure func(ctx context.Context, tools host.Toolbox, packages []Package) (changed []string, err error)

const debFormat = "--showformat=${Status} ${Package} ${Architecture} ${Version}\n"

// EnsureApt is an [Ensure] that does not update the package lists.
func EnsureApt(ctx context.Context, tools host.Toolbox, packages []Package) ([]string, error) {
	if err := aptLocks.await(ctx, tools); err != nil {
		return nil, err
	}
	listing, err := inventory(ctx, tools, "dpkg-query", "--show", debFormat)
	if err != nil {
		return nil, err
	}
	pending := slices.DeleteFunc(slices.Clone(packages), func(p Package) bool { return hasDeb(listing, p) })
	if len(pending) == 0 {
		return nil, nil
	}
	return names(pending), Apt(tools).Install(ctx, pending)
}

func hasDeb(listing [][]string, p Package) bool {
	return slices.ContainsFunc(listing, func(fields []string) bool {
		if len(fields) != 6 || fields[2] != "installed" {
			return false
		}
		name, architecture, version := fields[3], fields[4], fields[5]
		return (p.Name == name || p.Name == name+":"+architecture) && (p.Version == "" || matches(p.Version, version))
	})
}

// EnsurePython is an [Ensure] for which every package counts as changed. A version may be a URL.
func EnsurePython(ctx context.Context, tools host.Toolbox, packages []Package) ([]string, error) {
	command := []string{"pip3", "install"}
	if !tools.Host.Has("pip3") && tools.Host.Has("easy_install") {
		command = []string{"easy_install"}
	}
	// pip refuses two versions of a package in one call, so the later ones wait for another.
	for rest := packages; len(rest) > 0; {
		var now, later []Package
		var words []string
		for _, p := range rest {
			if slices.Contains(names(now), p.Name) {
				later = append(later, p)
			} else {
				now, words = append(now, p), append(words, requirement(p))
			}
		}
		if output, err := (locks{}).run(ctx, tools, slices.Concat(command, words)...); err != nil {
			return nil, installError(err, names(now), linesAfter(output, "ERROR: No matching distribution found for "))
		}
		rest = later
	}
	return names(packages), nil
}

func requirement(p Package) string {
	if isURL(p.Version) {
		return p.Version
	}
	return Words([]Package{p}, "==")[0]
}

// EnsureGems is an [Ensure] that keeps the versions of a gem side by side.
func EnsureGems(ctx context.Context, tools host.Toolbox, packages []Package) ([]string, error) {
	var changed []Package
	for _, p := range packages {
		var version []string
		if p.Version != "" {
			version = []string{"--version", p.Version}
		}
		// It exits 1 for a gem that is not there, and installing reports any other trouble.
		answer, _ := tools.Run(ctx, append([]string{"gem", "list", "--installed", "^" + regexp.QuoteMeta(p.Name) + "$"}, version...)...)
		if strings.TrimSpace(answer) == "true" {
			continue
		}
		if _, err := (locks{}).run(ctx, tools, append([]string{"gem", "install", "--no-document", p.Name}, version...)...); err != nil {
			return names(changed), installError(err, Words([]Package{p}, " "), nil)
		}
		changed = append(changed, p)
	}
	return names(changed), nil
}

// inventory returns the fields of each line of a listing, which is too long for the log.
// It is empty where the program is missing, so that the installer says what the image lacks.
func inventory(ctx context.Context, tools host.Toolbox, args ...string) (listing [][]string, err error) {
	if !tools.Host.Has(args[0]) {
		return nil, nil
	}
	tools.Log = nil
	output, err := tools.Run(ctx, args...)
	if err != nil {
		return nil, fmt.Errorf("could not list the installed packages: %w", err)
	}
	for line := range strings.Lines(output) {
		listing = append(listing, strings.Fields(line))
	}
	return listing, nil
}

// names lists each package once.
func names(packages []Package) (all []string) {
	for _, p := range packages {
		if !slices.Contains(all, p.Name) {
			all = append(all, p.Name)
		}
	}
	return all
}

func matches(pattern, text string) bool {
	matched, _ := path.Match(pattern, text)
	return matched
}

func isURL(text string) bool { return strings.Contains(text, "://") }

// absolute keeps the meaning of a relative path, since tools run in the root folder.
func absolute(location string) string {
	if whole, err := filepath.Abs(location); err == nil && !isURL(location) {
		return whole
	}
	return location
}
