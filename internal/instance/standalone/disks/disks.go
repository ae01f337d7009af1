//go:build linux

// Package disks grows, partitions, formats and mounts block devices with the
// system's own tools. It changes a device that holds data only if told to
// overwrite it, and one that is in use never.
package disks

import (
	"context"
	"time"

	"github.com/liftoff/liftoff/internal/instance/host"
)

// System is a machine with disks.
type System struct {
	host.Toolbox

	Metadata func(ctx context.Context, item string) (string, error)
	// Patience is how long a device may take to appear.
	Patience time.Duration
}

// settle lets udev finish with a changed disk, whose partitions it removes and adds again.
func (s System) settle(ctx context.Context) {
	if s.Host.Has("udevadm") {
		// A timeout may be some other device's doing, and ours are checked before use.
		_ = s.Do(ctx, "udevadm", "settle", "--timeout=30")
	}
}
