//go:build linux

// Package standalone does the work of cloud-init's stages, on an image where
// cloud-init is absent or disabled. It lists the tasks; the agent runs them.
package standalone

import (
	"context"
	"errors"
	"io"

	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/instance/host"
)

// ErrReboot is the answer of a task that has succeeded, and needs a reboot before the next.
var ErrReboot = errors.New("a reboot is required")

// Instance is what IMDS says about the machine.
type Instance struct {
	ID string
	// Hostname is the private DNS name, such as ip-10-0-0-10.ec2.internal.
	Hostname string
	// Keys is the launch key pair's public keys.
	Keys []string
	// Metadata reads any other item below meta-data/. One that is not there is "".
	Metadata func(ctx context.Context, item string) (string, error)
}

// Machine is an instance and what it is to become. The agent gives each action its own
// Log, which only root reads.
type Machine struct {
	host.Toolbox

	Instance Instance
	Settings ccsubset.Settings
	// Console is the serial console, which anyone with access to the account may read.
	Console io.Writer
	// SSHDReleased reports whether sshd may already have tried to start in this boot.
	SSHDReleased func() bool
}

// action is the work of a module, and is nil if the settings ask nothing of it. Its
// error is the cause of a FAILURE: it names the entry, holds no secret, and wraps
// the [*host.ToolError], if any, whose output becomes the log tail.
type action = func(context.Context) error
