//go:build linux

// Package disks grows, partitions, formats and mounts block devices with the
// system's own tools. It changes a device that holds data only if told to
// overwrite it, and one that is in use never.
package disks

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/liftoff/liftoff/internal/instance/host"
)

// System is a machine with disks. Its first fields are those of a standalone.Machine.
type System struct {
	Host          host.Host
	Env           []string
	Log           io.Writer
	Metadata      func(ctx context.Context, item string) (string, error)
	Note, Waiting func(string)
	// Patience is how long a device may take to appear.
	Patience time.Duration
}

func (s System) run(ctx context.Context, args ...string) (string, error) {
	return s.runWith(ctx, "", args...)
}

func (s System) runWith(ctx context.Context, input string, args ...string) (string, error) {
	// growpart keeps its backup there. This early, /tmp may be full or about to be emptied.
	env := slices.Concat(s.Env, []string{"TMPDIR=/run"})
	return s.Host.Run(ctx, host.Tool{Args: args, Input: []byte(input), Env: env, Log: s.Log})
}

// settle lets udev finish with a changed disk, whose partitions it removes and adds again.
func (s System) settle(ctx context.Context) {
	if s.Host.Has("udevadm") {
		// A timeout may be some other device's doing, and ours are checked before use.
		_, _ = s.run(ctx, "udevadm", "settle", "--timeout=30")
	}
}
