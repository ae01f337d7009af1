//go:build linux

package disks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/instance/host"
)

func (s System) swapOn(ctx context.Context, e entry) error {
	source := cmp.Or(e.device, e.Source)
	if s.swapsTo(source) {
		return nil
	}
	// With nofail, swapon would succeed without its source.
	if _, err := os.Stat(source); err != nil {
		return err
	}
	return s.Do(ctx, "swapon", "--options", e.Options, "--", source)
}

func (s System) swapsTo(name string) bool {
	want, err := os.Stat(s.Host.Path(name))
	if err != nil {
		return false
	}
	// A kernel without swap has no list.
	list, _ := s.Host.ReadFile("/proc/swaps")
	for line := range strings.Lines(string(list)) {
		active, _, _ := strings.Cut(line, " ")
		if info, err := os.Stat(s.Host.Path(strings.ReplaceAll(active, `\040`, " "))); err == nil && os.SameFile(info, want) {
			return true
		}
	}
	return false
}

func (s System) swapToFile(ctx context.Context, file ccsubset.SwapFile) error {
	if s.swapsTo(file.Path) {
		s.Note(file.Path + " is in use as swap already, and keeps its size")
		return nil
	}
	if err := s.makeFolder(path.Dir(file.Path)); err != nil {
		return err
	}
	if info, err := os.Lstat(file.Path); err == nil {
		if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file; swap to a device with fs_setup and mounts", file.Path)
		}
		found, err := s.inspect(ctx, file.Path)
		if err != nil {
			return err
		}
		if info.Size() > 0 && !found.isOnly("swap") {
			return fmt.Errorf("%s is there and is no swap file, so it is left as it is", file.Path)
		}
		if err := s.Host.Remove(file.Path); err != nil {
			return err
		}
	}
	// Under its own name, a file that was left half made would pass for someone's data.
	draft := file.Path + ".liftoff-new"
	if err := errors.Join(s.makeSwapFile(ctx, draft, file), s.Host.Remove(draft)); err != nil {
		return err
	}
	return s.swapOn(ctx, entry{Mount: ccsubset.Mount{Source: file.Path, Options: "sw"}})
}

func (s System) makeSwapFile(ctx context.Context, draft string, file ccsubset.SwapFile) error {
	if err := s.Host.Place(host.File{Path: draft, Mode: 0o600}); err != nil {
		return err
	}
	var disk unix.Statfs_t
	var system unix.Sysinfo_t
	if err := errors.Join(unix.Statfs(draft, &disk), unix.Sysinfo(&system)); err != nil {
		return err
	}
	free := int64(disk.Bfree) * disk.Frsize
	size := cmp.Or(file.Size, suitableSwap(int64(system.Totalram)*int64(system.Unit), free, file.Limit)) &^ (1<<20 - 1)
	if size == 0 || size > free {
		return fmt.Errorf("%s needs %d MiB, and %d MiB are free", file.Path, max(size>>20, 1), free>>20)
	}
	var commands [][]string
	if disk.Type == unix.BTRFS_SUPER_MAGIC {
		// The kernel does not swap to a file that is copied on write.
		commands = append(commands, []string{"chattr", "+C", draft})
	}
	for _, command := range append(commands,
		[]string{"fallocate", "--posix", "--length", strconv.FormatInt(size, 10), draft},
		[]string{"mkswap", draft},
		[]string{"mv", "--no-target-directory", draft, file.Path},
	) {
		if err := s.Do(ctx, command...); err != nil {
			return err
		}
	}
	return nil
}

// suitableSwap is the size that cloud-init gives for "auto".
func suitableSwap(memory, free, limit int64) int64 {
	const gib = 1 << 30
	size := min(memory, 4*gib)
	if memory >= 16*gib {
		size = int64(math.Round(math.Sqrt(float64(memory)/gib))) * gib
	}
	if limit == 0 {
		return min(size, free/4)
	}
	return min(size, limit, free/10*9)
}
