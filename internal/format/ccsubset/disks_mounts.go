package ccsubset

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Mount is an entry of fstab. Its fields hold real spaces, not fstab's escapes.
type Mount struct {
	// Source is as it was written. Device is set too if it names one, and not a
	// label, a folder or a server.
	Source string
	Device Device
	// Target is empty for an entry that cancels earlier ones, and the default, for its source.
	Target, Type, Options, Dump, Pass string
	// Asked is whether the user wrote it. Others apply only where their device is.
	Asked bool
	// Fallback is whether it gives way to any other entry for its source or target.
	Fallback bool
}

// SwapFile is a file to swap to, if Path is set.
type SwapFile struct {
	Path string
	// Size is in bytes. If it is 0 it suits the memory, up to Limit if that is set.
	Size, Limit int64
}

// With _netdev, later boots mount after the network stage, which may make the file system.
const defaultMountOptions = "defaults,nofail,_netdev"

// earlyFolders are needed before the network stage, which a mount with _netdev waits for.
var earlyFolders = []string{"/tmp", "/var", "/var/lib", "/var/lib/liftoff", "/var/log", "/var/log/journal", "/var/tmp"}

func readMounts(list, defaultFields value, names deviceAliases) (mounts []Mount) {
	defaults := readFstabFields(defaultFields, [6]string{2: "auto", defaultMountOptions, "0", "2"})
	if defaults[1] == "None" {
		// Python's word for null, which cloud-init's own example has.
		defaults[1] = ""
	}
	for _, entry := range list.items() {
		if !entry.isSet() {
			entry.emptyEntry()
			continue
		}
		mounts = appendSound(mounts, entry, func() Mount { return readMount(entry, defaults, names) })
	}
	ephemeral, _ := names.device("ephemeral0")
	swap, _ := names.device("swap")
	return append(mounts,
		Mount{Source: "ephemeral0", Device: ephemeral, Target: "/mnt", Type: "auto", Options: defaults[3], Dump: "0", Pass: "2", Fallback: true},
		Mount{Source: "swap", Device: swap, Target: "none", Type: "swap", Options: "sw", Dump: "0", Pass: "0", Fallback: true})
}

func readMount(entry value, defaults [6]string, names deviceAliases) Mount {
	defaults[0] = ""
	f := readFstabFields(entry, defaults)
	mount := Mount{Source: f[0], Target: f[1], Type: f[2], Options: f[3], Dump: f[4], Pass: f[5], Asked: entry.isTheUsers()}
	if remote := strings.Contains(mount.Source, ":/") || strings.HasPrefix(mount.Source, "//"); !remote &&
		mount.Options == defaultMountOptions && slices.Contains(earlyFolders, path.Clean(mount.Target)) {
		mount.Options = strings.TrimSuffix(defaultMountOptions, ",_netdev")
	}
	device, ok := names.device(mount.Source)
	// "swap" is also a usual source for a tmpfs.
	if ok && mount.Type != "tmpfs" && (!path.IsAbs(device.Name) || strings.HasPrefix(device.Name, "/dev/")) {
		mount.Device = device
	}
	switch {
	case mount.Source == "" || mount.Source[0] == '#':
		entry.invalid("start it with the device", "has nothing to mount")
	case mount.Target != "" && mount.Type != "swap" && !path.IsAbs(mount.Target):
		entry.invalid("give an absolute path, or the type swap", "has no valid mount point")
	case strings.Trim(mount.Dump+mount.Pass, "0123456789") != "":
		entry.invalid("quote options that hold a comma", "must have numbers as its fifth and sixth fields")
	}
	return mount
}

func readFstabFields(entry value, fields [6]string) [6]string {
	items := entry.items()
	if len(items) > len(fields) {
		entry.invalid("quote options that hold a comma", "has more than the 6 fields of fstab")
		return fields
	}
	for i, item := range items {
		if text := item.text(); strings.ContainsFunc(text, unicode.IsControl) {
			item.mustBe("text on one line")
		} else if text != "" {
			fields[i] = strings.ReplaceAll(text, `\040`, " ")
		}
	}
	// A mount that requires a unit of cloud-init's would fail in every later boot.
	options := slices.DeleteFunc(strings.Split(fields[3], ","), func(option string) bool {
		return strings.HasPrefix(option, "x-systemd.requires=cloud-init")
	})
	fields[3] = cmp.Or(strings.Join(options, ","), "defaults")
	return fields
}

func readSwapFile(v value) SwapFile {
	before := len(v.reader.findings)
	name, size := v.get("filename"), v.get("size")
	file := SwapFile{Path: cmp.Or(name.text(), "/swap.img"), Limit: readSwapSize(v.get("maxsize"))}
	if !path.IsAbs(file.Path) || strings.ContainsFunc(file.Path, unicode.IsControl) {
		name.mustBe("an absolute path")
	}
	automatic := strings.EqualFold(size.text(), "auto")
	if !automatic {
		file.Size = readSwapSize(size)
	}
	if !automatic && file.Size == 0 || len(v.reader.findings) > before {
		return SwapFile{}
	}
	file.Path = path.Clean(file.Path)
	return file
}

var swapSize = lazyregexp.New(`^(\d*\.?\d+) ?(?:([KMGT])I?)?B?$`)

// readSwapSize counts in powers of 1024, however the unit is spelt.
func readSwapSize(v value) int64 {
	if !v.isSet() {
		return 0
	}
	size := -1.0
	if v.is(yamlx.Int) {
		size = float64(v.number(0))
	} else if match := swapSize().FindStringSubmatch(strings.ToUpper(v.text())); match != nil {
		size, _ = strconv.ParseFloat(match[1], 64)
		size *= float64(int64(1) << (10 * strings.Index(" KMGT", match[2])))
	}
	if size != 0 && (size < 1<<20 || size > 1<<50) {
		v.invalid("write it with a unit, such as 2G", "must be a size of at least 1M")
		return 0
	}
	return int64(size)
}
