package host

import (
	"context"
	"errors"
	"path"
	"time"
)

// ErrNoSystemd is the answer of a host on which no service manager runs.
var ErrNoSystemd = errors.New("systemd is not running here")

// Systemd is what liftoff needs of the service manager.
type Systemd interface {
	// Activity is cheap enough to poll.
	Activity(ctx context.Context, unit string) (Activity, error)
	Health(ctx context.Context, unit string) (Health, error)
	Shutdown(ctx context.Context) (Shutdown, error)
	Reload(ctx context.Context) error
	// Start returns when the unit has started, or has failed to.
	Start(ctx context.Context, unit string) error
	// QueueRestart returns at once.
	QueueRestart(ctx context.Context, unit string) error
	// Revive forgets that a unit has failed, and queues its start.
	Revive(ctx context.Context, unit string) error
	Reboot(ctx context.Context) error
}

// Activity is what a unit is doing.
type Activity struct {
	// State is systemd's ActiveState, such as active, activating or failed.
	State string
	// Queued is whether systemd has a job for the unit.
	Queued bool
}

// Busy reports whether the unit is starting, or is yet to.
func (a Activity) Busy() bool { return a.Queued || a.State == "activating" }

// Health is how well a unit is running.
type Health struct {
	Exists          bool
	State, SubState string
	// ActiveFor is the time since the unit last became active.
	ActiveFor time.Duration
	Restarts  uint32
	// Completed is whether a oneshot service has run to a successful end.
	Completed bool
}

// Shutdown is where a machine is heading.
type Shutdown string

// The ways in which a machine goes down.
const (
	StayingUp   Shutdown = ""
	Rebooting   Shutdown = "reboot"
	PoweringOff Shutdown = "poweroff"
)

type noSystemd struct{}

func (noSystemd) Activity(context.Context, string) (Activity, error) { return Activity{}, ErrNoSystemd }
func (noSystemd) Health(context.Context, string) (Health, error)     { return Health{}, ErrNoSystemd }
func (noSystemd) Shutdown(context.Context) (Shutdown, error)         { return StayingUp, ErrNoSystemd }
func (noSystemd) Reload(context.Context) error                       { return ErrNoSystemd }
func (noSystemd) Start(context.Context, string) error                { return ErrNoSystemd }
func (noSystemd) QueueRestart(context.Context, string) error         { return ErrNoSystemd }
func (noSystemd) Revive(context.Context, string) error               { return ErrNoSystemd }
func (noSystemd) Reboot(context.Context) error                       { return ErrNoSystemd }

func wantedLink(unitFile string) string {
	return "/etc/systemd/system/multi-user.target.wants/" + path.Base(unitFile)
}

// Enable has a unit start at each boot. Like Disable it needs no systemd, and so works on an image.
func (h Host) Enable(unitFile string) error { return h.Symlink(unitFile, wantedLink(unitFile)) }

// Disable undoes Enable.
func (h Host) Disable(unitFile string) error { return h.Remove(wantedLink(unitFile)) }

// IsEnabled reports whether the unit is there, and enabled.
func (h Host) IsEnabled(unitFile string) bool {
	return h.Exists(unitFile) && h.Exists(wantedLink(unitFile))
}
