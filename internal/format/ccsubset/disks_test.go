package ccsubset

import (
	"path"
	"reflect"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

func disksOf(t *testing.T, user, image string) (Disks, diag.Findings) {
	t.Helper()
	parse := func(text string) *yamlx.Node {
		node, findings := yamlx.Parse([]byte("{"+text+"}"), yamlx.InFile("config"))
		if len(findings) > 0 {
			t.Fatal(findings)
		}
		return node
	}
	s, findings := Read(parse(user), parse(image))
	return s.Disks, findings
}

func TestDisksAreRead(t *testing.T) {
	growth := func(d Disks) any { return d.Growth }
	tables := func(d Disks) any { return d.Tables }
	systems := func(d Disks) any { return d.FileSystems }
	mount := func(d Disks) any { return d.Mounts[0] }
	swap := func(d Disks) any { return d.Swap }
	for _, c := range []struct {
		user, image string
		part        func(Disks) any
		want        any
	}{
		{"", "", growth, Growth{Partitions: []string{"/"}, Root: true}},
		{"", "resize_rootfs: noblock, growpart: {mode: auto}", growth, Growth{Partitions: []string{"/"}, Root: true}},
		{"growpart: {mode: off}, resize_rootfs: false", "", growth, Growth{PartitionsAsked: true, RootAsked: true}},
		{"growpart: {devices: [/dev/xvdb1], ignore_growroot_disabled: true}", "", growth,
			Growth{Partitions: []string{"/dev/xvdb1"}, Forced: true, Root: true, PartitionsAsked: true}},

		{"device_aliases: {d: sdb}, disk_setup: {d: {layout: [[33, 82], 67], table_type: GPT}, sdc: {overwrite: true}}", "", tables,
			[]Table{{Device: "/dev/sdb", Kind: "gpt", Partitions: []Partition{{33, gptTypes["8200"]}, {67, ""}}}}},
		{"disk_setup: {ephemeral: {layout: true}, xvdc: {layout: remove, overwrite: true}, sdd: {layout: [[100, 0x8E]]}}", "", tables, []Table{
			{Device: "ephemeral0", Partitions: []Partition{{100, ""}}, AnyLayout: true},
			{Device: "/dev/xvdc", Overwrite: true},
			{Device: "/dev/sdd", Partitions: []Partition{{100, "8e"}}},
		}},

		{"fs_setup: [{device: ephemeral0.2, filesystem: XFS, extra_opts: -K  -q, replace_fs: ntfs}]", "", systems,
			[]FileSystem{{Device: Device{"ephemeral0", 2}, Type: "xfs", Options: []string{"-K", "-q"}, Replace: "ntfs"}}},
		{"fs_setup: [{device: '/dev/disk/by-path/pci-00:04.1', partition: None, cmd: 'mk %(device)s'}]", "", systems,
			[]FileSystem{{Device: Device{"/dev/disk/by-path/pci-00:04.1", WholeDevice}, Options: []string{}, Command: []string{"/bin/sh", "-c", "mk %(device)s"}}}},

		{"mounts: [[sdb, /my data]]", "", mount,
			Mount{"sdb", Device{"/dev/sdb", AnyPartition}, "/my data", "auto", defaultMountOptions, "0", "2", true, false}},
		{"mounts: [['nas:/v1.2', '/a\\040b', nfs]]", "mount_default_fields: [~, ~, auto, 'nofail,x-systemd.requires=cloud-init.service', 0, 0]", mount,
			Mount{"nas:/v1.2", Device{}, "/a b", "nfs", "nofail", "0", "0", true, false}},
		{"", "mounts: [[ephemeral0, /media/ephemeral0]]", mount,
			Mount{"ephemeral0", Device{"ephemeral0", AnyPartition}, "/media/ephemeral0", "auto", defaultMountOptions, "0", "2", false, false}},

		{"swap: {size: 1.5GiB}", "", swap, SwapFile{Path: "/swap.img", Size: 3 << 29}},
		{"swap: {filename: /s, size: auto, maxsize: 10485760}", "", swap, SwapFile{Path: "/s", Limit: 10 << 20}},
		{"swap: {filename: /s, size: 0}", "", swap, SwapFile{}},
	} {
		got, findings := disksOf(t, c.user, c.image)
		if len(findings) > 0 || !reflect.DeepEqual(c.part(got), c.want) {
			t.Errorf("%s %s\n got %#v %v\nwant %#v", c.user, c.image, c.part(got), findings, c.want)
		}
	}
}

var diskMistakes = map[string]string{
	"growpart: {mode: gpart}":                                            "not supported",
	"growpart: {devices: [-x]}":                                          "absolute paths",
	"resize_rootfs: later":                                               "true or false",
	"disk_setup: {data: {layout: true}}":                                 "does not name a disk",
	"disk_setup: {sdb: }":                                                "is empty",
	"disk_setup: {sdb: {layout: [20, 20, 20, 20, 20]}}":                  "4 partitions",
	"disk_setup: {sdb: {layout: [100, 1]}}":                              "no room",
	"disk_setup: {sdb: {layout: [NaN]}}":                                 "percentages",
	"disk_setup: {sdb: {layout: all, overwrite: true}}":                  "remove",
	"disk_setup: {sdb: {layout: [[50, \"83\\n,,82\"]]}}":                 "type of mbr",
	"disk_setup: {sdb: {layout: [[50, 1234]], table_type: gpt}}":         "type of gpt",
	"fs_setup: [{filesystem: ext4}]":                                     "no valid device",
	"fs_setup: [{device: sdb}]":                                          "neither",
	"fs_setup: [{device: sdb, filesystem: ../x}]":                        "type of file system",
	"fs_setup: [{device: sdb, filesystem: xfs, partition: first}]":       "or a number",
	"fs_setup: [{device: sdb.1, filesystem: xfs, partition: 2}]":         "differs",
	"fs_setup: [{device: sdb, cmd: 'mk %(dev)s'}]":                       "placeholder",
	"fs_setup: [{device: sdb, cmd: mk, extra_opts: [-q]}]":               "no effect",
	"fs_setup: [{device: sdb, cmd: 'mk %(label)s', label: 'a; reboot'}]": "as code",
	"mounts: [sdb]":                                       "a list",
	"mounts: [[]]":                                        "nothing to mount",
	"mounts: [[sdb, data]]":                               "mount point",
	"mounts: [[sdb, \"/a\\n/dev/sdc /b\"]]":               "one line",
	"mounts: [[sdb, /a, xfs, defaults,nofail]]":           "fifth",
	"mounts: [[sdb, /a, xfs, defaults,nofail, '0', '2']]": "6 fields",
	"swap: {size: 2048}":                                  "at least 1M",
	"swap: {size: 1G, filename: swap}":                    "absolute",
}

func TestDiskMistakesAreRefused(t *testing.T) {
	for config, words := range diskMistakes {
		if _, found := disksOf(t, config, ""); len(found) != 1 || found[0].Severity != diag.Error || !strings.Contains(found[0].Message, words) {
			t.Errorf("%s: got %v, want one error with %q", config, found, words)
		}
		d, _ := disksOf(t, "", config)
		if len(d.Tables) > 0 || len(d.FileSystems) > 0 || !d.Mounts[0].Fallback || d.Swap.Path != "" {
			t.Errorf("%s: an image's mistake is acted on: %+v", config, d)
		}
	}
}

func FuzzDisks(f *testing.F) {
	for config := range diskMistakes {
		f.Add(config)
	}
	f.Add("mounts: [[sdb.1, /a], [swap]]\nfs_setup: [{device: sdb, filesystem: xfs}]\ndisk_setup: {sdb: {layout: [50, [50, 82]]}}")
	f.Fuzz(func(t *testing.T, config string) {
		node, findings := yamlx.Parse([]byte(config), yamlx.InFile("config"))
		if len(findings) > 0 || node == nil || node.Kind != yamlx.Mapping {
			return
		}
		_, top := newReader(node, nil)
		d := readDisks(top)
		for _, m := range d.Mounts {
			if m.Source == "" || strings.ContainsAny(m.Source+m.Target+m.Type+m.Options+m.Dump+m.Pass+m.Device.Name, "\n\t") {
				t.Errorf("%+v is not one line of fstab", m)
			}
		}
		for _, system := range d.FileSystems {
			if name := system.Device.Name; !path.IsAbs(name) && !mappedName().MatchString(name) {
				t.Errorf("%q is no device", name)
			}
		}
	})
}

func TestVolumesThatTheAgentNeedsDoNotWaitForIt(t *testing.T) {
	root, _ := yamlx.Parse([]byte("mounts: [[xvdb, /var/log/], [LABEL=v, /var], [xvdc, /data], ['nas:/logs', /var/log, nfs]]"), yamlx.InFile("user data"))
	read, _ := Read(root)
	for i, want := range []bool{false, false, true, true} {
		if mount := read.Disks.Mounts[i]; strings.Contains(mount.Options, "_netdev") != want {
			t.Errorf("%s on %s has the options %s", mount.Source, mount.Target, mount.Options)
		}
	}
}
