//go:build linux

package install

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/instance/cloudinit"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

// Booted reports whether the host is a machine that systemd has booted. A chroot
// or a container in which an image is built is none, and its IMDS is the builder's.
func Booted(h host.Host) bool {
	if !h.IsLive() || !h.Exists("/run/systemd/system") {
		return false
	}
	// A chroot may have the builder's /run mounted.
	initRoot, err := os.Stat("/proc/1/root")
	if err != nil {
		return errors.Is(err, fs.ErrPermission)
	}
	root, err := os.Stat("/")
	return err == nil && os.SameFile(root, initRoot)
}

// Adopt keeps the agent from ever treating the running instance as new. It
// returns a sentence about what it did.
func Adopt(ctx context.Context, h host.Host) (string, error) {
	id := cmp.Or(awsapi.RunningInstance(ctx), cloudinit.InstanceID(h))
	if id == "" {
		return "Neither IMDS nor cloud-init names an instance here, so none is marked as adopted.", nil
	}
	if kept, damaged := journal.Load(h, id); kept != nil || damaged != nil {
		return "Kept the journal of " + id + ".", nil
	}
	j := journal.New(id)
	j.Adopt("liftoff was installed after this instance had booted")
	if err := j.Save(h); err != nil {
		return "", err
	}
	return "Adopted " + id + ": its later boots run nothing and signal nothing.", j.MarkCurrent(h)
}
