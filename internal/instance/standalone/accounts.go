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
	"github.com/liftoff/liftoff/internal/instance/accounts"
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
			note("group", group.Name, m.accounts().AddGroup(ctx, group.Name))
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

func (m *Machine) accounts() accounts.DB { return accounts.DB{Toolbox: m.Toolbox} }

func (m *Machine) addMembers(ctx context.Context, group ccsubset.Group) (first error) {
	for _, member := range group.Members {
		first = cmp.Or(first, m.accounts().AddMember(ctx, member, group.Name))
	}
	return first
}

func (m *Machine) makeUser(ctx context.Context, user ccsubset.User) error {
	if existing, err := m.accounts().User(user.Name); err == nil {
		m.noteUnapplied(user, existing)
	} else if err := m.addUser(ctx, user); err != nil {
		return err
	}
	return cmp.Or(m.setOwnPassword(ctx, user), m.grantSudo(ctx, user), m.authorizeOwnKeys(ctx, user))
}

func (m *Machine) addUser(ctx context.Context, user ccsubset.User) error {
	for _, group := range append(slices.Clone(user.Groups), user.PrimaryGroup) {
		if group != "" && user.CreateGroups {
			if err := m.accounts().AddGroup(ctx, group); err != nil {
				return err
			}
		}
	}
	err := m.accounts().AddUser(ctx, accounts.NewUser{
		Name: user.Name, UID: user.UID, PrimaryGroup: user.PrimaryGroup, Groups: user.Groups, Comment: user.Comment,
		Home: user.Home, Shell: user.Shell, ExpiryDate: user.ExpiryDate, InactiveDays: user.InactiveDays, SELinuxUser: user.SELinuxUser,
		System: user.System, NoHome: user.NoHome, NoUserGroup: user.NoUserGroup, NoLogInit: user.NoLogInit,
	})
	if err != nil || user.NoHome || user.Default || len(user.Keys) > 0 {
		return err
	}
	// Scripts append to the empty file that cloud-init leaves for a user without keys.
	return m.authorize(ctx, user.Name, nil)
}

// noteUnapplied says where an account is not as its entry describes. As under
// cloud-init, one that exists is not reshaped.
func (m *Machine) noteUnapplied(user ccsubset.User, existing accounts.User) {
	var keys []string
	compare := func(key, want, got string) {
		if want != "" && want != got {
			keys = append(keys, key)
		}
	}
	compare("uid", user.UID, strconv.Itoa(existing.UID))
	compare("gecos", user.Comment, existing.Comment)
	compare("homedir", user.Home, existing.Home)
	compare("shell", user.Shell, existing.Shell)
	if user.PrimaryGroup != "" && !m.accounts().IsPrimary(existing, user.PrimaryGroup) {
		keys = append(keys, "primary_group")
	}
	if slices.ContainsFunc(user.Groups, func(group string) bool { return !m.accounts().IsMember(user.Name, group) }) {
		keys = append(keys, "groups")
	}
	if m.accounts().HasPassword(user.Name) {
		compare("passwd", strings.TrimLeft(user.FirstHash, "!"), strings.TrimLeft(m.accounts().PasswordHash(user.Name), "!"))
	}
	if len(keys) > 0 {
		m.Note(fmt.Sprintf("the user %s already exists, and keeps its own %s", user.Name, strings.Join(keys, ", ")))
	}
}
