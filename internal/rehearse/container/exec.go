package container

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

// hostCapabilities would let a command change the kernel's modules or clock.
// systemd-nspawn withholds them from the rest of the guest, but nsenter does not.
const hostCapabilities = "-sys_module,-sys_time,-sys_rawio,-sys_pacct,-syslog,-mac_admin,-mac_override,-bpf"

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	ExitCode       int // -1 if it was killed
}

// Exec runs a command as root in the running guest, with both endpoint variables
// set. The command's own failure is in the Result and is not an error.
func (g *Guest) Exec(ctx context.Context, name string, args ...string) (Result, error) {
	cmd, err := g.Command(ctx, name, args...)
	if err != nil {
		return Result{}, err
	}
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	failed, err := runAwake(cmd)
	if failed {
		err = context.Cause(ctx)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: cmd.ProcessState.ExitCode()}, err
}

// runAwake is Run for nsenter, and takes the command's own failure for no error. A guest
// that shuts down stops every process for a moment; nsenter then stops itself, and until
// it reaps its child the guest cannot end.
func runAwake(cmd *exec.Cmd) (failed bool, err error) {
	if err = cmd.Start(); err == nil {
		defer wait.Every(context.Background(), 200*time.Millisecond, func() { resume(cmd.Process) })()
		err = cmd.Wait()
	}
	if _, exited := errors.AsType[*exec.ExitError](err); exited || errors.Is(err, exec.ErrWaitDelay) {
		return true, nil
	}
	return false, err
}

// Command is Exec for callers that need the command's streams. During a reboot it
// waits for the next boot.
func (g *Guest) Command(ctx context.Context, name string, args ...string) (*exec.Cmd, error) {
	pid, err := g.leader(ctx)
	if err != nil {
		return nil, fmt.Errorf("running %s: %w", name, err)
	}
	return g.nsenter(ctx, pid, append([]string{"--all", "setpriv", "--bounding-set", hostCapabilities, "--", name}, args...)...), nil
}

// Journal returns the journal of every boot so far, whether the guest runs or
// not. args are journalctl's.
func (g *Guest) Journal(ctx context.Context, args ...string) (string, error) {
	args = append([]string{"journalctl", "--no-pager", "--merge", "--output=short-precise"}, args...)
	// The image's journalctl is the one sure to read the image's format.
	enter := []string{"--mount", "--net", "unshare", "--pid", "--fork", "--mount-proc", "--root", mergedDir}
	pid, _ := g.leaderNow()
	if pid != 0 {
		enter = []string{"--all"}
	} else {
		pid = g.keeper.pid()
	}
	out, err := g.nsenter(ctx, pid, append(enter, args...)...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("journalctl: %w: %s", err, lastLines(string(out), 5))
	}
	return string(out), nil
}

func (g *Guest) nsenter(ctx context.Context, pid int, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "nsenter", append([]string{"--target", strconv.Itoa(pid)}, args...)...)
	cmd.Env = append(fakeaws.Env(Endpoint), systemPath, "HOME=/root", "LANG=C.UTF-8")
	cmd.SysProcAttr = bornInto(g.execCgroup)
	cmd.Cancel = func() error { return kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // for a daemon that keeps the output open
	return cmd
}
