//go:build linux

package disks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// content is what a device or a file is known to hold.
type content struct {
	path       string
	signatures []signature
	// partitions are those that the kernel knows.
	partitions []block
}

// signature marks a file system, a partition table, or a member of RAID, LVM or the like.
type signature struct{ Type, Label string }

// inspect reads the device itself. lsblk would answer from udev's memory, and blkid
// says nothing of a device with two signatures.
func (s System) inspect(ctx context.Context, path string) (content, error) {
	out, err := s.Run(ctx, "wipefs", "--no-act", "--json", path)
	var list struct{ Signatures []signature }
	if err == nil && out != "" {
		err = json.Unmarshal([]byte(out), &list)
	}
	if err != nil {
		return content{}, fmt.Errorf("finding out what %s holds: %w", path, err)
	}
	return content{path, slices.Compact(list.Signatures), blockAt(path).partitions()}, nil
}

func (c content) isBlank() bool { return len(c.signatures) == 0 && len(c.partitions) == 0 }

func (c content) has(kind string) bool {
	return slices.ContainsFunc(c.signatures, func(s signature) bool { return s.Type == kind })
}

func (c content) String() string {
	var found []string
	for _, s := range c.signatures {
		switch {
		case s.Type == "PMBR" && c.has("gpt"):
		case s.Type == "gpt":
			found = append(found, "a gpt partition table")
		case s.Type == "dos":
			found = append(found, "an mbr partition table")
		case s.Label != "":
			found = append(found, fmt.Sprintf("%s labelled %q", s.Type, s.Label))
		default:
			found = append(found, s.Type)
		}
	}
	if len(c.partitions) > 0 {
		found = append(found, fmt.Sprintf("%d partition(s)", len(c.partitions)))
	}
	return strings.Join(found, " and ")
}

// clear makes a device blank, or says why it may not. Every change of a device's
// content starts here.
func (s System) clear(ctx context.Context, c content, overwrite bool) error {
	if !c.isBlank() && !overwrite {
		return fmt.Errorf("%s holds %s, which is not what was asked for; only overwrite: true would destroy that", c.path, c)
	}
	// The kernel refuses this if the device or a partition of it is mounted in any
	// namespace, is swapped to, or is part of another device.
	claim, err := os.OpenFile(c.path, os.O_RDONLY|unix.O_EXCL, 0)
	if errors.Is(err, unix.EBUSY) {
		return fmt.Errorf("%s is mounted or otherwise in use, so it is left as it is", c.path)
	} else if err != nil {
		return err
	}
	if err := claim.Close(); err != nil || c.isBlank() {
		return err
	}
	wipe := []string{"wipefs", "--all", "--force"}
	for _, partition := range c.partitions {
		wipe = append(wipe, partition.node())
	}
	if err := s.Do(ctx, append(wipe, c.path)...); err != nil {
		return err
	}
	s.settle(ctx)
	if len(blockAt(c.path).partitions()) > 0 {
		err = s.Do(ctx, "partx", "--delete", c.path)
	}
	return err
}
