package host

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-systemd/v22/dbus"
	"github.com/coreos/go-systemd/v22/util"
	"golang.org/x/sys/unix"
)

// queryTimeout keeps a busy or re-executing systemd from stalling the caller.
const queryTimeout = 2 * time.Second

// systemBus talks to systemd on its private socket, which is there in early
// boot, before the D-Bus daemon is.
type systemBus struct {
	lock sync.Mutex
	conn *dbus.Conn
}

// call drops the connection after any error: upgrading systemd closes it.
func (b *systemBus) call(ctx context.Context, use func(*dbus.Conn) error) error {
	b.lock.Lock()
	defer b.lock.Unlock()
	if b.conn == nil {
		if !util.IsRunningSystemd() {
			return ErrNoSystemd
		}
		// A connection lives as long as the context that made it.
		lifetime, end := context.WithCancel(context.Background())
		stop := context.AfterFunc(ctx, end)
		conn, err := dbus.NewSystemdConnectionContext(lifetime)
		stop()
		if err != nil {
			end()
			return fmt.Errorf("connect to systemd: %w", err)
		}
		b.conn = conn
	}
	err := use(b.conn)
	if err != nil {
		b.conn.Close()
		b.conn = nil
	}
	return err
}

// query asks twice, because the first answer after a lost connection is an error.
func query[T any](ctx context.Context, b *systemBus, ask func(context.Context, *dbus.Conn) (T, error)) (answer T, err error) {
	for range 2 {
		bounded, cancel := context.WithTimeout(ctx, queryTimeout)
		err = b.call(bounded, func(conn *dbus.Conn) (err error) {
			answer, err = ask(bounded, conn)
			return err
		})
		cancel()
		if err == nil {
			break
		}
	}
	return answer, err
}

func (b *systemBus) Activity(ctx context.Context, unit string) (Activity, error) {
	return query(ctx, b, func(ctx context.Context, conn *dbus.Conn) (activity Activity, err error) {
		// The job first: a unit that moves on between the two reads still looks busy.
		var job struct {
			ID   uint32
			Path string
		}
		for _, property := range []struct {
			name string
			into any
		}{{"Job", &job}, {"ActiveState", &activity.State}} {
			read, err := conn.GetUnitPropertyContext(ctx, unit, property.name)
			if err == nil {
				err = read.Value.Store(property.into)
			}
			if err != nil {
				return activity, err
			}
		}
		activity.Queued = job.ID != 0
		return activity, nil
	})
}

func (b *systemBus) Health(ctx context.Context, unit string) (Health, error) {
	return query(ctx, b, func(ctx context.Context, conn *dbus.Conn) (Health, error) {
		properties, err := conn.GetAllPropertiesContext(ctx, unit)
		if err != nil {
			return Health{}, err
		}
		var now unix.Timespec
		if err := unix.ClockGettime(unix.CLOCK_MONOTONIC, &now); err != nil {
			return Health{}, err
		}
		// A property that this kind of unit lacks reads as zero.
		text := func(name string) string { s, _ := properties[name].(string); return s }
		moment := func(name string) time.Duration {
			microseconds, _ := properties[name].(uint64)
			return time.Duration(microseconds) * time.Microsecond
		}
		restarts, _ := properties["NRestarts"].(uint32)
		return Health{
			Exists:    text("LoadState") != "not-found",
			State:     text("ActiveState"),
			SubState:  text("SubState"),
			ActiveFor: time.Duration(now.Nano()) - moment("ActiveEnterTimestampMonotonic"),
			Restarts:  restarts,
			Completed: text("Type") == "oneshot" && text("Result") == "success" &&
				text("ActiveState") != "activating" && moment("ExecMainExitTimestampMonotonic") > 0,
		}, nil
	})
}

func (b *systemBus) Shutdown(ctx context.Context) (Shutdown, error) {
	return query(ctx, b, func(ctx context.Context, conn *dbus.Conn) (Shutdown, error) {
		jobs, err := conn.ListJobsContext(ctx)
		for _, job := range jobs {
			switch target, _ := strings.CutSuffix(job.Unit, ".target"); target {
			case "reboot", "kexec", "soft-reboot":
				return Rebooting, nil
			case "poweroff", "halt", "exit":
				return PoweringOff, nil
			}
		}
		return StayingUp, err
	})
}

func (b *systemBus) Reload(ctx context.Context) error {
	return b.call(ctx, func(conn *dbus.Conn) error { return conn.ReloadContext(ctx) })
}

func (b *systemBus) Start(ctx context.Context, unit string) error {
	return b.call(ctx, func(conn *dbus.Conn) error {
		ended := make(chan string, 1)
		if _, err := conn.StartUnitContext(ctx, unit, "replace", ended); err != nil {
			return err
		}
		select {
		case result := <-ended:
			if result != "done" {
				return fmt.Errorf("%s did not start (%s)", unit, result)
			}
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

func (b *systemBus) QueueRestart(ctx context.Context, unit string) error {
	_, err := query(ctx, b, func(ctx context.Context, conn *dbus.Conn) (int, error) {
		return conn.RestartUnitContext(ctx, unit, "replace", nil)
	})
	return err
}

func (b *systemBus) Revive(ctx context.Context, unit string) error {
	_, err := query(ctx, b, func(ctx context.Context, conn *dbus.Conn) (int, error) {
		if err := conn.ResetFailedUnitContext(ctx, unit); err != nil {
			return 0, err
		}
		return conn.StartUnitContext(ctx, unit, "replace", nil)
	})
	return err
}

func (b *systemBus) Reboot(ctx context.Context) error {
	_, err := query(ctx, b, func(ctx context.Context, conn *dbus.Conn) (int, error) {
		return conn.StartUnitContext(ctx, "reboot.target", "replace-irreversibly", nil)
	})
	return err
}
