//go:build linux

package standalone

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/instance/accounts"
	"github.com/liftoff/liftoff/internal/instance/host"
)

func (m *Machine) authorizeKeys() action {
	return func(ctx context.Context) (err error) {
		ssh, user := m.Settings.SSH, m.defaultUser()
		var keys []ccsubset.AuthorizedKey
		if ssh.LaunchKey {
			keys, err = m.launchKeys()
		}
		keys = append(keys, ssh.Keys...)
		if user != "" {
			err = cmp.Or(err, m.authorize(ctx, user, keys))
		} else if ssh.RootOptions != "" && len(ssh.Keys) > 0 {
			m.Note("ssh_authorized_keys lets nobody in: users lacks default, and disable_root is true")
		}
		return cmp.Or(err, m.authorize(ctx, "root", redirected(keys, ssh.RootOptions, "root", user)))
	}
}

// authorizeOwnKeys does what an entry of users asks.
func (m *Machine) authorizeOwnKeys(ctx context.Context, user ccsubset.User) error {
	keys := user.Keys
	if user.Redirect {
		launch, err := m.launchKeys()
		if err != nil {
			return err
		}
		keys = redirected(launch, ccsubset.RedirectOptions, user.Name, m.defaultUser())
	}
	if len(keys) == 0 {
		return nil
	}
	return m.authorize(ctx, user.Name, keys)
}

func (m *Machine) launchKeys() (keys []ccsubset.AuthorizedKey, err error) {
	for _, line := range m.Instance.Keys {
		if key, found := ccsubset.ParseAuthorizedKey(line); found {
			keys = append(keys, key)
		} else if line != "" {
			err = errors.New("the launch key is not in OpenSSH's format")
		}
	}
	return keys, err
}

// redirected puts options, if there are any, in place of each key's own.
func redirected(keys []ccsubset.AuthorizedKey, options, from, to string) []ccsubset.AuthorizedKey {
	options = strings.NewReplacer("$USER", cmp.Or(to, "NONE"), "$DISABLE_USER", from).Replace(options)
	keys = slices.Clone(keys)
	for i := range keys {
		keys[i].Options = cmp.Or(options, keys[i].Options)
	}
	return keys
}

func (m *Machine) authorize(ctx context.Context, name string, keys []ccsubset.AuthorizedKey) error {
	user, err := m.accounts().User(name)
	if err != nil {
		return err
	}
	file := m.authorizedKeysFile(user)
	if err = m.makeOwnFolders(ctx, user, path.Dir(file)); err == nil {
		err = m.editFile(ctx, host.File{Path: file, Mode: 0o600, Owner: user.Owner}, func(old string) string { return withKeys(old, keys) })
	}
	if err != nil {
		return fmt.Errorf("the keys of %s: %w", name, err)
	}
	return nil
}

// authorizedKeysFile is the first that sshd reads for this user alone.
func (m *Machine) authorizedKeysFile(user accounts.User) string {
	tokens := strings.NewReplacer("%%", "%", "%h", user.Home, "%u", user.Name, "%U", fmt.Sprint(user.UID))
	for _, pattern := range m.sshdConfig().first("AuthorizedKeysFile").values {
		switch file := tokens.Replace(pattern); {
		case pattern == "none":
		case !path.IsAbs(file):
			return path.Join(user.Home, file)
		case file != strings.ReplaceAll(pattern, "%%", "%"):
			return path.Clean(file)
		}
	}
	return path.Join(user.Home, ".ssh/authorized_keys")
}

// makeOwnFolders makes those that are missing between a home and a folder within it.
func (m *Machine) makeOwnFolders(ctx context.Context, user accounts.User, folder string) error {
	if !strings.HasPrefix(folder, path.Clean(user.Home)+"/") || m.Host.Exists(folder) {
		return nil
	}
	if err := m.makeOwnFolders(ctx, user, path.Dir(folder)); err != nil {
		return err
	}
	if err := m.Host.PlaceFolder(folder, 0o700, user.Owner); err != nil {
		return err
	}
	return m.restoreLabel(ctx, folder)
}

// withKeys rewrites the lines of keys that are there, and adds the others.
func withKeys(old string, keys []ccsubset.AuthorizedKey) string {
	wanted, present := map[string][]string{}, map[string]bool{}
	for _, key := range keys {
		if line := key.String() + "\n"; !present[line] {
			wanted[key.Data], present[line] = append(wanted[key.Data], line), true
		}
	}
	var text strings.Builder
	write := func(data string) {
		text.WriteString(strings.Join(wanted[data], ""))
		wanted[data] = nil
	}
	for line := range strings.Lines(withLastBreak(old)) {
		key, _ := ccsubset.ParseAuthorizedKey(line)
		if _, replaced := wanted[key.Data]; replaced {
			write(key.Data)
		} else {
			text.WriteString(line)
		}
	}
	for _, key := range keys {
		write(key.Data)
	}
	return text.String()
}
