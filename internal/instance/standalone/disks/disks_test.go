//go:build linux

package disks

import (
	"bytes"
	"context"
	"hash/crc32"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// TestMain runs the tests in a mount namespace of their own. A guest that another
// package's test starts would otherwise take a copy of their mounts, and hold the disks.
func TestMain(m *testing.M) {
	if os.Getenv("DISKS_TEST_APART") != "" || !capable(unix.CAP_SYS_ADMIN) {
		os.Exit(m.Run())
	}
	cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "DISKS_TEST_APART=1"), os.Stdout, os.Stderr
	cmd.SysProcAttr = &unix.SysProcAttr{Unshareflags: unix.CLONE_NEWNS}
	if err := cmd.Run(); err != nil {
		log.Fatal(err)
	}
}

// bench has the real tools and one loop device. It never calls Mount, which
// would change this machine: the boot tests do that.
type bench struct {
	System
	t           *testing.T
	disk, point string
	notes       []string
}

func newBench(t *testing.T, size int64, args ...string) *bench {
	t.Helper()
	for tool := range strings.FieldsSeq("sfdisk growpart wipefs mkfs.ext4 mkfs.xfs mkfs.btrfs") {
		if _, err := exec.LookPath(tool); err != nil {
			guesttest.Skip(t, tool+" is not installed")
		}
	}
	b := &bench{t: t, disk: guesttest.Loop(t, size, args...), point: t.TempDir()}
	b.System = System{Toolbox: host.Toolbox{Host: host.Host{Root: "/"}, Note: func(text string) { b.notes = append(b.notes, text) }}}
	t.Cleanup(func() { _ = unix.Unmount(b.point, 0) }) // Most tests mount nothing.
	return b
}

// sh has the device in $D, and a folder to mount it on in $M.
func (b *bench) sh(script string) string {
	b.t.Helper()
	cmd := exec.Command("sh", "-ec", `table() { printf "$1" | sfdisk -q $D; partx -u $D; }; `+script)
	var stderr bytes.Buffer
	cmd.Env, cmd.Stderr = append(os.Environ(), "D="+b.disk, "M="+b.point), &stderr
	out, err := cmd.Output()
	if err != nil {
		b.t.Fatalf("%s: %v\n%s", script, err, &stderr)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

func read(t *testing.T, config string) ccsubset.Disks {
	t.Helper()
	node, unparsed := yamlx.Parse([]byte("{"+config+"}"), yamlx.InFile("config"))
	if len(unparsed) > 0 {
		t.Fatal(unparsed)
	}
	s, findings := ccsubset.Read(node)
	if len(findings) > 0 {
		t.Fatal(findings)
	}
	return s.Disks
}

// apply calls the device d.
func (b *bench) apply(config string) error {
	d := read(b.t, "device_aliases: {d: "+b.disk+"}, "+config)
	for _, table := range d.Tables {
		if err := b.Partition(b.t.Context(), table); err != nil {
			return err
		}
	}
	for _, system := range d.FileSystems {
		if err := b.Format(b.t.Context(), system); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) checksum() string {
	device, err := os.Open(b.disk)
	must(b.t, err)
	defer device.Close()
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, device)
	must(b.t, err)
	return string(sum.Sum(nil))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if (err == nil) != (words == "") || err != nil && !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want %q", err, words)
	}
}

const (
	ext4     = "mkfs.ext4 -q -L old $D"
	twoParts = `table 'label: gpt\n,8M\n,\n'; mkfs.ext4 -q -L one ${D}p1; `
	bothFull = twoParts + "mkswap -L two ${D}p2"
)

func TestDataIsKept(t *testing.T) {
	for name, c := range map[string]struct{ before, config, cause string }{
		"a file system, from a table": {ext4, "disk_setup: {d: {layout: true}}", `ext4 labelled "old"`},
		"another kind of table":       {twoParts, "disk_setup: {d: {layout: true, table_type: mbr}}", "a gpt partition table"},
		"another layout":              {twoParts, "disk_setup: {d: {layout: [50, [50, 82]], table_type: gpt}}", "2 partition(s)"},
		"a table, from removal":       {twoParts, "disk_setup: {d: {layout: remove}}", "overwrite: true"},
		"a matching table":            {twoParts, "disk_setup: {d: {layout: [50, [50, 83]], table_type: gpt, overwrite: true}}", ""},
		"any table":                   {twoParts, "disk_setup: {d: {layout: true, overwrite: true}}", ""},
		"a partition, from a table":   {twoParts, "disk_setup: {DISKp2: {layout: true}}", "not a whole disk"},
		"another type":                {ext4, "fs_setup: [{device: d, filesystem: swap}]", "holds ext4"},
		"another label":               {ext4, "fs_setup: [{device: d, filesystem: ext4, label: new, partition: none}]", `"old"`},
		"not the type to replace":     {ext4, "fs_setup: [{device: d, filesystem: swap, replace_fs: ntfs}]", "holds ext4"},
		"from cmd":                    {ext4, "fs_setup: [{device: d, cmd: 'mkswap -f %(device)s'}]", "holds ext4"},
		"from a missing mkfs":         {ext4, "fs_setup: [{device: d, filesystem: nonesuch, overwrite: true}]", "mkfs.nonesuch is not installed"},
		"an empty table":              {`echo 'label: dos' | sfdisk -q $D`, "fs_setup: [{device: d, filesystem: ext4}]", "an mbr partition table"},
		"a table, from mkfs":          {twoParts, "fs_setup: [{device: d, filesystem: ext4, partition: none}]", "gpt"},
		"full partitions":             {bothFull, "fs_setup: [{device: d.auto, filesystem: ext4, label: x, overwrite: true}]", "no partition is free"},
		"a missing partition":         {twoParts, "fs_setup: [{device: d.3, filesystem: ext4}]", "partition 3 of"},
		"any match":                   {twoParts, "fs_setup: [{device: d, filesystem: ext4, label: x, overwrite: true}]", ""},
		"an exact match":              {bothFull, "fs_setup: [{device: d, partition: 2, filesystem: swap, label: two}]", ""},
		"mounted":                     {ext4 + "; mount -r $D $M", "fs_setup: [{device: d.none, filesystem: swap, overwrite: true}]", "in use"},
		"a mounted partition":         {twoParts + "mount -r ${D}p1 $M", "disk_setup: {d: {layout: [100], overwrite: true}}", "in use"},
		"blank, for an idle cmd":      {"", "fs_setup: [{device: d, cmd: 'true'}]", "holds no file system"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, 20)
			b.sh(c.before)
			before := b.checksum()
			wantError(t, b.apply(strings.ReplaceAll(c.config, "DISK", b.disk)), c.cause)
			if b.checksum() != before {
				t.Error("the disk has changed")
			}
		})
	}
}

func TestDisksAreSetUp(t *testing.T) {
	const describe = `partx -gro SIZE,TYPE $D 2>/dev/null | cut -c-12; for d in $D ${D}p*; do blkid -p -o value -s LABEL -s TYPE $d || true; done`
	for name, c := range map[string]struct{ before, config, want string }{
		"mbr": {"", `disk_setup: {d: {layout: [50, [50, 82]]}},
			fs_setup: [{device: d.1, filesystem: ext4, label: a-label-that-is-too-long}, {device: d.2, filesystem: swap, label: s}]`,
			"16M 0x83 15M 0x82 a-label-that-is- ext4 s swap"},
		"gpt": {"", `disk_setup: {d: {layout: [[25, 8e00], 75], table_type: gpt}},
			fs_setup: [{device: d.auto, filesystem: ext4, label: a}, {device: d.auto, filesystem: ext4, label: b}]`,
			"8M e6d6d379- 22M 0fc63daf a ext4 b ext4"},
		"whole":       {"", "fs_setup: [{device: d, filesystem: ext2, extra_opts: [-L, -x]}]", "-x ext2"},
		"cmd":         {"", "fs_setup: [{device: d, filesystem: ext3, label: c, cmd: 'mkfs -t %(filesystem)s -L %(label)s %(device)s'}]", "c ext3"},
		"replaced":    {bothFull, "fs_setup: [{device: d, filesystem: ext2, replace_fs: swap}]", "8M 0fc63daf- 22M 0fc63daf one ext4 ext2"},
		"overwritten": {bothFull, "fs_setup: [{device: d.none, filesystem: swap, overwrite: true}]", "swap"},
		"new table":   {bothFull, "disk_setup: {d: {layout: [100], overwrite: true}}", "31M 0x83"},
		"removed":     {bothFull, "disk_setup: {d: {layout: remove, overwrite: true}}", ""},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, 32)
			b.sh(c.before)
			for _, run := range []string{"first", "second"} {
				must(t, b.apply(c.config))
				if got := b.sh(describe); got != c.want {
					t.Errorf("the %s run gives %q, want %q", run, got, c.want)
				}
			}
		})
	}
}

func TestLargeSectors(t *testing.T) {
	b := newBench(t, 32, "--sector-size=4096")
	must(t, b.apply("disk_setup: {d: {layout: [25, 75]}}"))
	if got := b.sh("partx -gro SIZE $D"); got != "8M 23M" {
		t.Errorf("the partitions have %s", got)
	}
}

func TestGrowth(t *testing.T) {
	for kind, label := range map[string]string{"ext4": "gpt", "xfs": "gpt", "btrfs": "dos"} {
		t.Run(kind, func(t *testing.T) {
			b := newBench(t, 400)
			// The first partition comes last, as in Debian's images. Then the volume is made larger.
			b.sh(`table 'label: ` + label + `\n20M,320M\n1M,19M\n'; mkfs.` + kind + ` -q ${D}p1; mount ${D}p1 $M; echo kept >$M/file
				truncate -s 1G "$(losetup -nO BACK-FILE $D)"; losetup -c $D`)
			ctx, tools := t.Context(), os.Getenv("PATH")
			// With no tool to be found, a request succeeds only if it needs none.
			withoutTools := func(partition, fileSystem string) {
				t.Helper()
				t.Setenv("PATH", "")
				wantError(t, b.GrowPartition(ctx, b.point, true), partition)
				wantError(t, b.GrowFileSystem(ctx, b.point, true), fileSystem)
				must(t, b.GrowPartition(ctx, b.disk+"p2", true))
				must(t, b.GrowPartition(ctx, b.point, false))
				must(t, b.GrowFileSystem(ctx, b.point, false))
				t.Setenv("PATH", tools)
			}
			withoutTools("growpart is not installed", "")
			must(t, b.GrowPartition(ctx, b.point+"/file", false))
			withoutTools("", "is not installed")
			if len(b.notes) != 2 {
				t.Errorf("want a note of each missing tool, got %q", b.notes)
			}

			err := b.GrowFileSystem(ctx, b.point, false)
			if kind == "ext4" && !capable(unix.CAP_SYS_RESOURCE) {
				t.Log("without CAP_SYS_RESOURCE, the same command grows ext4 while it is not mounted")
				wantError(t, err, "resize2fs exited")
				mount, _ := mountHolding(b.point)
				_, command, _ := measure(mount, b.disk+"p1")
				b.sh("umount $M; e2fsck -fp ${D}p1; " + strings.Join(command, " ") + "; mount ${D}p1 $M")
			} else {
				must(t, err)
			}
			var stat unix.Statfs_t
			must(t, unix.Statfs(b.point, &stat))
			if size := int64(stat.Blocks) * stat.Frsize >> 20; size < 900 || b.sh("cat $M/file") != "kept" {
				t.Errorf("the file system has %d MiB, or lost its file", size)
			}
			b.sh("umount $M; mount ${D}p1 $M")
			withoutTools("", "")
		})
	}
}

func capable(capability int) bool {
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return err == nil && sets[0].Effective&(1<<capability) != 0
}

func TestRootShownAsDevRoot(t *testing.T) {
	b := newBench(t, 20)
	b.sh(twoParts + "mount ${D}p1 $M")
	mount, err := mountHolding(b.point)
	must(t, err)
	mount.Source = "/dev/root"
	if got := blockUnder(mount); got.node() != b.disk+"p1" || got.disk().node() != b.disk {
		t.Errorf("got %q, want the first partition of %s", got, b.disk)
	}
}

// folderSystem is a folder with files for devices, and no tools.
func folderSystem(t *testing.T, devices ...string) System {
	t.Helper()
	h, err := host.At(t.TempDir())
	must(t, err)
	for _, device := range devices {
		must(t, h.WriteFile("/dev/"+device, nil, 0o600))
	}
	mapping := map[string]string{"ephemeral0": "sdy", "ebs1": "/dev/sdz"}
	return System{Toolbox: host.Toolbox{Host: h, Waiting: func(string) {}}, Patience: time.Millisecond, Metadata: func(_ context.Context, item string) (string, error) {
		return mapping[strings.TrimPrefix(item, "block-device-mapping/")], nil
	}}
}

func TestEntriesThatApply(t *testing.T) {
	for _, c := range []struct{ devices, fstab, config, want, cause string }{
		{},
		{devices: "xvdy", want: "/dev/xvdy /mnt"},
		{devices: "xvdy", fstab: "/dev/xvdy /scratch auto"},
		{devices: "xvdy", config: "mounts: [[ephemeral0, ~]]"},
		{devices: "xvdy", config: "mounts: [[ephemeral0, /a], [sdy]]"},
		{devices: "xvdy", config: "mounts: [[sdy, /a]]", want: "/dev/xvdy /a"},
		{devices: "xvdy sdz", config: "mounts: [[ebs1, /mnt]]", want: "/dev/sdz /mnt"},
		{config: "mounts: [[sdz, /a], [sdz], [swap]]"},
		{config: "mounts: [[sdz, /a, auto, noauto]]", want: "/dev/sdz /a"},
		{config: "mounts: [[sdz, /a, auto, nofail]]", cause: "/dev/sdz is not there"},
		{config: "mounts: [[ephemeral1, /a]]", cause: "block device mapping lacks it"},
	} {
		t.Run(c.config, func(t *testing.T) {
			entries, err := folderSystem(t, strings.Fields(c.devices)...).resolve(t.Context(), read(t, c.config).Mounts, fstab{own: []string{c.fstab}})
			wantError(t, err, c.cause)
			var got []string
			for _, e := range entries {
				got = append(got, e.Source, e.Target)
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestLateDeviceIsWaitedFor(t *testing.T) {
	s := folderSystem(t, "other")
	s.Patience = time.Minute
	s.Waiting = func(what string) {
		if what == "/dev/sdz to appear" {
			must(t, os.WriteFile(filepath.Join(s.Host.Root, "dev/xvdz"), nil, 0o600))
		}
	}
	if got, err := s.locate(t.Context(), "ebs1"); got != "/dev/xvdz" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestSuitableSwap(t *testing.T) {
	for _, c := range [][4]int64{{2, 100, 0, 2}, {8, 100, 0, 4}, {64, 100, 0, 8}, {8, 8, 0, 2}, {8, 8, 3, 3}, {400, 10, 50, 9}} {
		if got := suitableSwap(c[0]<<30, c[1]<<30, c[2]<<30); got != c[3]<<30 {
			t.Errorf("memory, free space and limit of %v GiB give %d bytes, want %d GiB", c[:3], got, c[3])
		}
	}
}
