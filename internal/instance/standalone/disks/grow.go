//go:build linux

package disks

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/sys/mountinfo"

	"github.com/liftoff/liftoff/internal/instance/host"
)

const (
	// partitionSlack is what growpart leaves alone, and the spare copy of a gpt table.
	partitionSlack = 1<<20 + 34*sector
	// fileSystemSlack is more than a full file system leaves at the end of its device.
	fileSystemSlack = 16 << 20
)

// GrowPartition extends a partition, named by its device or by a folder on it,
// over the free space that follows. It starts no process if there is none.
func (s System) GrowPartition(ctx context.Context, name string, asked bool) error {
	partition, err := s.blockNamed(ctx, name)
	if errors.Is(err, errAbsent) || errors.Is(err, fs.ErrNotExist) {
		// It may be yet to be made or mounted, and grows in the boots that find it.
		if asked {
			s.Note("growpart: " + name + " is not there in this boot, so it has not grown")
		}
		return nil
	} else if err != nil || partition == "" {
		return err
	}
	if layers, _ := os.ReadDir(string(partition) + "/slaves"); len(layers) > 0 {
		return s.cannotGrow(asked, name+" is on LVM, RAID or an encrypted device, whose partitions are not grown")
	}
	if partition.number() == 0 || partition.roomAfter() <= partitionSlack {
		return nil
	}
	if !s.Host.Has("growpart") {
		return s.cannotGrow(asked, partition.node()+" has room to grow, but growpart is not installed")
	}
	before := partition.size()
	out, err := s.Run(ctx, "growpart", partition.disk().node(), strconv.Itoa(partition.number()))
	if host.ExitedWith(err, 1) && strings.Contains(out, "NOCHANGE") {
		// An mbr table ends at 2 TiB, for one.
		s.Note("growpart: the table of " + partition.disk().node() + " does not let " + partition.node() + " grow")
		return nil
	} else if err != nil {
		return err
	}
	s.settle(ctx)
	if partition.size() <= before {
		return fmt.Errorf("growpart succeeded, but the kernel sees %s at its old size", partition.node())
	}
	return nil
}

func (s System) blockNamed(ctx context.Context, name string) (block, error) {
	if strings.HasPrefix(name, "/dev/") {
		node, err := s.atOnce().locate(ctx, name)
		return blockAt(node), err
	}
	mount, err := mountHolding(name)
	if err != nil {
		return "", err
	}
	return blockUnder(mount), nil
}

// GrowFileSystem extends the one that holds a folder over its whole device. It
// starts no process if that is so already.
func (s System) GrowFileSystem(ctx context.Context, folder string, asked bool) error {
	mount, err := mountHolding(folder)
	if err != nil {
		return err
	}
	device := blockUnder(mount)
	if device == "" || slices.Contains(strings.Split(mount.Options, ","), "ro") {
		return nil
	}
	size, command, err := measure(mount, device.node())
	switch {
	case err != nil:
		return err
	case command == nil:
		return s.cannotGrow(asked, "a file system of type "+mount.FSType+" is not grown")
	case device.size()-size < fileSystemSlack:
		return nil
	case !s.Host.Has(command[0]):
		return s.cannotGrow(asked, fmt.Sprintf("the file system at %s has room to grow, but %s is not installed", folder, command[0]))
	}
	return s.Do(ctx, command...)
}

func (s System) cannotGrow(asked bool, why string) error {
	if asked {
		return errors.New(why)
	}
	s.Note(why)
	return nil
}

// measure returns the size in a file system's superblock, and the command that
// grows it. statfs would not do: it leaves out an unknown overhead.
func measure(mount *mountinfo.Info, node string) (size int64, grow []string, err error) {
	device, err := os.Open(node)
	if err != nil {
		return 0, nil, err
	}
	defer device.Close()
	super, little, big := make([]byte, 512), binary.LittleEndian, binary.BigEndian
	switch mount.FSType {
	case "ext2", "ext3", "ext4":
		_, err = device.ReadAt(super, 1<<10)
		blocks := int64(little.Uint32(super[0x4:]))
		if is64Bit := little.Uint32(super[0x60:])&0x80 != 0; is64Bit {
			blocks |= int64(little.Uint32(super[0x150:])) << 32
		}
		return blocks << (10 + little.Uint32(super[0x18:])), []string{"resize2fs", node}, err
	case "xfs":
		_, err = device.ReadAt(super, 0)
		return int64(big.Uint32(super[4:])) * int64(big.Uint64(super[8:])), []string{"xfs_growfs", mount.Mountpoint}, err
	case "btrfs":
		// This is the device's own item: its id, then its size.
		_, err = device.ReadAt(super, 64<<10+0xc9)
		whole := fmt.Sprintf("%d:max", little.Uint64(super))
		return int64(little.Uint64(super[8:])), []string{"btrfs", "filesystem", "resize", whole, mount.Mountpoint}, err
	}
	return 0, nil, nil
}

func mountHolding(name string) (holder *mountinfo.Info, err error) {
	if name, err = filepath.EvalSymlinks(name); err != nil {
		return nil, err
	}
	mounts, err := mountinfo.GetMounts(nil)
	if err != nil {
		return nil, err
	}
	// In a chroot nothing may be listed.
	holder = &mountinfo.Info{}
	for _, mount := range mounts {
		if strings.HasPrefix(name+"/", strings.TrimSuffix(mount.Mountpoint, "/")+"/") && len(mount.Mountpoint) >= len(holder.Mountpoint) {
			holder = mount
		}
	}
	return holder, nil
}

// blockUnder goes by number, since the source may be shown as /dev/root. It is
// empty in a container, which may have a folder of its host's disk, but not the disk.
func blockUnder(mount *mountinfo.Info) block {
	if mount.FSType == "btrfs" && mount.Source == "/dev/root" {
		// The number of a btrfs mount is no device's.
		if members, _ := filepath.Glob("/sys/fs/btrfs/*/devices/*"); len(members) == 1 {
			return blockAt("/dev/" + filepath.Base(members[0]))
		}
	}
	if mount.FSType == "btrfs" {
		return blockAt(mount.Source)
	}
	if device := blockNumbered(mount.Major, mount.Minor); blockAt(device.node()) == device {
		return device
	}
	return ""
}
