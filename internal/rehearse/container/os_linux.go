package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/liftoff/liftoff/internal/base/wait"
)

// poweroffSignal is SIGRTMIN+4, which asks systemd for an orderly poweroff.
const poweroffSignal = syscall.Signal(38)

// kernelAvailable finds out whether this root may make namespaces: in an
// unprivileged container it may not.
var kernelAvailable = sync.OnceValue(func() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var capabilities [2]unix.CapUserData
	if err := unix.Capget(&header, &capabilities[0]); err != nil || capabilities[0].Effective&(1<<unix.CAP_SYS_ADMIN) == 0 {
		return errors.New("real boots need CAP_SYS_ADMIN: use a virtual machine or a privileged container")
	}
	_, _, err := ownCgroup()
	return err
})

// ownCgroup returns where cgroup2 is mounted, and this process's path under it.
func ownCgroup() (hierarchy, path string, err error) {
	membership, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return "", "", err
	}
	_, path, _ = strings.Cut("\n"+string(membership), "\n0::")
	path, _, _ = strings.Cut(path, "\n")
	for _, hierarchy := range []string{"/sys/fs/cgroup", "/sys/fs/cgroup/unified"} {
		if exists(hierarchy+"/cgroup.controllers") && unix.Access(hierarchy, unix.W_OK) == nil {
			return hierarchy, path, nil
		}
	}
	return "", "", errors.New("real boots need a writable cgroup2 file system at /sys/fs/cgroup")
}

func diesWithCaller() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}

func viewAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Pdeathsig:    syscall.SIGKILL,
		Cloneflags:   unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC,
		Unshareflags: unix.CLONE_NEWNS, // Go also makes every mount private, but only by this route.
	}
}

// keeperAttributes include a session of its own, out of reach of Ctrl-C.
func keeperAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Unshareflags: unix.CLONE_NEWNS | unix.CLONE_NEWNET}
}

// bornInto starts a process inside a cgroup, so that it is never outside it.
func bornInto(cgroup *os.File) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, UseCgroupFD: true, CgroupFD: int(cgroup.Fd())}
}

func kill(pid int, signal syscall.Signal) error { return unix.Kill(pid, signal) }

// LockFile takes an exclusive lock, which lasts until the file is closed.
func LockFile(ctx context.Context, path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	stopped := wait.Poll(ctx, often, func() bool {
		err = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		return !errors.Is(err, unix.EWOULDBLOCK)
	})
	if err := cmp.Or(stopped, err); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// openInRoot opens path for reading as a process would whose root is root:
// no symbolic link leads out to the host.
func openInRoot(root, path string) (*os.File, error) {
	dir, err := os.Open(root)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	how := unix.OpenHow{Flags: unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NONBLOCK, Resolve: unix.RESOLVE_IN_ROOT}
	for {
		fd, err := unix.Openat2(int(dir.Fd()), path, &how)
		switch {
		case err == nil:
			return os.NewFile(uintptr(fd), path), nil
		case !errors.Is(err, unix.EAGAIN): // EAGAIN is a race with a rename or a mount.
			return nil, &os.PathError{Op: "open", Path: path, Err: err}
		}
	}
}

// listenIn listens in the network namespace of process pid. A socket stays in the
// namespace that it was made in, so any goroutine can then serve it.
func listenIn(ctx context.Context, pid int, address string) (listener net.Listener, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		var home *os.File
		if home, err = os.Open("/proc/thread-self/ns/net"); err != nil {
			runtime.UnlockOSThread()
			return
		}
		defer home.Close()
		if err = enterNetwork(pid); err == nil {
			listener, err = new(net.ListenConfig).Listen(ctx, "tcp4", address)
		}
		// A thread that cannot go home stays locked, and so ends with this goroutine.
		if unix.Setns(int(home.Fd()), unix.CLONE_NEWNET) == nil {
			runtime.UnlockOSThread()
		}
	}()
	<-done
	return listener, err
}

func enterNetwork(pid int) error {
	namespace, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", pid))
	if err != nil {
		return err
	}
	defer namespace.Close()
	return os.NewSyscallError("setns", unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET))
}

// resume ignores errors, which mean that the process has ended.
func resume(process *os.Process) { _ = process.Signal(syscall.SIGCONT) }
