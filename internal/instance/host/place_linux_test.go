package host_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

var someone = host.Owner{UID: 1234, GID: 2345}

// tree is a host in a temporary folder, with /etc/secret and someone's /home/u.
type tree struct {
	host.Host
	t *testing.T
}

func newTree(t *testing.T) tree {
	t.Helper()
	if os.Geteuid() != 0 {
		guesttest.Skip(t, "only root can give files to other users")
	}
	h := tree{host.Host{Root: t.TempDir()}, t}
	h.must(h.Place(host.File{Path: "/etc/secret", Data: []byte("secret"), Mode: 0o600}))
	h.must(h.PlaceFolder("/home/u", 0o750, someone))
	return h
}

func (h tree) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h tree) link(target, name string, owner host.Owner) {
	h.t.Helper()
	h.must(os.Symlink(target, h.Root+name))
	h.must(os.Lchown(h.Root+name, owner.UID, owner.GID))
}

// want takes a mode, an owner and the content or the names in a folder.
func (h tree) want(name, want string) {
	h.t.Helper()
	var stat unix.Stat_t
	h.must(unix.Lstat(h.Root+name, &stat))
	got := fmt.Sprintf("%o %d:%d", stat.Mode&0o7777, stat.Uid, stat.Gid)
	if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		entries, err := os.ReadDir(h.Root + name)
		h.must(err)
		for _, entry := range entries {
			got += " " + entry.Name()
		}
	} else {
		data, err := os.ReadFile(h.Root + name)
		h.must(err)
		got += " " + string(data)
	}
	if got != want {
		h.t.Errorf("%s is %q, want %q", name, got, want)
	}
}

func TestPlaceSetsContentModeAndOwner(t *testing.T) {
	h := newTree(t)
	defer syscall.Umask(syscall.Umask(0o077))
	h.must(h.Place(host.File{Path: "/home/a/b/tool", Data: []byte("one"), Mode: 0o4750, Owner: someone, FolderOwner: someone}))
	h.want("/home", "755 0:0 a u")
	h.want("/home/a", "755 1234:2345 b")
	h.want("/home/a/b/tool", "4750 1234:2345 one")

	h.must(h.Place(host.File{Path: "/home/a/b/tool", Data: []byte("two"), Mode: 0o640, Append: true, Owner: host.Owner{UID: 7, GID: host.Unchanged}}))
	h.want("/home/a/b/tool", "640 7:2345 onetwo")
	h.want("/home/a/b", "755 1234:2345 tool")

	longest := "/" + strings.Repeat("n", 255)
	h.must(h.Place(host.File{Path: "/../.." + longest, Data: []byte("new"), Append: true, Owner: host.Owner{UID: host.Unchanged, GID: 9}}))
	h.want(longest, "0 0:9 new")

	h.must(h.PlaceFolder("/home/a/", 0o2770, host.Owner{GID: 5}))
	h.want("/home/a", "2770 0:5 b")
}

func TestPlaceFollowsRootsLinksWithinTheHost(t *testing.T) {
	h := newTree(t)
	h.must(h.PlaceFolder("/data/deep", 0o755, host.Owner{}))
	h.link("/data/deep", "/absolute", host.Owner{})
	h.link("../absolute/../up", "/etc/through", host.Owner{})
	h.link("../../../../data/top", "/etc/above", host.Owner{})
	h.link("/", "/etc/root", host.Owner{})
	for _, name := range []string{"/absolute/file", "/etc/through", "/etc/above", "/etc/root/data/round"} {
		h.must(h.Place(host.File{Path: name, Data: []byte(name), Mode: 0o644}))
		if data, err := h.ReadGuarded(name); string(data) != name {
			t.Errorf("%s holds %q, %v", name, data, err)
		}
	}
	h.want("/data", "755 0:0 deep round top up")
	h.want("/data/deep", "755 0:0 file")
}

func TestAPlantedLinkRedirectsNothing(t *testing.T) {
	h := newTree(t)
	h.link("/etc/secret", "/home/u/file", someone)
	h.link("../../etc", "/home/u/folder", someone)
	h.link("/etc/absent", "/home/u/dangling", someone)
	h.link("/home/u/folder", "/roots", host.Owner{})
	for _, name := range []string{"/home/u/file", "/home/u/folder", "/home/u/folder/secret", "/home/u/folder/new/file", "/home/u/dangling", "/roots/secret"} {
		_, readErr := h.ReadGuarded(name)
		for _, err := range []error{
			readErr, h.PlaceFolder(name, 0o777, someone),
			h.Place(host.File{Path: name, Owner: someone}), h.Place(host.File{Path: name, Owner: someone, Append: true}),
		} {
			if !errors.Is(err, host.ErrPlantedLink) || !strings.HasPrefix(err.Error(), name+": /home/u/") {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
	h.want("/etc", "755 0:0 secret")
	h.want("/etc/secret", "600 0:0 secret")
}

func TestALinkSwappedInDuringAWriteRedirectsNothing(t *testing.T) {
	h := newTree(t)
	h.must(h.PlaceFolder("/home/u/folder", 0o755, someone))
	h.link(h.Root+"/etc", "/home/u/other", someone)
	var swapper sync.WaitGroup
	done := make(chan struct{})
	swapper.Go(func() {
		for {
			select {
			case <-done:
				return
			default:
				if err := unix.Renameat2(unix.AT_FDCWD, h.Root+"/home/u/folder", unix.AT_FDCWD, h.Root+"/home/u/other", unix.RENAME_EXCHANGE); err != nil {
					t.Error(err)
					return
				}
			}
		}
	})
	for written, refused := 0, 0; (written < 20 || refused < 20) && !t.Failed(); {
		if h.Place(host.File{Path: "/home/u/folder/secret", Owner: someone}) == nil {
			written++
		} else {
			refused++
		}
	}
	close(done)
	swapper.Wait()
	h.want("/etc/secret", "600 0:0 secret")
}

func TestPlaceReplacesAndDoesNotWriteThrough(t *testing.T) {
	h := newTree(t)
	h.must(os.Link(h.Root+"/etc/secret", h.Root+"/home/u/hard"))
	h.must(unix.Mkfifo(h.Root+"/home/u/pipe", 0o666))
	for _, name := range []string{"/home/u/hard", "/home/u/pipe"} {
		h.must(h.Place(host.File{Path: name, Data: []byte("new"), Mode: 0o644, Owner: someone}))
		h.want(name, "644 1234:2345 new")
	}
	h.want("/etc/secret", "600 0:0 secret")
}

func TestPlaceKeepsTheSELinuxLabel(t *testing.T) {
	h := newTree(t)
	const label = "system_u:object_r:shadow_t:s0\x00"
	h.must(unix.Setxattr(h.Root+"/etc/secret", "security.selinux", []byte(label), 0))
	h.must(h.Place(host.File{Path: "/etc/secret"}))
	got := make([]byte, len(label))
	if _, err := unix.Getxattr(h.Root+"/etc/secret", "security.selinux", got); string(got) != label {
		t.Errorf("the label is %q, %v", got, err)
	}
}

func TestErrorsNameThePathAndLeaveNoDraft(t *testing.T) {
	h := newTree(t)
	h.link("loop", "/home/u/loop", host.Owner{})
	h.must(unix.Mkfifo(h.Root+"/home/u/pipe", 0o666))
	h.must(errors.Join(os.WriteFile(h.Root+"/home/u/huge", nil, 0o600), os.Truncate(h.Root+"/home/u/huge", 1<<32)))
	read := func(name string) error { _, err := h.ReadGuarded(name); return err }
	for _, c := range []struct {
		err  error
		want string
	}{
		{h.Place(host.File{Path: "/"}), "/: is a directory"},
		{h.Place(host.File{Path: "/etc"}), "/etc: is a directory"},
		{h.Place(host.File{Path: "/etc/secret/x"}), "/etc/secret/x: not a directory"},
		{h.Place(host.File{Path: "/home/u/loop"}), "/home/u/loop: too many levels of symbolic links"},
		{h.Place(host.File{Path: "/home/u/pipe", Append: true}), "/home/u/pipe: not a regular file"},
		{h.PlaceFolder("/etc/secret", 0o755, someone), "/etc/secret: not a directory"},
		{read("/home/u/pipe"), "/home/u/pipe: not a regular file"},
		{read("/home/u/huge"), "/home/u/huge: file too large"},
	} {
		if c.err == nil || c.err.Error() != c.want {
			t.Errorf("got %v, want %s", c.err, c.want)
		}
	}
	if err := read("/home/u/no/file"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
	h.want("/home/u", "750 1234:2345 huge loop pipe")
}

func TestPlaceOnMounts(t *testing.T) {
	h := newTree(t)
	h.must(h.Place(host.File{Path: "/mounted"}))
	// The mounts are this thread's alone, and it ends with the test.
	runtime.LockOSThread()
	h.must(unix.Unshare(unix.CLONE_NEWNS))
	h.must(unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
	h.must(unix.Mount(h.Root+"/etc/secret", h.Root+"/mounted", "", unix.MS_BIND, ""))
	h.must(unix.Mount("tmpfs", h.Root+"/home/u", "tmpfs", 0, "size=8k,mode=755"))
	defer func() { h.must(errors.Join(unix.Unmount(h.Root+"/mounted", 0), unix.Unmount(h.Root+"/home/u", 0))) }()

	h.must(h.Place(host.File{Path: "/mounted", Data: []byte(" too"), Mode: 0o640, Owner: someone, Append: true}))
	h.want("/etc/secret", "640 1234:2345 secret too")

	h.must(h.Place(host.File{Path: "/home/u/file", Data: []byte("old"), Mode: 0o644}))
	if err := h.Place(host.File{Path: "/home/u/file", Data: make([]byte, 1<<20)}); !errors.Is(err, unix.ENOSPC) {
		t.Errorf("a full disk gives %v", err)
	}
	h.want("/home/u/file", "644 0:0 old")
	h.want("/home/u", "755 0:0 file")

	h.must(unix.Mount("", h.Root+"/home/u", "", unix.MS_REMOUNT|unix.MS_RDONLY, ""))
	if err := h.Place(host.File{Path: "/home/u/new/file"}); !errors.Is(err, unix.EROFS) {
		t.Errorf("a read-only disk gives %v", err)
	}
}
