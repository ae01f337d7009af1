//go:build linux

package disks

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/instance/host"
)

var errAbsent = errors.New("is not there")

// MappingItem is where the metadata has the device for a name such as ephemeral0.
func MappingItem(name string) string { return "block-device-mapping/" + name }

// locate returns the path of a device, by a name that the user would know.
func (s System) locate(ctx context.Context, name string) (found string, err error) {
	if !path.IsAbs(name) {
		mapped, err := s.Metadata(ctx, MappingItem(name))
		if err != nil {
			return "", err
		}
		if mapped = strings.TrimSpace(mapped); mapped == "" {
			return "", fmt.Errorf("%s %w: the instance's block device mapping lacks it", name, errAbsent)
		}
		name = "/dev/" + path.Base(mapped)
	}
	// What EC2 calls sdb, Xen calls xvdb.
	names := []string{name}
	if rest, ok := strings.CutPrefix(name, "/dev/sd"); ok {
		names = append(names, "/dev/xvd"+rest)
	} else if rest, ok := strings.CutPrefix(name, "/dev/xvd"); ok {
		names = append(names, "/dev/sd"+rest)
	}
	return s.await(ctx, name, func() (string, error) {
		for _, name := range names {
			if _, err := os.Stat(s.Host.Path(name)); err == nil {
				return name, nil
			}
		}
		return "", nil
	})
}

// locatePartition prefers a name like the disk's: the kernel's may change in the next boot.
func (s System) locatePartition(ctx context.Context, disk string, number int) (string, error) {
	return s.await(ctx, fmt.Sprintf("partition %d of %s", number, disk), func() (string, error) {
		partitions := blockAt(disk).partitions()
		i := slices.IndexFunc(partitions, func(p block) bool { return p.number() == number })
		if i < 0 {
			return "", nil
		}
		suffix := strconv.Itoa(number)
		for _, name := range []string{disk + suffix, disk + "p" + suffix, disk + "-part" + suffix, partitions[i].node()} {
			if blockAt(name) == partitions[i] {
				return name, nil
			}
		}
		return "", nil
	})
}

// locateSource finds the device that an entry mounts. It is "" if there is none, as for NFS.
func (s System) locateSource(ctx context.Context, mount ccsubset.Mount) (string, error) {
	if tag, _, _ := strings.Cut(mount.Source, "="); slices.Contains([]string{"LABEL", "UUID", "PARTLABEL", "PARTUUID"}, tag) {
		return s.await(ctx, mount.Source, func() (string, error) {
			out, err := s.Run(ctx, "blkid", "--cache-file=/dev/null", "--list-one", "--output=device", "--match-token", mount.Source)
			if host.ExitedWith(err, 2) {
				return "", nil
			}
			return strings.TrimSpace(out), err
		})
	}
	if mount.Device.Name == "" {
		return "", nil
	}
	device, err := s.locate(ctx, mount.Device.Name)
	switch number := mount.Device.Partition; {
	case err != nil:
		return "", err
	case number > 0:
		return s.locatePartition(ctx, device, number)
	case number < 0 && slices.ContainsFunc(blockAt(device).partitions(), func(p block) bool { return p.number() == 1 }):
		return s.locatePartition(ctx, device, 1)
	}
	return device, nil
}

// await looks until something is found: a volume may be attached after the boot has begun.
func (s System) await(ctx context.Context, what string, look func() (string, error)) (string, error) {
	deadline := time.Now().Add(s.Patience)
	found, err := look()
	if found == "" && err == nil && s.Patience > 0 {
		s.Waiting(what + " to appear")
		defer s.Waiting("")
	}
	for found == "" && err == nil {
		if !time.Now().Before(deadline) {
			return "", fmt.Errorf("%s %w after %v", what, errAbsent, s.Patience)
		}
		if !wait.Sleep(ctx, 100*time.Millisecond) {
			return "", fmt.Errorf("waiting for %s: %w", what, context.Cause(ctx))
		}
		found, err = look()
	}
	return found, err
}

// atOnce is the same system, with no patience for devices.
func (s System) atOnce() System {
	s.Patience = 0
	return s
}
