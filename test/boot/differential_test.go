package boot

import (
	"archive/tar"
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
)

// Patterns are those of path.Match, and one that matches a folder covers what is in it.
var (
	// bookkeeping is what each runner and the system keep for themselves.
	bookkeeping = strings.Fields(`/var/lib/cloud /var/lib/liftoff /etc/liftoff/instances /var/lib/systemd /var/log /var/cache /var/tmp /tmp /run
		/etc/cloud/cloud-init.disabled /etc/machine-id /etc/.pwd.lock /etc/*- /usr/bin/liftoff /usr/lib/python3* /usr/share/python3`)
	// random differs between any two instances: cloud-init dates its sudoers file.
	random = []string{"/etc/ssh/ssh_host_*", "/etc/sudoers.d/90-cloud-init-users"}
	// notImitated is what cloud-init does unasked, and the agent does not. docs/reference/standalone.md lists it.
	notImitated = strings.Fields(`/etc/apt/apt.conf.d/90cloud-init-pipelining /etc/apt/sources.list /etc/apt/sources.list.d /etc/udev`)
)

// alone is the same launch with cloud-init disabled.
func alone(l launch) launch {
	l.guest.NoCloudInit, l.defaults = true, cmp.Or(l.defaults, signalsWeb)
	return l
}

// comparison is one launch, to be booted under cloud-init and under the agent.
type comparison struct {
	launch launch
	// varying files may differ in content only. different ones are documented differences.
	varying, different []string
}

// run wants SUCCESS of both boots, and that they changed the same files in the same way.
func (c comparison) run(t *testing.T, image container.Image) (theirs, ours machine) {
	t.Helper()
	c.launch.defaults = cmp.Or(c.launch.defaults, signalsWeb)
	theirs, ours = c.launch.boot(t, image), alone(c.launch).boot(t, image)
	theirs.wantVerdict(report.Success)
	ours.wantVerdict(report.Success)

	changed := map[string]bool{}
	for _, m := range []machine{theirs, ours} {
		m.must(fs.WalkDir(os.DirFS(m.Changes()), ".", func(name string, _ fs.DirEntry, _ error) error {
			if name = "/" + name; !covers(slices.Concat(bookkeeping, notImitated, c.different), name) {
				changed[name] = true
			}
			return nil
		}))
	}
	if !changed["/etc/passwd"] && !changed["/etc/hostname"] {
		t.Fatal("the changes of the boots cannot be read")
	}
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		withContent := !covers(slices.Concat(random, c.varying), name)
		if want, got := theirs.describeFile(name, withContent), ours.describeFile(name, withContent); got != want {
			t.Errorf("%s differs.\ncloud-init: %.3000s\nliftoff:    %.3000s", name, want, got)
		}
	}
	return theirs, ours
}

func covers(patterns []string, name string) bool {
	for ; name != "/"; name = path.Dir(name) {
		for _, pattern := range patterns {
			if matches, _ := path.Match(pattern, name); matches {
				return true
			}
		}
	}
	return false
}

func (m machine) describeFile(name string, withContent bool) string {
	onHost := filepath.Join(m.Root(), name)
	info, err := os.Lstat(onHost)
	if err != nil {
		return "absent"
	}
	owner, err := tar.FileInfoHeader(info, "")
	m.must(err)
	text := fmt.Sprintf("%v %d:%d", info.Mode(), owner.Uid, owner.Gid)
	if target, err := os.Readlink(onHost); err == nil {
		return text + " -> " + target
	}
	if withContent && info.Mode().IsRegular() {
		content, err := os.ReadFile(onHost)
		m.must(err)
		text += fmt.Sprintf(" %q", content)
	}
	return text
}

// sameOutput wants a script to print the same on both machines, and to print something.
func sameOutput(theirs, ours machine, script string) {
	ours.t.Helper()
	if want, got := theirs.sh(script), ours.sh(script); got != want || got == "" {
		ours.t.Errorf("%s\ncloud-init:\n%s\nliftoff:\n%s", script, want, got)
	}
}
