package ccsubset

import (
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// FileSystem is one that a device is to have.
type FileSystem struct {
	Device Device
	// Type may be empty if there is a Command.
	Type, Label string
	// Options are further arguments for mkfs.
	Options []string
	// Command, if set, runs in place of mkfs. See [FileSystem.CommandFor].
	Command []string
	// Replace is a type of file system that may be overwritten.
	Replace   string
	Overwrite bool
}

// CommandFor fills in the placeholders of Command.
func (f FileSystem) CommandFor(device string) (args []string) {
	fill := strings.NewReplacer("%%", "%", "%(device)s", device, "%(label)s", f.Label, "%(filesystem)s", f.Type)
	for _, arg := range f.Command {
		args = append(args, fill.Replace(arg))
	}
	return args
}

var (
	fileSystemType   = lazyregexp.New(`^(\w[\w.-]*)?$`)
	mkfsPlaceholders = lazyregexp.New(`%%|%\((device|label|filesystem)\)s`)
)

func readFileSystems(list value, names deviceAliases) (systems []FileSystem) {
	for _, entry := range list.items() {
		if isDiskEntry(entry) {
			systems = appendSound(systems, entry, func() FileSystem { return readFileSystem(entry, names) })
		}
	}
	return systems
}

func readFileSystem(entry value, names deviceAliases) FileSystem {
	kind, options := entry.get("filesystem"), entry.get("extra_opts")
	system := FileSystem{
		Device:    readFileSystemDevice(entry, names),
		Type:      strings.ToLower(kind.text()),
		Label:     entry.get("label").text(),
		Options:   options.texts(),
		Overwrite: entry.get("overwrite").flag(false),
	}
	if !options.is(yamlx.Seq) {
		system.Options = strings.Fields(options.text())
	}
	if replace := entry.get("replace_fs"); !replace.is(yamlx.Bool) || replace.flag(false) {
		system.Replace = replace.text()
	}
	system.Command = readMkfsCommand(entry.get("cmd"), system.Label)
	switch {
	case !fileSystemType().MatchString(system.Type):
		kind.mustBe("a type of file system, such as ext4")
	case system.Type == "" && system.Command == nil:
		entry.invalid("set filesystem, such as to ext4", "has neither filesystem nor cmd")
	case system.Command != nil && len(system.Options) > 0:
		options.invalid("move the options into cmd", "has no effect beside cmd")
	}
	return system
}

func readFileSystemDevice(entry value, names deviceAliases) Device {
	device, ok := names.device(entry.get("device").text())
	if !ok {
		entry.invalid(deviceHint, "has no valid device")
	}
	partition := entry.get("partition")
	if partition.node == nil {
		return device
	}
	number := WholeDevice
	if partition.isSet() {
		number, ok = partitionNumber(partition.text())
	}
	switch {
	case !ok:
		partition.mustBe("auto, any, none or a number")
	case device.Partition == AnyPartition:
		device.Partition = number
	case device.Partition != number && number >= 0:
		partition.invalid("name the partition once", "differs from the partition in the device's name")
	}
	return device
}

func readMkfsCommand(v value, label string) []string {
	args := v.texts()
	line := strings.Join(args, " ")
	if strings.TrimSpace(line) == "" {
		return nil
	}
	if strings.Contains(mkfsPlaceholders().ReplaceAllString(line, ""), "%") {
		v.invalid("use %(device)s, %(label)s or %(filesystem)s, and %% for a percent sign", "has an unknown placeholder")
	}
	if v.is(yamlx.Seq) {
		return args
	}
	// The label cannot be quoted for the user, who may have put quotes around it.
	if strings.Contains(line, "%(label)s") && strings.ContainsAny(label, "\"'`$\\;&|<>()*?[#~\n") {
		v.invalid("write cmd as a list of arguments", "would give the shell a label that it reads as code")
	}
	return []string{"/bin/sh", "-c", line}
}
