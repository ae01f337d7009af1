//go:build linux

// Package accounts reads and changes a machine's users and groups. It reads their
// files itself, as getent would cost a process for each question. Only the system's
// tools write them.
package accounts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/internal/instance/host"
)

// DB is the accounts of one machine.
type DB struct{ host.Toolbox }

// User is a record of /etc/passwd.
type User struct {
	Name, Comment, Home, Shell string
	host.Owner
}

// findRecord returns the fields of the first record that matches, or nil.
func (db DB) findRecord(file string, width int, matches func(fields []string) bool) []string {
	// Whatever needs a file that cannot be read goes on to fail in a tool, which says why.
	text, _ := db.Host.ReadFile(file)
	for line := range strings.SplitSeq(string(text), "\n") {
		if fields := strings.Split(line, ":"); len(fields) >= width && matches(fields) {
			return fields
		}
	}
	return nil
}

// User finds a local user.
func (db DB) User(name string) (User, error) {
	fields := db.findRecord("/etc/passwd", 7, func(fields []string) bool { return fields[0] == name })
	if fields == nil {
		return User{}, fmt.Errorf("there is no user %s", name)
	}
	uid, uidErr := strconv.Atoi(fields[2])
	gid, gidErr := strconv.Atoi(fields[3])
	return User{name, fields[4], fields[5], fields[6], host.Owner{UID: uid, GID: gid}}, cmp.Or(uidErr, gidErr)
}

// group takes a name or an id.
func (db DB) group(name string) []string {
	return db.findRecord("/etc/group", 4, func(fields []string) bool { return fields[0] == name || fields[2] == name })
}

// IsPrimary reports whether a group, given by name or id, is the user's own.
func (db DB) IsPrimary(user User, group string) bool {
	fields := db.group(group)
	return fields != nil && fields[2] == strconv.Itoa(user.GID)
}

// IsMember reports whether a group, given by name or id, lists the user.
func (db DB) IsMember(user, group string) bool {
	fields := db.group(group)
	return fields != nil && slices.Contains(strings.Split(fields[3], ","), user)
}

// GroupsOf names the local groups that list the user, in order.
func (db DB) GroupsOf(user string) (groups []string) {
	db.findRecord("/etc/group", 4, func(fields []string) bool {
		if slices.Contains(strings.Split(fields[3], ","), user) {
			groups = append(groups, fields[0])
		}
		return false
	})
	slices.Sort(groups)
	return groups
}

// NameOf looks an id up in the local database passwd or group. One without a name stays a number.
func (db DB) NameOf(database string, id int) string {
	number := strconv.Itoa(id)
	if fields := db.findRecord("/etc/"+database, 3, func(fields []string) bool { return fields[2] == number }); fields != nil {
		return fields[0]
	}
	return number
}

// PasswordHash starts with ! if the password is locked.
func (db DB) PasswordHash(user string) string {
	if fields := db.findRecord("/etc/shadow", 2, func(fields []string) bool { return fields[0] == user }); fields != nil {
		return fields[1]
	}
	return ""
}

// ErrUnknown means that nobody has the name.
var ErrUnknown = errors.New("unknown owner")

// ID looks a name up in the database passwd or group; "" is [host.Unchanged]. It starts
// a process only for a name that is not local, and so may be a directory service's.
func (db DB) ID(ctx context.Context, database, name string) (int, error) {
	switch name {
	case "":
		return host.Unchanged, nil
	case "root":
		return 0, nil
	}
	if fields := db.findRecord("/etc/"+database, 2, func(fields []string) bool { return fields[0] == name }); fields != nil {
		return idInRecord(fields)
	}
	if id, err := strconv.ParseUint(name, 10, 31); err == nil {
		return int(id), nil
	}
	if !db.Host.Has("getent") {
		return 0, ErrUnknown
	}
	const notFound = 2
	record, err := db.Run(ctx, "getent", database, name)
	if host.ExitedWith(err, notFound) {
		return 0, ErrUnknown
	} else if err != nil {
		return 0, err
	}
	return idInRecord(strings.Split(record, ":"))
}

func idInRecord(fields []string) (int, error) {
	if len(fields) < 4 {
		return 0, errors.New("its record is incomplete")
	}
	return strconv.Atoi(fields[2])
}

// NewUser is a user to add. What is left empty is the system's to choose.
type NewUser struct {
	Name, UID, PrimaryGroup, Comment, Home, Shell string
	ExpiryDate, InactiveDays, SELinuxUser         string
	Groups                                        []string
	System, NoHome, NoUserGroup, NoLogInit        bool
}

// AddUser fails if the user exists, or one of its groups does not.
func (db DB) AddUser(ctx context.Context, user NewUser) error {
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
	return db.Do(ctx, append(args, user.Name)...)
}

// AddGroup leaves a group that exists as it is.
func (db DB) AddGroup(ctx context.Context, name string) error {
	if db.group(name) != nil {
		return nil
	}
	return db.Do(ctx, "groupadd", name)
}

// AddSystemGroup fails if the group exists. An empty gid is the system's to choose.
func (db DB) AddSystemGroup(ctx context.Context, name, gid string) error {
	if gid == "" {
		return db.Do(ctx, "groupadd", "--system", name)
	}
	return db.Do(ctx, "groupadd", "--system", "--gid="+gid, name)
}

// SetGroups makes groups the only ones that list the user, and reports whether that was a change.
func (db DB) SetGroups(ctx context.Context, user string, groups []string) (bool, error) {
	another := db.findRecord("/etc/group", 4, func(fields []string) bool {
		return slices.Contains(strings.Split(fields[3], ","), user) && !slices.Contains(groups, fields[0]) && !slices.Contains(groups, fields[2])
	})
	if another == nil && !slices.ContainsFunc(groups, func(group string) bool { return !db.IsMember(user, group) }) {
		return false, nil
	}
	return true, db.Do(ctx, "usermod", "--groups="+strings.Join(groups, ","), user)
}

// SetHome moves no files, and reports whether the home was another.
func (db DB) SetHome(ctx context.Context, user, home string) (bool, error) {
	if existing, err := db.User(user); err == nil && existing.Home == home {
		return false, nil
	}
	return true, db.Do(ctx, "usermod", "--home="+home, user)
}

// AddMember puts a local user in a group, unless it is there.
func (db DB) AddMember(ctx context.Context, user, group string) error {
	if _, err := db.User(user); err != nil || db.IsMember(user, group) {
		return err
	}
	return db.Do(ctx, "usermod", "--append", "--groups", group, user)
}

// SetPassword takes a password or its hash, and shows it to no other process.
func (db DB) SetPassword(ctx context.Context, user, secret string, hashed bool) error {
	args := []string{"chpasswd"}
	if hashed {
		args = append(args, "--encrypted")
	}
	_, err := db.RunWith(ctx, user+":"+secret+"\n", args...)
	return err
}

// HasPassword is false for what useradd leaves: ! on Debian, and !! on Red Hat.
func (db DB) HasPassword(user string) bool { return strings.Trim(db.PasswordHash(user), "!") != "" }

// SetLocked never unlocks a user without a password, which would let anyone in.
func (db DB) SetLocked(ctx context.Context, user string, locked bool) error {
	switch isLocked := strings.HasPrefix(db.PasswordHash(user), "!"); {
	case locked && !isLocked:
		return db.Do(ctx, "usermod", "--lock", user)
	case !locked && isLocked && db.HasPassword(user):
		return db.Do(ctx, "usermod", "--unlock", user)
	}
	return nil
}
