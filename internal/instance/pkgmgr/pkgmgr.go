//go:build linux

// Package pkgmgr installs packages with the system's own manager. It waits for
// whoever holds the manager's locks, and takes no partial success for a success.
package pkgmgr

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/instance/host"
)

// Manager is [Apt] or [DNF].
type Manager interface {
	// Update fails if any repository cannot be read.
	Update(ctx context.Context) error
	Upgrade(ctx context.Context) error
	Install(ctx context.Context, packages []Package) error
	WantsReboot(ctx context.Context) bool
}

// Package is something to install, in any version if it names none. The caller
// sees to it that Name cannot be taken for an option.
type Package struct{ Name, Version string }

func hasRebootMark(h host.Host) bool {
	return h.Exists("/var/run/reboot-required") || h.Exists("/run/reboot-needed")
}

// Words spells packages as a manager's arguments.
func Words(packages []Package, beforeVersion string) (words []string) {
	for _, p := range packages {
		if p.Version != "" {
			p.Name += beforeVersion + p.Version
		}
		words = append(words, p.Name)
	}
	return words
}

// installError names the packages that the manager could not find, or else all of them.
func installError(err error, asked, missing []string) error {
	switch {
	case err == nil:
		return nil
	case len(missing) > 0:
		return fmt.Errorf("could not find %s: %w", listed(missing), err)
	}
	return fmt.Errorf("could not install %s: %w", listed(asked), err)
}

// listed hides the secret of a package that is given by its URL.
func listed(words []string) string { return redact.URLs(strings.Join(words, ", ")) }

// linesAfter returns the rest of each line of a tool's output that starts with prefix.
func linesAfter(output, prefix string) (rests []string) {
	for line := range strings.Lines(output) {
		if rest, found := strings.CutPrefix(line, prefix); found {
			rests = append(rests, strings.TrimSpace(rest))
		}
	}
	return rests
}

// submatches returns what the pattern's group matches, at each place in a tool's output.
func submatches(output, pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(output, -1) {
		found = append(found, match[1])
	}
	return found
}
