package container_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// traces lists what the host still has of a guest.
func traces(t *testing.T, guest container.Footprint) (found []string) {
	t.Helper()
	if _, err := os.Stat(guest.Cgroup); err == nil {
		found = append(found, "cgroup")
	}
	threads, _ := filepath.Glob("/proc/[0-9]*/task/*/ns/net")
	if slices.ContainsFunc(threads, func(link string) bool {
		network, _ := os.Readlink(link)
		return network == guest.Network
	}) {
		found = append(found, "process")
	}
	mounts, err := os.ReadFile("/proc/self/mountinfo")
	must(t, err)
	if strings.Contains(string(mounts), "/run/rehearse") {
		found = append(found, "mount")
	}
	for _, pattern := range []string{"/run/rehearse", "/run/systemd/nspawn/*/" + guest.Name, "/sys/fs/cgroup/*/" + guest.Name} {
		if matches, _ := filepath.Glob(pattern); len(matches) > 0 && matches[0] != guest.Cgroup {
			found = append(found, matches...)
		}
	}
	return found
}

// wantTraces proves that traces can see this guest. It also pins the guest's
// network namespace, whose number the kernel would otherwise give to the next guest.
func wantTraces(t *testing.T, guest container.Footprint) {
	t.Helper()
	if found := traces(t, guest); !slices.Equal(found, []string{"cgroup", "process"}) {
		t.Fatalf("a running guest has %q on the host, want only a cgroup and processes", found)
	}
	pids, err := os.ReadFile(guest.Cgroup + "/boot-1/payload/init.scope/cgroup.procs")
	must(t, err)
	network, err := os.Open("/proc/" + strings.Fields(string(pids))[0] + "/ns/net")
	must(t, err)
	t.Cleanup(func() { network.Close() })
}

func bootWithDaemon(t *testing.T) (*container.Guest, container.Footprint) {
	t.Helper()
	guest := guesttest.Boot(t, container.Config{Image: guesttest.Image(t, container.Debian12), NoCloudInit: true})
	guesttest.Shell(t, guest, "setsid sleep 600 >/dev/null 2>&1 &")
	footprint, err := guest.Footprint()
	must(t, err)
	return guest, footprint
}

func TestCloseLeavesNothing(t *testing.T) {
	t.Parallel()
	guest, footprint := bootWithDaemon(t)
	wantTraces(t, footprint)
	must(t, guest.Close())
	if found := traces(t, footprint); len(found) > 0 {
		t.Errorf("left behind: %q", found)
	}
}

func TestKilledCallerLeavesNothing(t *testing.T) {
	t.Parallel()
	const victimVariable = "REHEARSE_TEST_VICTIM"
	if os.Getenv(victimVariable) != "" {
		_, footprint := bootWithDaemon(t)
		fmt.Printf("%q %q %q\n", footprint.Name, footprint.Cgroup, footprint.Network)
		_, err := io.Copy(io.Discard, os.Stdin)
		must(t, err)
		return
	}
	guesttest.Image(t, container.Debian12)
	ctx := guesttest.Context(t)
	victim := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), victimVariable+"=1")
	_, err := victim.StdinPipe()
	must(t, err)
	stdout, err := victim.StdoutPipe()
	must(t, err)
	must(t, victim.Start())
	var footprint container.Footprint
	_, err = fmt.Fscanf(stdout, "%q %q %q", &footprint.Name, &footprint.Cgroup, &footprint.Network)
	must(t, err)
	wantTraces(t, footprint)

	must(t, victim.Process.Kill())
	if victim.Wait() == nil {
		t.Fatal("the caller ended before it was killed")
	}
	for found := traces(t, footprint); len(found) > 0; found = traces(t, footprint) {
		if ctx.Err() != nil {
			t.Fatalf("left behind: %q", found)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func TestFailedPreparationRemovesTheGuest(t *testing.T) {
	t.Parallel()
	failure := errors.New("no room")
	var disk string
	_, err := container.Boot(t.Context(), container.Config{
		Image:    guesttest.Image(t, container.Debian12),
		Instance: launch(""),
		Prepare:  func(root string) error { disk = root; return failure },
	})
	if !errors.Is(err, failure) {
		t.Errorf("got %v, want %v", err, failure)
	}
	if _, err := os.Stat(disk); err == nil {
		t.Errorf("%s is still there", disk)
	}
}
