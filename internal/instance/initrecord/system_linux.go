package initrecord

import (
	"bytes"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/liftoff/liftoff/internal/instance/cloudinit"
	"github.com/liftoff/liftoff/internal/instance/host"
)

// Uptime is the clock of a [Run]. All processes share it, and user data cannot set it.
func Uptime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // Every kernel has this clock.
	return time.Duration(now.Nano())
}

func isAlive(pid int) bool { return pid > 0 && !errors.Is(unix.Kill(pid, 0), unix.ESRCH) }

func cloudInitID(h host.Host) string {
	if id := cloudinit.InstanceID(h); id != cloudinit.FallbackID {
		return id
	}
	return ""
}

// inLoginSession compares with the first process, because a container inherits
// the login of whoever started it. sudo and su keep their caller's.
func inLoginSession(h host.Host) bool {
	own, err := os.ReadFile(h.Path("/proc/self/loginuid"))
	first, firstErr := os.ReadFile(h.Path("/proc/1/loginuid"))
	return err == nil && firstErr == nil && !bytes.Equal(own, first)
}
