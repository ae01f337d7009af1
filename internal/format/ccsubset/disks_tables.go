package ccsubset

import (
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// Table is the partition table that a disk is to have.
type Table struct {
	// Device is as [Device.Name].
	Device string
	// Kind is dos or gpt. If it is empty either will do, and a new table is dos.
	Kind string
	// Partitions is empty if the table is to be removed.
	Partitions []Partition
	// AnyLayout is whether any partitions that the disk already has will do.
	AnyLayout bool
	Overwrite bool
}

// Partition is a share of a disk. The last one takes all that is left.
type Partition struct {
	Percent float64
	// Type is as sfdisk prints it. If it is empty any will do, and a new one is Linux.
	Type string
}

// gptTypes are the types behind gdisk's codes, which cloud-config uses.
var gptTypes = map[string]string{
	"0700": "EBD0A0A2-B9E5-4433-87C0-68B6B72699C7", // Microsoft basic data
	"8200": "0657FD6D-A4AB-43C4-84E5-0933C84B4F4F", // swap
	"8300": "0FC63DAF-8483-4772-8E79-3D69D8477DE4", // Linux
	"8302": "933AC7E1-2EB4-4F13-B844-0E14E2AEF915", // /home
	"8309": "CA7D7CCB-63ED-4C53-861C-1742536059CC", // LUKS
	"8E00": "E6D6D379-F507-44C2-A23C-238F2A3DF928", // LVM
	"EF00": "C12A7328-F81F-11D2-BA4B-00A0C93EC93B", // EFI system
	"EF02": "21686148-6449-6E6F-744E-656564454649", // BIOS boot
	"FD00": "A19D880F-05FC-4D3B-A006-743F0F84911E", // RAID
}

var partitionGUID = lazyregexp.New(`^[0-9A-F]{8}(-[0-9A-F]{4}){3}-[0-9A-F]{12}$`)

func readTables(disks value, names deviceAliases) (tables []Table) {
	for _, disk := range disks.byKey() {
		name, entry := disk.key.node.Text, disk.value
		if !isDiskEntry(entry) {
			continue
		}
		layout := entry.get("layout")
		if !layout.isSet() || layout.is(yamlx.Bool) && !layout.flag(false) || layout.is(yamlx.Seq) && len(layout.items()) == 0 {
			// Without a layout the disk is left alone, whatever these say.
			entry.get("table_type")
			entry.get("overwrite")
			continue
		}
		tables = appendSound(tables, entry, func() Table {
			device, ok := names.device(name)
			if !ok || device.Partition > 0 {
				entry.invalid(deviceHint, "does not name a disk")
			}
			return readTable(entry, device.Name)
		})
	}
	return tables
}

func readTable(entry value, device string) Table {
	table := Table{Device: device, Overwrite: entry.get("overwrite").flag(false)}
	switch kind := entry.get("table_type"); strings.ToLower(kind.text()) {
	case "":
	case "mbr":
		table.Kind = "dos"
	case "gpt":
		table.Kind = "gpt"
	default:
		kind.mustBe("mbr or gpt")
	}
	switch layout := entry.get("layout"); {
	case layout.is(yamlx.Seq):
		table.Partitions = readPartitions(layout, table.Kind == "gpt")
	case layout.is(yamlx.Bool):
		table.Partitions, table.AnyLayout = []Partition{{Percent: 100}}, true
	case !strings.EqualFold(layout.node.Text, "remove"):
		layout.mustBe("true, false, remove or a list of percentages")
	}
	return table
}

func readPartitions(layout value, gpt bool) (partitions []Partition) {
	taken := 0.0
	for _, size := range layout.items() {
		var partition Partition
		if size.is(yamlx.Seq) && len(size.items()) == 2 {
			size, partition.Type = size.items()[0], readPartitionType(size.items()[1], gpt)
		}
		partition.Percent, _ = strconv.ParseFloat(size.node.Text, 64)
		if fits := partition.Percent > 0 && partition.Percent <= 100; !fits {
			layout.mustBe("a list of percentages, or of pairs of a percentage and a type")
		} else if taken >= 100 {
			layout.invalid("make the percentages add up to 100", "leaves no room for its last partition")
		}
		taken += partition.Percent
		partitions = append(partitions, partition)
	}
	if !gpt && len(partitions) > 4 {
		layout.invalid("set table_type to gpt", "has more than the 4 partitions that mbr holds")
	} else if len(partitions) > 128 {
		layout.invalid("use fewer", "has more than the 128 partitions that gpt holds")
	}
	return partitions
}

func readPartitionType(v value, gpt bool) string {
	code := strings.TrimPrefix(strings.ToUpper(v.text()), "0X")
	switch {
	case code == "" || gpt && partitionGUID().MatchString(code):
		return code
	case gpt:
		code += "0000"[min(len(code), 4):]
		if gptTypes[code] == "" {
			v.invalid("write the type's GUID, or a common code such as 8300", "is not a known type of gpt partition")
		}
		return gptTypes[code]
	}
	number, err := strconv.ParseUint(code, 16, 8)
	if err != nil || number == 0 {
		v.mustBe("a type of mbr partition, such as 83")
	}
	return strconv.FormatUint(number, 16)
}
