package ccsubset

import (
	"path"
	"strconv"
	"strings"
	"unicode"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Disks is what becomes of the block devices, in the order of its fields.
type Disks struct {
	Growth      Growth
	Tables      []Table
	FileSystems []FileSystem
	Mounts      []Mount
	Swap        SwapFile
}

// Growth is what is to fill its volume.
type Growth struct {
	// Partitions are named by their devices, or by folders that they hold.
	Partitions []string
	// Forced is whether they grow in spite of /etc/growroot-disabled.
	Forced bool
	// Root is whether the root file system grows to fill its device.
	Root bool
	// These tell the user's own request from a default.
	PartitionsAsked, RootAsked bool
}

// Device is a block device, with any alias resolved.
type Device struct {
	// Name is an absolute path, or a name in EC2's block device mapping.
	Name string
	// Partition is a number from 1, or one of the constants.
	Partition int
}

// The partitions that have no number.
const (
	// WholeDevice is no partition.
	WholeDevice = -iota
	// AnyPartition is one with the right file system, or else the first that is free.
	// To mount, it is the first partition, or the device if it has none.
	AnyPartition
	// AutoPartition is the same, but the label must match too.
	AutoPartition
)

var (
	mappedName = lazyregexp.New(`^(ami|root|swap|(ephemeral|ebs)\d+)$`)
	kernelName = lazyregexp.New(`^((s|h|v|xv)d[a-z]+\d*|sr\d+|nvme\d+n\d+(p\d+)?)$`)
)

func readDisks(top value) Disks {
	names := readDeviceAliases(top.get("device_aliases"))
	return Disks{
		Growth:      readGrowth(top.get("growpart"), top.get("resize_rootfs")),
		Tables:      readTables(top.get("disk_setup"), names),
		FileSystems: readFileSystems(top.get("fs_setup"), names),
		Mounts:      readMounts(top.get("mounts"), top.get("mount_default_fields"), names),
		Swap:        readSwapFile(top.get("swap")),
	}
}

func readGrowth(growpart, resize value) Growth {
	growth := Growth{
		Partitions:      []string{"/"},
		Forced:          growpart.get("ignore_growroot_disabled").flag(false),
		Root:            resize.text() == "noblock" || resize.flag(true),
		PartitionsAsked: growpart.isTheUsers(),
		RootAsked:       resize.isTheUsers(),
	}
	if devices := growpart.get("devices"); devices.isSet() {
		growth.Partitions = nil
		for _, name := range devices.texts() {
			if !path.IsAbs(name) {
				devices.mustBe("a list of absolute paths")
				continue
			}
			growth.Partitions = append(growth.Partitions, path.Clean(name))
		}
	}
	switch mode := growpart.get("mode"); strings.ToLower(mode.text()) {
	case "", "auto", "growpart":
		return growth
	case "off", "false", "no", "0":
	case "gpart", "growfs":
		mode.unsupported("a resizer for BSD")
	default:
		mode.mustBe("auto, growpart or off")
	}
	growth.Partitions = nil
	return growth
}

// appendSound leaves out an entry with a mistake in it. An image's mistake is only
// a note, and no disk may be changed by an entry that was half understood.
func appendSound[T any](list []T, entry value, read func() T) []T {
	before := len(entry.reader.findings)
	if item := read(); len(entry.reader.findings) == before {
		return append(list, item)
	}
	return list
}

type deviceAliases map[string]string

func readDeviceAliases(v value) deviceAliases {
	aliases := deviceAliases{}
	for _, alias := range v.byKey() {
		aliases[alias.key.node.Text] = alias.text()
	}
	return aliases
}

// device reads a name such as /dev/xvdb, sdb, ephemeral0.1 or an alias.
func (aliases deviceAliases) device(name string) (device Device, ok bool) {
	device.Partition = AnyPartition
	// A longer path may end in a dot and a number of its own, as a PCI address does.
	if folder := path.Dir(name); aliases[name] == "" && (folder == "." || folder == "/dev") {
		if number, ok := partitionNumber(strings.TrimPrefix(path.Ext(name), ".")); ok {
			name, device.Partition = strings.TrimSuffix(name, path.Ext(name)), number
		}
	}
	if name == "ephemeral" && aliases[name] == "" {
		name = "ephemeral0"
	}
	if target := aliases[name]; target != "" {
		name = target
	}
	if short := strings.TrimPrefix(name, "/dev/"); mappedName().MatchString(short) && short != "root" {
		name = short
	} else if kernelName().MatchString(name) {
		name = "/dev/" + name
	}
	device.Name = name
	return device, (path.IsAbs(name) || mappedName().MatchString(name)) && !strings.ContainsFunc(name, unicode.IsControl)
}

func partitionNumber(text string) (number int, ok bool) {
	switch strings.ToLower(text) {
	case "none":
		return WholeDevice, true
	case "any":
		return AnyPartition, true
	case "auto":
		return AutoPartition, true
	}
	parsed, err := strconv.ParseUint(text, 10, 8)
	return int(parsed), err == nil
}

const deviceHint = "name it by a path such as /dev/xvdb, by an alias, or as EC2 does, such as ephemeral0"

// isDiskEntry reports an entry that is no mapping.
func isDiskEntry(entry value) bool {
	if !entry.isSet() {
		entry.emptyEntry()
	} else if !entry.is(yamlx.Map) {
		entry.mustBe("a mapping")
	}
	return entry.is(yamlx.Map)
}
