//go:build linux

package boot

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// diskStandIns make up for what a container lacks. Every other tool is real.
var diskStandIns = map[string]string{
	// A guest has no udev. This gives it nodes for the test's loop devices and for no
	// others. They are made afresh, as a partition that is added again gets a new number.
	"/usr/bin/udevadm": `for disk in /etc/volumes/*; do
		loop=$(cat $disk)
		partx --add /dev/$loop 2>/dev/null
		for block in /sys/block/$loop /sys/block/$loop/${loop}p*; do
			[ -e $block ] || continue
			name=${block##*/}; suffix=${name#$loop}
			rm -f /dev/$name; mknod -m 600 /dev/$name b $(tr : ' ' <$block/dev)
			ln -sf $name /dev/${disk##*/}${suffix#p}
		done
	done`,
	// For cloud-init, which does not partition a loop device, and relies on what udev has found.
	"/usr/local/bin/lsblk": `shift 3; /usr/bin/lsblk -rno NAME,TYPE "$@" | sed 's/ loop$/ disk/' | while read -r name type; do
		tag() { blkid -p -o value -s $1 /dev/$name; }
		echo "NAME='$name' TYPE='$type' FSTYPE='$(tag TYPE)' LABEL='$(tag LABEL)'"
	done`,
	// The kernel is the host's, and must not swap.
	"/usr/sbin/swapon": `echo "$@" >>/run/swapon`,
}

// withVolumes gives each boot blank devices of its own, which appear at "udevadm settle".
func withVolumes(t *testing.T, config string, names ...string) launch {
	t.Helper()
	files := hostProgram(t, "mkfs.ext4")
	for name, script := range diskStandIns {
		files[name] = container.File{Data: []byte("#!/bin/sh\n" + script + "\n"), Mode: 0o755}
	}
	return launch{userData: []byte("#cloud-config\n" + config), guest: container.Config{Files: files, Prepare: func(root string) error {
		err := os.Mkdir(root+"/etc/volumes", 0o755)
		for _, name := range names {
			if err == nil {
				err = os.WriteFile(root+"/etc/volumes/"+name, []byte(filepath.Base(guesttest.Loop(t, 64))), 0o644)
			}
		}
		return err
	}}}
}

// hostProgram is a tool of e2fsprogs with its libraries, which the images lack.
func hostProgram(t *testing.T, name string) map[string]container.File {
	t.Helper()
	program, err := exec.LookPath(name)
	if err != nil {
		guesttest.Skip(t, name+" is not installed")
	}
	needs, err := exec.CommandContext(t.Context(), "ldd", program).Output()
	if err != nil {
		t.Fatal(err)
	}
	sources := map[string]string{"/usr/sbin/" + name: program}
	for _, library := range regexp.MustCompile(`/\S+/lib(ext2fs|e2p)\.so\S*`).FindAllString(string(needs), -1) {
		sources["/usr/lib/"+filepath.Base(library)] = library
	}
	files := map[string]container.File{}
	for name, source := range sources {
		data, err := os.ReadFile(source)
		if err != nil {
			t.Fatal(err)
		}
		files[name] = container.File{Data: data, Mode: 0o755}
	}
	return files
}

func TestStandaloneDisksMatchCloudInit(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		// cloud-init 22.4 can neither format a loop device's partition by its number, nor make an mbr table of layout: true.
		c := comparison{varying: []string{"/etc/volumes", "/etc/fstab", "/var/swap"}, launch: withVolumes(t, `
bootcmd:
  - udevadm settle
  - mkfs.ext4 -q -L precious /dev/xvde && mount /dev/xvde /mnt && echo kept >/mnt/file && umount /mnt
  - mkswap /dev/xvdd
growpart: {mode: auto, devices: [/], ignore_growroot_disabled: true}
resize_rootfs: true
device_aliases: {data: /dev/xvdb, ephemeral0: /dev/xvde}
disk_setup:
  data: {table_type: gpt, layout: [25, [25, 82], 50]}
  /dev/xvdc: {table_type: mbr, layout: [[50, 83], 50]}
  /dev/xvdd: {layout: [100], overwrite: true}
fs_setup:
  - {device: /dev/xvdb1, filesystem: ext4, label: one, extra_opts: [-m, "0"]}
  - {device: /dev/xvdb2, filesystem: swap, label: two}
  - {device: /dev/xvdb3, filesystem: ext4, label: three, cmd: "mkfs -t %(filesystem)s -L %(label)s %(device)s"}
  - {device: /dev/xvdc, partition: auto, filesystem: ext4, label: four}
  - {device: /dev/xvdc, partition: auto, filesystem: ext4, label: five}
  - {device: /dev/xvdd1, partition: none, filesystem: ext4, label: six, overwrite: true}
  - {device: /dev/xvde, partition: any, filesystem: ext4}
mount_default_fields: [~, ~, auto, "defaults,nofail", "0", "2"]
mounts:
  - [data.1, /srv/one, ext4, noatime]
  - [data.2, none, swap, "sw,pri=5", "0", "0"]
  - [LABEL=three, /srv/three]
  - [xvdc, /srv/four]
  - [/dev/xvdc2, /srv/five, auto, noauto]
  - [xvdd, /srv/six]
  - [xvdd, ~]
  - [ephemeral0, /mnt]
  - [tmpfs, /srv/memory, tmpfs, size=1m, "0", "0"]
  - [/srv/one, /srv/bound, none, bind, "0", "0"]
swap: {filename: /var/swap, size: auto, maxsize: 8M}
`, "xvdb", "xvdc", "xvdd", "xvde")}
		theirs, ours := c.run(t, image)
		sameOutput(theirs, ours, `for d in /dev/xvd[bcd]; do partx -gro NR,START,TYPE,SCHEME $d; partx -gro SIZE --nr :-2 $d; done`)
		sameOutput(theirs, ours, `for d in /dev/xvd?[0-9] /dev/xvde /var/swap; do echo $d $(blkid -p -o value -s LABEL -s TYPE $d); done`)
		sameOutput(theirs, ours, `findmnt -rno TARGET,FSTYPE,OPTIONS,LABEL | grep -E '^/(srv|mnt)'; df --output=avail /srv/one; stat -c %s /var/swap`)
		// cloud-init 22.4 marks the swap file's line too, and 25.1 does not.
		sameOutput(theirs, ours, `sed '/^.var.swap/s/,comment=cloudconfig//' /etc/fstab`)
		ours.wantFile("/mnt/file", "kept\n")
		ours.wantFile("/run/swapon", "--options sw,pri=5 -- /dev/xvdb2\n--options sw -- /var/swap\n")
	})
}

func TestStandaloneDisksFail(t *testing.T) {
	t.Parallel()
	image := guesttest.Image(t, container.Debian12)
	for _, c := range []struct{ name, prepare, config, cause string }{
		{"data", "mkswap /dev/xvdb", "fs_setup: [{device: sdb, filesystem: ext4}]", "/dev/xvdb holds swap"},
		{"blank", "true", "mounts: [[xvdb, /data]]", "no file system"},
		{"nofail", "true", "mounts: [[/absent, /data, none, 'bind,nofail']]", "nothing is mounted"},
		{"link", "ln -s /etc /srv/link; chown -h nobody /srv/link", "mounts: [[tmpfs, /srv/link, tmpfs]]", "symbolic link"},
		{"swap", "echo data >/srv/file", "swap: {filename: /srv/file, size: 1M}", "no swap file"},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := alone(withVolumes(t, "bootcmd: [udevadm settle, '"+c.prepare+"']\n"+c.config, "xvdb")).boot(t, image)
			m.wantVerdict(report.Failure, c.cause)
			if fstab := m.sh("cat /etc/fstab"); strings.Contains(fstab, "cloudconfig") {
				t.Errorf("the next boot would meet %s", fstab)
			}
		})
	}
}
