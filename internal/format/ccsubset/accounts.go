package ccsubset

import (
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Accounts is the groups, users and passwords of an instance.
type Accounts struct {
	Groups    []Group
	Passwords []Password
	// ExpirePasswords has each of Passwords changed at the first login.
	ExpirePasswords bool

	// users has a list for each of stockNames, as only the instance knows its system.
	users map[string][]User
}

// Group is made before any user.
type Group struct {
	Name    string
	Members []string
}

// stockNames is the default user of an image that names none, by the ID in os-release.
var stockNames = map[string]string{"": "ec2-user", "debian": "admin", "fedora": "fedora", "ubuntu": "ubuntu"}

// Users lists them in order, for a system with the given ID in os-release.
func (a Accounts) Users(system string) []User {
	if users, known := a.users[system]; known {
		return users
	}
	return a.users[""]
}

// DefaultUser is the name that gets the launch key, or "" if users leaves it out.
func (a Accounts) DefaultUser(system string) string {
	for _, user := range a.Users(system) {
		if user.Default {
			return user.Name
		}
	}
	return ""
}

func readAccounts(top value) Accounts {
	accounts := Accounts{Groups: readGroups(top.get("groups")), users: map[string][]User{}}
	for system, name := range stockNames {
		accounts.users[system] = readUsers(top, name)
	}
	accounts.Passwords = readPasswords(top, accounts.DefaultUser("") != "")
	accounts.ExpirePasswords = top.get("chpasswd").get("expire").flag(true)
	return accounts
}

func readGroups(v value) (groups []Group) {
	switch {
	case v.is(yamlx.Seq):
		for _, item := range v.items() {
			groups = append(groups, readGroups(item)...)
		}
	case v.is(yamlx.Map):
		for _, group := range v.byKey() {
			if group.key.isAccountName(group.key.text()) {
				groups = append(groups, Group{group.key.text(), slices.Sorted(slices.Values(group.accountNames()))})
			}
		}
	default:
		for _, name := range v.accountNames() {
			groups = append(groups, Group{Name: name})
		}
	}
	return groups
}

// accountName is safe as an argument, and in a record of passwd or sudoers.
var accountName = lazyregexp.New(`^[\pL\pN_][\pL\pN_.@-]*\$?$`)

func (v value) isAccountName(name string) bool {
	valid := accountName().MatchString(name)
	if !valid {
		v.invalid("use letters, digits and _ . @ -, and start with a letter, a digit or _", "has a name that no user or group can have")
	}
	return valid
}

// accountNames takes names with commas between them, a list of such, or a mapping's keys.
func (v value) accountNames() (names []string) {
	switch {
	case v.is(yamlx.Seq):
		for _, item := range v.items() {
			names = append(names, item.accountNames()...)
		}
	case v.is(yamlx.Map):
		for _, entry := range v.byKey() {
			names = append(names, entry.key.accountNames()...)
		}
	default:
		for name := range strings.SplitSeq(v.text(), ",") {
			if name = strings.TrimSpace(name); name != "" && v.isAccountName(name) {
				names = append(names, name)
			}
		}
	}
	return names
}
