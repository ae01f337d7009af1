//go:build linux

package standalone

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

// isUnsetPassword recognises what useradd leaves: ! on Debian, and !! on Red Hat.
func isUnsetPassword(hash string) bool { return strings.Trim(hash, "!") == "" }

// setOwnPassword does what an entry of users asks. useradd would show the first hash
// to every process, so that too goes to chpasswd.
func (m *Machine) setOwnPassword(ctx context.Context, user ccsubset.User) (err error) {
	password := ccsubset.Password{User: user.Name, Secret: cmp.Or(user.Hash, user.PlainPassword), Hashed: user.Hash != ""}
	if password.Secret == "" && isUnsetPassword(m.passwordHash(user.Name)) {
		password.Secret, password.Hashed = user.FirstHash, true
	}
	if password.Secret != "" {
		if err := m.chpasswd(ctx, password); err != nil {
			return err
		}
	}
	switch hash := m.passwordHash(user.Name); {
	case user.Locked && !strings.HasPrefix(hash, "!"):
		_, err = m.run(ctx, "usermod", "--lock", user.Name)
	case !user.Locked && strings.HasPrefix(hash, "!") && !isUnsetPassword(hash):
		_, err = m.run(ctx, "usermod", "--unlock", user.Name)
	}
	return err
}

func (m *Machine) chpasswd(ctx context.Context, password ccsubset.Password) error {
	args := []string{"chpasswd"}
	if password.Hashed {
		args = append(args, "--encrypted")
	}
	_, err := m.runWith(ctx, []byte(password.User+":"+password.Secret+"\n"), args...)
	return err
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
	if _, err := m.localUser(password.User); err != nil {
		return err
	}
	if err := m.chpasswd(ctx, password); err != nil || !m.Settings.Accounts.ExpirePasswords {
		return err
	}
	_, err := m.run(ctx, "chage", "--lastday=0", password.User)
	return err
}
