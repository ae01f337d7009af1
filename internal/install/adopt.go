//go:build linux

package install

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/liftoff/liftoff/internal/awsapi"
	"github.com/liftoff/liftoff/internal/cloudinit"
	"github.com/liftoff/liftoff/internal/host"
	"github.com/liftoff/liftoff/internal/journal"
)

// metadataWait is short, because image builders that are not on EC2 pay it.
const metadataWait = 3 * time.Second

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
	ctx, cancel := context.WithTimeout(ctx, metadataWait)
	defer cancel()
	instance, err := awsapi.New(awsapi.Config{}).Instance(ctx)
	if err != nil {
		instance.ID = cloudinit.InstanceID(h)
	}
	if instance.ID == "" {
		return "Neither IMDS nor cloud-init names an instance here, so none is marked as adopted.", nil
	}
	if h.Exists(journal.StoredAt(instance.ID)) {
		return "Kept the journal of " + instance.ID + ".", nil
	}
	j := journal.New(instance.ID)
	j.Adopt("liftoff was installed after this instance had booted")
	if err := j.Save(h); err != nil {
		return "", err
	}
	return "Adopted " + instance.ID + ": its later boots run nothing and signal nothing.", j.MarkCurrent(h)
}
