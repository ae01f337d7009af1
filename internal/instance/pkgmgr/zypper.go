//go:build linux

package pkgmgr

import (
	"context"
	"slices"

	"github.com/liftoff/liftoff/internal/instance/host"
)

var zypperLocks = locks{
	records:  rpmLockFiles,
	pidFiles: []string{"/run/zypp.pid"},
	refusals: []string{"System management is locked", "can't create transaction lock"},
}

// zypperAdvice are the exit statuses that follow a finished installation: a reboot is
// needed, zypper has updated itself, or a repository was skipped.
var zypperAdvice = []int{102, 103, 106}

// EnsureZypper is an [Ensure] that takes the highest of a package's versions, and downgrades to it if need be.
func EnsureZypper(ctx context.Context, tools host.Toolbox, packages []Package) ([]string, error) {
	install := func(options ...string) func(context.Context, []Package) error {
		return func(ctx context.Context, packages []Package) error {
			words := Words(packages, "=")
			output, err := zypperLocks.run(ctx, tools, slices.Concat([]string{"zypper", "--non-interactive", "install"}, options, words)...)
			missing := submatches(output, `(?m)^(?:No provider of|Package) '(.+)' (?:not )?found\.`)
			if len(missing) == 0 && slices.ContainsFunc(zypperAdvice, func(status int) bool { return host.ExitedWith(err, status) }) {
				tools.Note("the packages were installed, but " + err.Error())
				return nil
			}
			return installError(err, words, missing)
		}
	}
	return repository{locks: zypperLocks, install: install(), downgrade: install("--oldpackage")}.ensure(ctx, tools, packages)
}
