//go:build linux

package disks

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"

	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/instance/host"
)

// entry is a mount whose device has been found.
type entry struct {
	ccsubset.Mount
	// device is empty if the source is none, as with NFS.
	device string
}

// Mount mounts each entry, makes the swap file, and only then writes fstab: an
// entry that does not work could stop the next boot.
func (s System) Mount(ctx context.Context, mounts []ccsubset.Mount, swap ccsubset.SwapFile) error {
	table, err := s.readFstab()
	if err != nil {
		return err
	}
	entries, err := s.resolve(ctx, mounts, table)
	if err != nil {
		return err
	}
	var lines []ccsubset.Mount
	for _, e := range entries {
		if err := s.activate(ctx, e); err == nil {
			lines = append(lines, e.Mount)
		} else if e.Asked || ctx.Err() != nil {
			return fmt.Errorf("%s: %w", e, err)
		} else {
			// An instance store may come without a file system.
			s.Note(fmt.Sprintf("the default mount of %s is left out: %v", e, err))
		}
	}
	if swap.Path != "" {
		if err := s.swapToFile(ctx, swap); err != nil {
			return fmt.Errorf("swap: %w", err)
		}
		line := ccsubset.Mount{Source: swap.Path, Target: "none", Type: "swap", Options: "sw", Dump: "0", Pass: "0"}
		if !table.covers(line) {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return s.writeFstab(ctx, table, lines)
}

// String shows no other source than a device: a server's may hold a password.
func (e entry) String() string {
	switch {
	case e.device == "":
		return e.Target
	case e.Type == "swap":
		return e.device + " as swap"
	}
	return e.device + " on " + e.Target
}

// resolve finds the devices, and drops the entries that do not apply.
func (s System) resolve(ctx context.Context, mounts []ccsubset.Mount, table fstab) (entries []entry, err error) {
	var seen []entry
	for i, mount := range mounts {
		cancelled := slices.ContainsFunc(mounts[i:], func(m ccsubset.Mount) bool { return m.Target == "" && m.Source == mount.Source })
		needed, finder := mount.Asked && !cancelled && !hasOption(mount, "noauto"), s
		if !needed {
			finder = s.atOnce()
		}
		device, err := finder.locateSource(ctx, mount)
		if errors.Is(err, errAbsent) && !needed {
			if !mount.Asked || cancelled {
				continue
			}
		} else if err != nil {
			return nil, err
		}
		if path.IsAbs(mount.Device.Name) && device == "" && mount.Device.Partition <= 0 {
			mount.Source = mount.Device.Name
		} else if mount.Device.Name != "" && device != "" {
			mount.Source = device
		}
		e := entry{mount, device}
		taken := func(other entry) bool { return e.sameSource(other) || e.Type != "swap" && e.Target == other.Target }
		switch {
		case e.Target == "":
			entries = slices.DeleteFunc(entries, e.sameSource)
		case e.Fallback && slices.ContainsFunc(seen, taken), !e.Asked && table.covers(mount):
		default:
			entries = append(entries, e)
		}
		seen = append(seen, e)
	}
	return entries, nil
}

func (e entry) sameSource(other entry) bool {
	device := blockAt(e.device)
	return e.Source == other.Source || device != "" && device == blockAt(other.device)
}

func hasOption(mount ccsubset.Mount, option string) bool {
	return slices.Contains(strings.Split(mount.Options, ","), option)
}

func (s System) activate(ctx context.Context, e entry) error {
	if e.Type == "swap" {
		if hasOption(e.Mount, "noauto") {
			return nil
		}
		return s.swapOn(ctx, e)
	}
	if err := s.makeFolder(e.Target); err != nil || hasOption(e.Mount, "noauto") {
		return err
	}
	// Given a table, mount passes over what is mounted already, and the options,
	// which may hold a password, stay out of its arguments.
	const table = "/run/liftoff.fstab"
	if err := s.Host.WriteFile(table, []byte(fstabLine(e.Mount)), 0o600); err != nil {
		return err
	}
	err := s.Do(ctx, "mount", "--all", "--fstab", table)
	if err != nil && e.device != "" {
		if found, unread := s.inspect(ctx, e.device); unread == nil && found.isBlank() {
			err = fmt.Errorf("it holds no file system, which fs_setup can make: %w", err)
		}
	}
	if err := errors.Join(err, s.Host.Remove(table)); err != nil {
		return err
	}
	// With nofail, mount succeeds without its source.
	mounted, err := mountinfo.Mounted(e.Target)
	if err == nil && !mounted {
		return errors.New("mount succeeded, but nothing is mounted there")
	}
	return err
}

// makeFolder leaves one that is there as it is, but refuses a way through a planted link.
func (s System) makeFolder(name string) error {
	switch _, err := s.Host.ReadGuarded(name); {
	case errors.Is(err, fs.ErrNotExist):
		return s.Host.PlaceFolder(name, 0o755, host.Owner{})
	case errors.Is(err, host.ErrPlantedLink):
		return err
	}
	return nil
}
