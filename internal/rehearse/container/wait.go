package container

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/liftoff/liftoff/internal/base/wait"
)

var often = wait.Steady(10 * time.Millisecond)

// WaitOff waits until the guest is off. It fails if the guest crashed.
func (g *Guest) WaitOff(ctx context.Context) error {
	select {
	case <-g.Off():
		g.mu.Lock()
		defer g.mu.Unlock()
		return g.crash
	case <-ctx.Done():
		return fmt.Errorf("waiting for the guest to power off: %w", context.Cause(ctx))
	}
}

// WaitBoot waits until systemd runs in boot number n or a later one. The first is 1.
func (g *Guest) WaitBoot(ctx context.Context, n int) error {
	return g.waitFor(ctx, fmt.Sprint("boot ", n), func() bool {
		if g.Boots() < n {
			return false
		}
		pid, _ := g.leaderNow()
		return pid != 0
	})
}

// WaitFile waits, through reboots, until the guest has a file, and returns it.
func (g *Guest) WaitFile(ctx context.Context, path string) (data []byte, err error) {
	err = g.waitFor(ctx, path, func() bool {
		data, err = g.ReadFile(path)
		return err == nil
	})
	return data, err
}

// WaitCloudInit waits until cloud-init has ended, well or badly, in the present
// boot or a later one.
func (g *Guest) WaitCloudInit(ctx context.Context) error {
	_, err := g.WaitFile(ctx, "/run/cloud-init/result.json")
	return err
}

// waitFor fails with ErrOff as soon as the condition can no longer come true.
func (g *Guest) waitFor(ctx context.Context, what string, holds func() bool) error {
	var off error
	held := false
	stopped := wait.Poll(ctx, often, func() bool {
		_, off = g.leaderNow()
		held = holds()
		return held || off != nil
	})
	if err := cmp.Or(stopped, off); !held {
		return fmt.Errorf("waiting for %s: %w", what, err)
	}
	return nil
}
