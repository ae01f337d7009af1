package guesttest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Loop returns a new loop device of a size in MiB, which is blank, and is detached
// when the test ends. Further arguments are losetup's.
func Loop(tb testing.TB, size int64, args ...string) string {
	tb.Helper()
	if !isQuick(tb.Name()) {
		Slow(tb)
	}
	if _, err := os.Stat("/dev/loop-control"); err != nil || os.Geteuid() != 0 {
		Skip(tb, "disks are tested on loop devices, which need Linux and root")
	}
	image := filepath.Join(tb.TempDir(), "disk")
	if err := os.WriteFile(image, nil, 0o600); err != nil {
		tb.Fatal(err)
	}
	if err := os.Truncate(image, size<<20); err != nil {
		tb.Fatal(err)
	}
	// With --partscan, its partitions go when it does.
	out, err := exec.CommandContext(tb.Context(), "losetup", append(args, "--find", "--show", "--partscan", image)...).Output()
	if err != nil {
		Skip(tb, "no loop device is to be had: losetup: "+err.Error())
	}
	device := strings.TrimSpace(string(out))
	tb.Cleanup(func() {
		if out, err := exec.Command("losetup", "--detach", device).CombinedOutput(); err != nil {
			tb.Errorf("detaching %s: %v: %s", device, err, out)
		}
	})
	return device
}
