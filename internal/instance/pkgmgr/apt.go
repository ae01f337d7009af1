//go:build linux

package pkgmgr

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/instance/host"
)

var aptLocks = locks{
	records:  []string{"/var/lib/dpkg/lock-frontend", "/var/lib/dpkg/lock", "/var/cache/apt/archives/lock", "/var/lib/apt/lists/lock"},
	refusals: []string{"E: Could not get lock", "locked by another process"},
}

// Apt is the manager of Debian and its kin.
func Apt(tools host.Toolbox) Manager { return apt{tools} }

type apt struct{ host.Toolbox }

func (a apt) get(ctx context.Context, verb string, args ...string) (string, error) {
	return aptLocks.run(ctx, a.Toolbox, append([]string{"apt-get", verb, "--assume-yes", "--quiet", "--option=Dpkg::Options::=--force-confold"}, args...)...)
}

// Update sets the error mode, without which an unreachable mirror is a success.
func (a apt) Update(ctx context.Context) error {
	output, err := a.get(ctx, "update", "--option=APT::Update::Error-Mode=any")
	if causes := linesAfter(output, "E: "); err != nil && len(causes) > 0 {
		return fmt.Errorf("%w (%s)", err, redact.URLs(causes[0]))
	}
	return err
}

func (a apt) Upgrade(ctx context.Context) error {
	_, err := a.change(ctx, "dist-upgrade")
	return err
}

func (a apt) Install(ctx context.Context, packages []Package) error {
	words := Words(packages, "=")
	// Otherwise a misspelt name with a dot in it is a regular expression, and installs whatever matches.
	output, err := a.change(ctx, "install", append([]string{"--option=APT::Cmd::Pattern-Only=true", "--"}, words...)...)
	return installError(err, words, missingFromApt(output))
}

func missingFromApt(output string) []string {
	missing := linesAfter(output, "E: Unable to locate package ")
	missing = append(missing, submatches(output, `(?m)^E: Package '(.+)' has no installation candidate`)...)
	for _, match := range regexp.MustCompile(`(?m)^E: (?:Version|Release) '(.+)' for '(.+)' was not found`).FindAllStringSubmatch(output, -1) {
		missing = append(missing, match[2]+" "+match[1])
	}
	return missing
}

// change first finishes what a power cut left half done, if apt asks for that.
func (a apt) change(ctx context.Context, verb string, args ...string) (string, error) {
	output, err := a.get(ctx, verb, args...)
	if err == nil || !strings.Contains(output, "E: dpkg was interrupted") {
		return output, err
	}
	a.Note("dpkg had been interrupted, so its work was taken up again")
	// This fails for a package whose dependencies were yet to be unpacked, which apt then mends.
	_, _ = aptLocks.run(ctx, a.Toolbox, "dpkg", "--configure", "--pending", "--force-confold")
	if output, err := a.get(ctx, "install", "--fix-broken", "--no-remove"); err != nil {
		return output, fmt.Errorf("dpkg had been interrupted, and could not recover: %w", err)
	}
	return a.get(ctx, verb, args...)
}

func (a apt) WantsReboot(context.Context) bool { return hasRebootMark(a.Host) }
