//go:build linux

package standalone

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"

	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

// setOwnPassword does what an entry of users asks. useradd would show the first hash
// to every process, so that too goes to chpasswd.
func (m *Machine) setOwnPassword(ctx context.Context, user ccsubset.User) error {
	secret, hashed := cmp.Or(user.Hash, user.PlainPassword), user.Hash != ""
	if secret == "" && !m.accounts().HasPassword(user.Name) {
		secret, hashed = user.FirstHash, true
	}
	if secret != "" {
		if err := m.accounts().SetPassword(ctx, user.Name, secret, hashed); err != nil {
			return err
		}
	}
	return m.accounts().SetLocked(ctx, user.Name, user.Locked)
}

func (m *Machine) setPasswords() action {
	authentication := m.Settings.SSH.PasswordAuthentication
	if len(m.Settings.Accounts.Passwords) == 0 && authentication == "" {
		return nil
	}
	return func(ctx context.Context) error {
		return cmp.Or(m.changePasswords(ctx), m.setPasswordAuthentication(ctx, authentication))
	}
}

func (m *Machine) changePasswords(ctx context.Context) (first error) {
	latest := map[string]ccsubset.Password{}
	for _, password := range m.Settings.Accounts.Passwords {
		password.User = cmp.Or(password.User, m.defaultUser())
		latest[password.User] = password
	}
	var madeUp []byte
	for _, user := range slices.Sorted(maps.Keys(latest)) {
		password := latest[user]
		if password.Secret == "" {
			password.Secret = rand.Text()
			madeUp = fmt.Appendf(madeUp, "%s:%s\n", user, password.Secret)
		}
		if err := m.changePassword(ctx, password); err != nil && first == nil {
			first = fmt.Errorf("the password of %s: %w", user, err)
		}
	}
	if madeUp == nil {
		return first
	}
	// cloud-init prints them on the console, which is no place for a secret.
	file := journal.InstanceDir(m.Instance.ID) + "/random-passwords"
	m.Note("the random passwords are in " + file)
	return cmp.Or(first, m.Host.WriteFile(file, madeUp, 0o600))
}

func (m *Machine) changePassword(ctx context.Context, password ccsubset.Password) error {
	if _, err := m.accounts().User(password.User); err != nil {
		return err
	}
	if err := m.accounts().SetPassword(ctx, password.User, password.Secret, password.Hashed); err != nil || !m.Settings.Accounts.ExpirePasswords {
		return err
	}
	return m.Do(ctx, "chage", "--lastday=0", password.User)
}
