package container_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// Isolation is read from the routes and the environment. Nothing is dialled.
func TestOnlineGuestHasNoWayToTheHostsSecrets(t *testing.T) {
	t.Setenv("AWS_SECRET_ACCESS_KEY", "of-the-host")
	guest := guesttest.Boot(t, container.Config{Image: guesttest.Image(t, container.Debian12), NoCloudInit: true, Online: true})
	routes := guesttest.Shell(t, guest, "ip route")
	for _, want := range []string{"default via 10.0.2.2", "prohibit 169.254.0.0/16", "prohibit 10.0.2.2"} {
		if !strings.Contains(routes, want) {
			t.Errorf("the routes lack %q:\n%s", want, routes)
		}
	}
	if routes := guesttest.Shell(t, guest, "ip -6 route"); routes != "" {
		t.Errorf("the guest has IPv6 routes:\n%s", routes)
	}
	if environments := guesttest.Shell(t, guest, "cat /proc/[0-9]*/environ || true"); !strings.Contains(environments, container.Endpoint) || strings.Contains(environments, "of-the-host") {
		t.Errorf("the guest's processes have %q", environments)
	}
	wantOutput(t, guest, "getent hosts example.invalid. | cut -d' ' -f1", "127.0.0.2")
	guesttest.Shell(t, guest, "systemctl is-system-running --wait; ! systemd-run --wait -q ip route del prohibit 169.254.0.0/16; ip route | grep -q 169.254")
}

func TestKeepAndShell(t *testing.T) {
	t.Parallel()
	guest := guesttest.Boot(t, container.Config{Image: guesttest.Image(t, container.Debian12), NoCloudInit: true})
	ctx, dir := guesttest.Context(t), filepath.Join(t.TempDir(), "kept")
	var out strings.Builder
	script := "systemctl is-system-running --wait; echo a >/srv/a; chmod 4755 /srv/a; echo b >/srv/b; mkfifo /srv/pipe; rm /etc/motd; exit 3"
	if err := guest.Shell(ctx, "", strings.NewReader(script), &out, &out); err != nil || !strings.Contains(out.String(), "running") {
		t.Fatalf("%v: %s", err, &out)
	}
	if err := guest.Keep(ctx, dir, "/srv/b"); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"files/srv/a": "a\n", "deleted.txt": "/etc/motd\n", "journal.log": "Multi-User", "console.log": "Debian"} {
		if got, err := os.ReadFile(filepath.Join(dir, name)); !strings.Contains(string(got), want) {
			t.Errorf("%s lacks %q: %v", name, want, err)
		}
	}
	if info, err := os.Stat(filepath.Join(dir, "files/srv/a")); err != nil || info.Mode()&os.ModeSetuid != 0 {
		t.Errorf("the saved file is %v, %v", info, err)
	}
	if _, err := os.Stat(filepath.Join(dir, "files/srv/b")); err == nil {
		t.Error("what was to be left out is kept")
	}
}

func TestImageFromAFolderOrATar(t *testing.T) {
	debian := guesttest.Image(t, container.Debian12)
	ctx, dir := guesttest.Context(t), t.TempDir()
	t.Setenv("XDG_CACHE_HOME", dir)
	archive := filepath.Join(dir, "root.tar")
	if out, err := exec.CommandContext(ctx, "tar", "-C", debian.Root, "-cf", archive, "--exclude=python3*", "--exclude=cloud*", "--exclude=./usr/share", ".").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	var progress strings.Builder
	for range 2 {
		image, err := container.OpenImage(ctx, archive, &progress)
		if err != nil || image.HasCloudInit() || strings.Count(progress.String(), "Unpacking") != 1 {
			t.Fatalf("got %+v, %v after %q", image, err, &progress)
		}
		guesttest.Shell(t, guesttest.Boot(t, container.Config{Image: image}), "test ! -e /usr/bin/python3")
	}
	if image, err := container.OpenImage(ctx, debian.Root, &progress); err != nil || !image.HasCloudInit() {
		t.Errorf("got %+v, %v", image, err)
	}
	for path, want := range map[string]string{"debian:11": "debian:12, debian:13, al2023-like, eks-like", dir: "has no /lib/systemd/systemd", "guest.go": "cannot be unpacked"} {
		if _, err := container.OpenImage(ctx, path, &progress); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}
