//go:build linux

package standalone

import (
	"context"

	"github.com/liftoff/liftoff/internal/format/ccsubset"
)

// OnlyLaunchKeyLogin is Stages for user data that has been refused: it lets the
// launch key in as the default user, and nobody else. What was not understood may
// have restricted the rest, so it drops the settings that give more access from the
// machine, and keeps those that give less.
func (m *Machine) OnlyLaunchKeyLogin() []Stage {
	ssh := &m.Settings.SSH
	ssh.Keys, m.Settings.Accounts.Passwords = nil, nil
	ssh.RootOptions = ccsubset.RedirectOptions
	if ssh.PasswordAuthentication == "yes" {
		ssh.PasswordAuthentication = ""
	}
	return []Stage{
		{"local", chain()},
		{"network", chain(
			access("users", m.makeDefaultUser()),
			access("ssh host keys", m.makeHostKeys()),
			access("ssh_authorized_keys", m.authorizeKeys()),
			access("passwords", m.setPasswords()),
		)},
	}
}

// makeDefaultUser gives it no password, and none of the keys in its entry.
func (m *Machine) makeDefaultUser() action {
	for _, user := range m.Settings.Accounts.Users(m.distribution().id) {
		if user.Default {
			user.FirstHash, user.Hash, user.PlainPassword, user.Keys = "", "", "", nil
			// Its groups may be among those that are now left out.
			user.Locked, user.CreateGroups = true, true
			return func(ctx context.Context) error { return m.makeUser(ctx, user) }
		}
	}
	return nil
}
