//go:build linux

package standalone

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

// The account files are read here, as getent would cost a process for each
// question. Only the system's tools write them.

type localUser struct {
	name, comment, home, shell string
	owner                      host.Owner
}

type localGroup struct {
	gid     string
	members []string
}

// findRecord returns the fields of the first record that matches, or nil.
func (m *Machine) findRecord(file string, width int, matches func(fields []string) bool) []string {
	// Whatever needs a file that cannot be read goes on to fail in a tool, which says why.
	text, _ := m.Host.ReadFile(file)
	for line := range strings.SplitSeq(string(text), "\n") {
		if fields := strings.Split(line, ":"); len(fields) >= width && matches(fields) {
			return fields
		}
	}
	return nil
}

func (m *Machine) localUser(name string) (localUser, error) {
	fields := m.findRecord("/etc/passwd", 7, func(fields []string) bool { return fields[0] == name })
	if fields == nil {
		return localUser{}, fmt.Errorf("there is no user %s", name)
	}
	uid, uidErr := strconv.Atoi(fields[2])
	gid, gidErr := strconv.Atoi(fields[3])
	return localUser{name, fields[4], fields[5], fields[6], host.Owner{UID: uid, GID: gid}}, cmp.Or(uidErr, gidErr)
}

// localGroup takes a name or an id.
func (m *Machine) localGroup(name string) (group localGroup, found bool) {
	fields := m.findRecord("/etc/group", 4, func(fields []string) bool { return fields[0] == name || fields[2] == name })
	if fields == nil {
		return localGroup{}, false
	}
	return localGroup{fields[2], strings.Split(fields[3], ",")}, true
}

func (m *Machine) isMember(user, group string) bool {
	found, _ := m.localGroup(group)
	return slices.Contains(found.members, user)
}

// passwordHash starts with ! if the password is locked.
func (m *Machine) passwordHash(user string) string {
	if fields := m.findRecord("/etc/shadow", 2, func(fields []string) bool { return fields[0] == user }); fields != nil {
		return fields[1]
	}
	return ""
}

var errUnknownOwner = errors.New("unknown owner")

// ownerID starts a process only for a name that is not in the local database, and
// so may be a directory service's.
func (m *Machine) ownerID(ctx context.Context, database, name string) (int, error) {
	switch name {
	case "":
		return host.Unchanged, nil
	case "root":
		return 0, nil
	}
	if fields := m.findRecord("/etc/"+database, 2, func(fields []string) bool { return fields[0] == name }); fields != nil {
		return idInRecord(fields)
	}
	if id, err := strconv.ParseUint(name, 10, 31); err == nil {
		return int(id), nil
	}
	if !m.Host.Has("getent") {
		return 0, errUnknownOwner
	}
	const notFound = 2
	record, err := m.run(ctx, "getent", database, name)
	if host.ExitedWith(err, notFound) {
		return 0, errUnknownOwner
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
