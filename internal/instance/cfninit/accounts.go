//go:build linux

package cfninit

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/instance/accounts"
	"github.com/liftoff/liftoff/internal/instance/host"
)

// ensureGroup adds a system group, unless it exists.
func ensureGroup(ctx context.Context, tools host.Toolbox, group initmeta.Group) (changed bool, err error) {
	db := accounts.DB{Toolbox: tools}
	exists, err := hasAccount(ctx, db, "group", group.Name, group.GID)
	if err == nil && !exists {
		err = db.AddSystemGroup(ctx, group.Name, idText(group.GID))
	}
	if err != nil {
		return false, fmt.Errorf("could not add the group %s: %w", group.Name, err)
	}
	return !exists, nil
}

// ensureUser adds a system user who cannot log in, or gives one that exists its groups and home.
func ensureUser(ctx context.Context, tools host.Toolbox, user initmeta.User) (changed bool, err error) {
	if changed, err = setUpUser(ctx, accounts.DB{Toolbox: tools}, user); err != nil {
		return false, fmt.Errorf("could not set up the user %s: %w", user.Name, err)
	}
	return changed, nil
}

func setUpUser(ctx context.Context, db accounts.DB, user initmeta.User) (changed bool, err error) {
	for _, group := range user.Groups {
		if _, err := db.ID(ctx, "group", group); errors.Is(err, accounts.ErrUnknown) {
			return false, fmt.Errorf("there is no group %s", group)
		}
	}
	exists, err := hasAccount(ctx, db, "passwd", user.Name, user.UID)
	if err != nil {
		return false, err
	}
	if !exists {
		return true, db.AddUser(ctx, accounts.NewUser{
			Name: user.Name, UID: idText(user.UID), Groups: user.Groups, Home: user.HomeDir,
			Shell: "/sbin/nologin", System: true, NoHome: true,
		})
	}
	var regrouped, rehomed bool
	if len(user.Groups) > 0 {
		regrouped, err = db.SetGroups(ctx, user.Name, user.Groups)
	}
	if err == nil && user.HomeDir != "" {
		rehomed, err = db.SetHome(ctx, user.Name, user.HomeDir)
	}
	return regrouped || rehomed, err
}

// hasAccount fails if the name has another id than the wanted one.
func hasAccount(ctx context.Context, db accounts.DB, database, name string, wanted *int) (bool, error) {
	// DB.ID would take a number for an id, and the tools a dash for an option.
	if _, err := strconv.Atoi(name); err == nil || name == "" || name[0] == '-' {
		return false, errors.New("that cannot be the name of an account")
	}
	switch id, err := db.ID(ctx, database, name); {
	case errors.Is(err, accounts.ErrUnknown):
		return false, nil
	case err == nil && wanted != nil && id != *wanted:
		return true, fmt.Errorf("it exists with the id %d, not %d", id, *wanted)
	default:
		return true, err
	}
}

func idText(id *int) string {
	if id == nil {
		return ""
	}
	return strconv.Itoa(*id)
}
