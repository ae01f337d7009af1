//go:build linux

package standalone

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/instance/host"
)

// Closing is the work that must wait until the signal has left.
func (m *Machine) Closing() []Task {
	power := m.Settings.Power
	if power.Mode == "" || power.Mode == "reboot" {
		return nil
	}
	return slices.Collect(module("power_state", m.ifConditionHolds(func(ctx context.Context) error {
		return m.Do(ctx, "shutdown", "--"+power.Mode, "--", fmt.Sprintf("+%d", power.Minutes), power.Message)
	})))
}

// rebootAtTheEnd waits out the delay itself, since the verdict comes after the reboot.
func (m *Machine) rebootAtTheEnd() action {
	power := m.Settings.Power
	if power.Mode != "reboot" {
		return nil
	}
	return m.ifConditionHolds(func(ctx context.Context) error {
		if power.Message != "" {
			fmt.Fprintln(m.Console, power.Message)
		}
		m.Waiting("the delay of its reboot")
		if !wait.Sleep(ctx, time.Duration(power.Minutes)*time.Minute) {
			return ctx.Err()
		}
		return ErrReboot
	})
}

// ifConditionHolds takes exit status 1 for no, and any other failure for a broken condition.
func (m *Machine) ifConditionHolds(work action) action {
	if m.Settings.Power.Condition == "" {
		return work
	}
	return func(ctx context.Context) error {
		_, err := m.RunWith(ctx, m.Settings.Power.Condition+"\n", "sh")
		if host.ExitedWith(err, 1) {
			return nil
		} else if err != nil {
			return fmt.Errorf("its condition is neither true nor false: %w", err)
		}
		return work(ctx)
	}
}
