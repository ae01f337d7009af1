//go:build linux

package disks

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// sector is the unit of sysfs, whatever the device's own is.
const sector = 512

// block is a disk's or a partition's folder in sysfs, or empty for anything else.
// Asking the kernel takes no process, and no guess at how partitions are named.
type block string

func blockAt(node string) block {
	var stat unix.Stat_t
	if unix.Stat(node, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFBLK {
		return ""
	}
	return blockNumbered(int(unix.Major(stat.Rdev)), int(unix.Minor(stat.Rdev)))
}

func blockNumbered(major, minor int) block {
	folder, _ := filepath.EvalSymlinks(fmt.Sprintf("/sys/dev/block/%d:%d", major, minor))
	return block(folder)
}

// attribute is 0 if the device has none of that name.
func (b block) attribute(name string) int64 {
	if b == "" {
		return 0
	}
	text, _ := os.ReadFile(string(b) + "/" + name)
	number, _ := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	return number
}

func (b block) node() string { return "/dev/" + filepath.Base(string(b)) }
func (b block) size() int64  { return b.attribute("size") * sector }
func (b block) start() int64 { return b.attribute("start") * sector }

// number is 0 for a whole disk.
func (b block) number() int { return int(b.attribute("partition")) }

// disk is the one that holds a partition.
func (b block) disk() block { return block(filepath.Dir(string(b))) }

func (b block) partitions() (partitions []block) {
	entries, _ := os.ReadDir(string(b))
	for _, entry := range entries {
		if child := b + block("/"+entry.Name()); entry.IsDir() && child.number() > 0 {
			partitions = append(partitions, child)
		}
	}
	slices.SortFunc(partitions, func(x, y block) int { return cmp.Compare(x.number(), y.number()) })
	return partitions
}

// roomAfter is the free space that follows a partition.
func (b block) roomAfter() int64 {
	limit := b.disk().size()
	for _, other := range b.disk().partitions() {
		if other.start() > b.start() {
			limit = min(limit, other.start())
		}
	}
	return limit - b.start() - b.size()
}
