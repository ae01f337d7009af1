package container

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"strings"
)

// A keeper is a running keeper.sh. It owns all that a guest has on the host: the
// mount and network namespaces, the disk and the cgroup.
type keeper struct {
	name     string // unique to the guest
	cgroup   string // a folder on the host
	cmd      *exec.Cmd
	lifeline io.Closer
	stderr   bytes.Buffer
}

func startKeeper(image Image) (*keeper, error) {
	hierarchy, own, err := ownCgroup()
	if err != nil {
		return nil, err
	}
	k := &keeper{name: "liftoff-" + strings.ToLower(rand.Text()[:12])}
	k.cgroup = path.Join(hierarchy, own, k.name)
	k.cmd = exec.Command("sh", "-c", diskScript+keeperScript, k.name, hierarchy, path.Join(own, k.name))
	k.cmd.Dir = image.Root
	k.cmd.Env = []string{systemPath}
	k.cmd.Stderr = &k.stderr
	k.cmd.SysProcAttr = keeperAttributes()
	if k.lifeline, err = k.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	stdout, err := k.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := k.cmd.Start(); err != nil {
		return nil, fmt.Errorf("making the guest's namespaces: %w", err)
	}
	if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
		return nil, fmt.Errorf("making the guest's disk and network: %w", cmp.Or(k.close(), err))
	}
	return k, nil
}

func (k *keeper) pid() int { return k.cmd.Process.Pid }

// hostPath returns the host's way to a path in the keeper's mount namespace.
func (k *keeper) hostPath(inside string) string {
	return fmt.Sprintf("/proc/%d/root%s", k.pid(), inside)
}

// openCgroup makes a cgroup that is removed with the guest, and opens it.
func (k *keeper) openCgroup(name string) (*os.File, error) {
	dir := path.Join(k.cgroup, name)
	if err := os.Mkdir(dir, 0o755); err != nil {
		return nil, err
	}
	return os.Open(dir)
}

func (k *keeper) close() error {
	if err := errors.Join(k.lifeline.Close(), k.cmd.Wait()); err != nil {
		return fmt.Errorf("%w: %s", err, lastLines(k.stderr.String(), 5))
	}
	return nil
}
