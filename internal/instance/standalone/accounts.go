//go:build linux

package standalone

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/internal/format/ccsubset"
)

func (m *Machine) makeAccounts() action {
	groups, users := m.Settings.Accounts.Groups, m.Settings.Accounts.Users(m.distribution().id)
	if len(groups)+len(users) == 0 {
		return nil
	}
	// One bad entry must not keep everyone out, so the first error waits until the end.
	return func(ctx context.Context) (first error) {
		note := func(kind, name string, err error) {
			if first == nil && err != nil {
				first = fmt.Errorf("%s %s: %w", kind, name, err)
			}
		}
		for _, group := range groups {
			note("group", group.Name, m.makeGroup(ctx, group.Name))
			// A member that is missing may be among the users, and is tried again below.
			_ = m.addMembers(ctx, group)
		}
		for _, user := range users {
			note("user", user.Name, m.makeUser(ctx, user))
		}
		for _, group := range groups {
			note("group", group.Name, m.addMembers(ctx, group))
		}
		return first
	}
}

func (m *Machine) defaultUser() string { return m.Settings.Accounts.DefaultUser(m.distribution().id) }

func (m *Machine) makeGroup(ctx context.Context, name string) error {
	if _, found := m.localGroup(name); found {
		return nil
	}
	_, err := m.run(ctx, "groupadd", name)
	return err
}

func (m *Machine) addMembers(ctx context.Context, group ccsubset.Group) (first error) {
	for _, member := range group.Members {
		_, err := m.localUser(member)
		if err == nil && !m.isMember(member, group.Name) {
			_, err = m.run(ctx, "usermod", "--append", "--groups", group.Name, member)
		}
		first = cmp.Or(first, err)
	}
	return first
}

func (m *Machine) makeUser(ctx context.Context, user ccsubset.User) error {
	if existing, err := m.localUser(user.Name); err == nil {
		m.noteUnapplied(user, existing)
	} else if err := m.addUser(ctx, user); err != nil {
		return err
	}
	return cmp.Or(m.setOwnPassword(ctx, user), m.grantSudo(ctx, user), m.authorizeOwnKeys(ctx, user))
}

func (m *Machine) addUser(ctx context.Context, user ccsubset.User) error {
	for _, group := range append(slices.Clone(user.Groups), user.PrimaryGroup) {
		if group != "" && user.CreateGroups {
			if err := m.makeGroup(ctx, group); err != nil {
				return err
			}
		}
	}
	if _, err := m.run(ctx, useradd(user)...); err != nil || user.NoHome || user.Default || len(user.Keys) > 0 {
		return err
	}
	// Scripts append to the empty file that cloud-init leaves for a user without keys.
	return m.authorize(ctx, user.Name, nil)
}

func useradd(user ccsubset.User) []string {
	args := []string{"useradd"}
	option := func(name, value string) {
		if value != "" {
			args = append(args, name+"="+value)
		}
	}
	flag := func(name string, set bool) {
		if set {
			args = append(args, name)
		}
	}
	option("--uid", user.UID)
	option("--gid", user.PrimaryGroup)
	option("--groups", strings.Join(user.Groups, ","))
	option("--comment", user.Comment)
	option("--home-dir", user.Home)
	option("--shell", user.Shell)
	option("--expiredate", user.ExpiryDate)
	option("--inactive", user.InactiveDays)
	option("--selinux-user", user.SELinuxUser)
	flag("--system", user.System)
	flag("--no-user-group", user.NoUserGroup)
	flag("--no-log-init", user.NoLogInit)
	flag("--no-create-home", user.NoHome)
	flag("--create-home", !user.NoHome)
	return append(args, user.Name)
}

// noteUnapplied says where an account is not as its entry describes. As under
// cloud-init, one that exists is not reshaped.
func (m *Machine) noteUnapplied(user ccsubset.User, existing localUser) {
	var keys []string
	compare := func(key, want, got string) {
		if want != "" && want != got {
			keys = append(keys, key)
		}
	}
	compare("uid", user.UID, strconv.Itoa(existing.owner.UID))
	compare("gecos", user.Comment, existing.comment)
	compare("homedir", user.Home, existing.home)
	compare("shell", user.Shell, existing.shell)
	if group, _ := m.localGroup(user.PrimaryGroup); user.PrimaryGroup != "" && group.gid != strconv.Itoa(existing.owner.GID) {
		keys = append(keys, "primary_group")
	}
	if slices.ContainsFunc(user.Groups, func(group string) bool { return !m.isMember(user.Name, group) }) {
		keys = append(keys, "groups")
	}
	if hash := m.passwordHash(user.Name); !isUnsetPassword(hash) {
		compare("passwd", strings.TrimLeft(user.FirstHash, "!"), strings.TrimLeft(hash, "!"))
	}
	if len(keys) > 0 {
		m.Note(fmt.Sprintf("the user %s already exists, and keeps its own %s", user.Name, strings.Join(keys, ", ")))
	}
}
