//go:build linux

package standalone

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/instance/host"
)

const (
	sudoersFile   = "/etc/sudoers"
	sudoersFolder = "/etc/sudoers.d"
	// sudoRulesFile has cloud-init's name, by which hardening scripts edit or remove it.
	sudoRulesFile = sudoersFolder + "/90-cloud-init-users"
)

var includesSudoersFolder = regexp.MustCompile(`(?m)^\s*[#@]includedir\s+/etc/sudoers\.d/?\s*$`)

func (m *Machine) grantSudo(ctx context.Context, user ccsubset.User) error {
	if len(user.Sudo) == 0 {
		return nil
	}
	lineStart := "\n" + user.Name + " "
	rules := "\n# User rules for " + user.Name + lineStart + strings.Join(user.Sudo, lineStart) + "\n"
	// One bad rule can cost every user their sudo. The usual one needs no check.
	if !slices.Equal(user.Sudo, []string{ccsubset.FullSudo}) && m.Host.Has("visudo") {
		if _, err := m.RunWith(ctx, rules, "visudo", "--check", "--file=-"); err != nil {
			return fmt.Errorf("a sudo rule is not valid: %w", err)
		}
	}
	if err := m.includeSudoersFolder(ctx); err != nil {
		return err
	}
	return m.editFile(ctx, host.File{Path: sudoRulesFile, Mode: 0o440}, func(old string) string {
		if strings.Contains(old, rules) {
			return old
		}
		return cmp.Or(withLastBreak(old), "# Created by liftoff\n") + rules
	})
}

// includeSudoersFolder makes no sudoers where there is none: the one that comes with
// sudo includes the folder.
func (m *Machine) includeSudoersFolder(ctx context.Context) error {
	if err := m.Host.PlaceFolder(sudoersFolder, 0o750, host.Owner{}); err != nil {
		return err
	}
	if !m.Host.Exists(sudoersFile) {
		return nil
	}
	return m.editFile(ctx, host.File{Path: sudoersFile, Mode: 0o440}, func(old string) string {
		if includesSudoersFolder.MatchString(old) {
			return old
		}
		return old + "\n# Added by liftoff\n#includedir " + sudoersFolder + "\n"
	})
}
