package host

import (
	"errors"

	"golang.org/x/sys/unix"
)

// SetHostname names the running kernel, which only a live host has. It needs no D-Bus.
func (h Host) SetHostname(name string) error {
	if !h.IsLive() {
		return errors.ErrUnsupported
	}
	return unix.Sethostname([]byte(name))
}
