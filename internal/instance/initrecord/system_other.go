//go:build !linux

package initrecord

import (
	"time"

	"github.com/liftoff/liftoff/internal/instance/host"
)

// Uptime is the clock of a [Run]. No agent reads it on this system.
func Uptime() time.Duration { return time.Duration(time.Now().UnixNano()) }

func isAlive(int) bool              { return true }
func cloudInitID(host.Host) string  { return "" }
func inLoginSession(host.Host) bool { return false }
