package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

// ErrOff is the error of an operation that needs a running guest.
var ErrOff = errors.New("the guest is off")

// Start boots a guest that is off, on the disk as it was left.
func (g *Guest) Start(ctx context.Context) error { return g.StartAs(ctx, g.Instance()) }

// StartAs boots a guest that is off as another instance, as if that had been
// launched from an image of this one.
func (g *Guest) StartAs(ctx context.Context, instance *fakeaws.Instance) error {
	if err := g.powerOn(instance); err != nil {
		return err
	}
	_, err := g.leader(ctx)
	return err
}

func (g *Guest) powerOn(instance *fakeaws.Instance) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.boot != nil {
		return errors.New("the guest is already running")
	}
	g.instance, g.stopping, g.crash = instance, false, nil
	if err := g.launch(); err != nil {
		return err
	}
	g.off = make(chan struct{})
	return nil
}

// launch starts the next boot. The caller holds mu.
func (g *Guest) launch() error {
	if g.noCloud {
		if err := g.writeFiles(seed(g.instance)); err != nil {
			return err
		}
	}
	boot, err := g.keeper.startBoot(g.boots+1, kernelArgument(g.noCloud), g.noExec, g.uplink != nil, &g.console)
	if err != nil {
		return err
	}
	g.boot = boot
	g.boots++
	go g.supervise(boot)
	return nil
}

func (g *Guest) supervise(boot *boot) {
	err := boot.cmd.Wait()
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.stopping && boot.cmd.ProcessState.ExitCode() == rebootStatus {
		if err = g.launch(); err == nil {
			return
		}
	}
	if err != nil && !g.stopping {
		g.crash = fmt.Errorf("systemd-nspawn: %w\n%s", err, lastLines(g.Console(), 10))
	}
	g.boot = nil
	close(g.off)
}

// Boots returns how many times the guest has been started, its own reboots included.
func (g *Guest) Boots() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.boots
}

// Off returns a channel that is closed when the guest is off. A reboot does not
// close it, and each Start makes a new one.
func (g *Guest) Off() <-chan struct{} {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.off
}

// Shutdown powers the guest off in an orderly way, and waits until it is off.
func (g *Guest) Shutdown(ctx context.Context) error { return g.stop(ctx, poweroffSignal) }

// PowerCut kills every process of the guest without warning, and waits until it
// is off. Unlike a real one, it loses no write that a process had finished.
func (g *Guest) PowerCut(ctx context.Context) error { return g.stop(ctx, syscall.SIGKILL) }

func (g *Guest) stop(ctx context.Context, signal syscall.Signal) error {
	g.mu.Lock()
	g.stopping = true
	g.mu.Unlock()
	pid, err := g.leader(ctx)
	if errors.Is(err, ErrOff) {
		return nil
	} else if err != nil {
		return err
	}
	if signal == syscall.SIGKILL {
		g.freeze()
	}
	if err := kill(pid, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return g.WaitOff(ctx)
}

// freeze keeps the other processes from seeing systemd die, in the moment before they do.
func (g *Guest) freeze() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.boot != nil {
		// The cgroup is gone if the boot has just ended.
		_ = os.WriteFile(g.boot.cgroup+"/payload/cgroup.freeze", []byte("1"), 0)
	}
}

// leader returns the host's id of the guest's systemd, waiting out a reboot.
func (g *Guest) leader(ctx context.Context) (pid int, err error) {
	stopped := wait.Poll(ctx, often, func() bool {
		pid, err = g.leaderNow()
		return pid != 0 || err != nil
	})
	return pid, cmp.Or(stopped, err)
}

// leaderNow returns 0 while a boot is just beginning or ending.
func (g *Guest) leaderNow() (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.boot != nil:
		return g.boot.leader(), nil
	case g.crash != nil:
		return 0, fmt.Errorf("%w: %w", ErrOff, g.crash)
	default:
		return 0, ErrOff
	}
}
