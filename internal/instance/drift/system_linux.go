package drift

import (
	"context"
	"errors"
	"strings"

	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/instance/accounts"
	"github.com/liftoff/liftoff/internal/instance/check"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/pkgmgr"
)

const notRunning = "this needs the running system"

// observe returns the state of each subject.
func observe(ctx context.Context, h host.Host, salt string, subjects []subject) []state {
	states := make([]state, len(subjects))
	readFiles(ctx, h, salt, subjects, states)
	readSystem(ctx, h, subjects, states)
	return states
}

// readSystem fills in the state of each subject that is no file.
func readSystem(ctx context.Context, h host.Host, subjects []subject, states []state) {
	tools := host.Toolbox{Host: h}
	db, packages := accounts.DB{Toolbox: tools}, pkgmgr.Installed{Toolbox: tools}
	for i, s := range subjects {
		switch {
		case s.Kind == kindFile:
		case s.Kind == kindUser:
			states[i] = readUser(db, s.Name)
		case s.Kind == kindGroup:
			states[i] = readGroup(ctx, db, s.Name)
		case !h.IsLive():
			states[i] = state{Unread: notRunning}
		case s.Kind == kindPackage:
			states[i] = readPackage(ctx, &packages, s)
		case s.Kind == kindService:
			states[i] = readService(ctx, tools, s)
		default:
			states[i] = state{Unread: "this liftoff does not know the kind"}
		}
	}
}

func readUser(db accounts.DB, name string) state {
	user, err := db.User(name)
	if err != nil {
		return state{Absent: true}
	}
	return state{UID: user.UID, GID: user.GID, Home: user.Home, Shell: user.Shell, Groups: strings.Join(db.GroupsOf(name), ",")}
}

func readGroup(ctx context.Context, db accounts.DB, name string) state {
	id, err := db.ID(ctx, "group", name)
	if errors.Is(err, accounts.ErrUnknown) {
		return state{Absent: true}
	} else if err != nil {
		return state{Unread: err.Error()}
	}
	return state{GID: id}
}

func readPackage(ctx context.Context, packages *pkgmgr.Installed, s subject) state {
	versions, err := packages.Versions(ctx, s.Manager, s.Name)
	switch {
	case err != nil:
		return state{Unread: err.Error()}
	case len(versions) == 0:
		return state{Absent: true}
	case !s.Pinned:
		// Any version will do, so a security update is no drift.
		return state{}
	}
	return state{Version: strings.Join(versions, ", ")}
}

// readService asks systemd about an init script too, which it wraps in a unit.
func readService(ctx context.Context, tools host.Toolbox, s subject) state {
	unit := check.UnitName(s.Name)
	awaitJob(ctx, tools.Host, unit)
	health, err := tools.Host.Systemd.Health(ctx, unit)
	if err != nil {
		return state{Unread: err.Error()}
	} else if !health.Exists {
		return state{Absent: true}
	}
	// Its status only repeats the word that it prints.
	answer, err := tools.Run(ctx, "systemctl", "is-enabled", "--", unit)
	if answer = strings.TrimSpace(answer); answer == "" && err != nil {
		return state{Unread: err.Error()}
	}
	running := health.State == "active" || health.State == "reloading" || health.State == "activating" && !strings.HasPrefix(health.SubState, "auto-restart")
	return state{Running: s.Pinned && running, Enabled: answer}
}

// awaitJob lets systemd start or stop a unit that it is about to, as after a reboot.
func awaitJob(ctx context.Context, h host.Host, unit string) {
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	_ = wait.Poll(ctx, wait.Steady(checkInterval), func() bool {
		activity, err := h.Systemd.Activity(ctx, unit)
		return err != nil || !activity.Queued
	})
}
