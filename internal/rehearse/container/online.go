package container

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
)

// slirp4netns's addresses for the host, and for its resolver.
const (
	gateway    = "10.0.2.2"
	nameServer = "10.0.2.3"
)

// onlineRoutes keep the guest from the host's metadata service and its loopback.
// There is no IPv6. The way out comes last but for the gateway, which it needs.
const onlineRoutes = `route add prohibit 169.254.0.0/16
link set tap0 addrgenmode none
link set tap0 up mtu 65520
address add 10.0.2.100/24 dev tap0
route add default via ` + gateway + `
route add prohibit ` + gateway + "\n"

// An uplink is a running slirp4netns, which makes the guest's connections from
// the host. It ends when its lifeline closes, as that does when this process dies.
type uplink struct {
	cmd      *exec.Cmd
	lifeline io.Closer
}

// OnlineAvailable says in one line what Config.Online needs and this machine lacks.
func OnlineAvailable() error {
	if _, err := exec.LookPath("slirp4netns"); err != nil {
		return errors.New("a guest that is online needs the package slirp4netns")
	}
	return nil
}

func (g *Guest) goOnline(ctx context.Context) error {
	if err := OnlineAvailable(); err != nil {
		return err
	}
	ready, isReady, err := os.Pipe()
	if err != nil {
		return err
	}
	defer ready.Close()
	var stderr bytes.Buffer
	cmd := exec.Command("slirp4netns", "--disable-host-loopback", "--mtu=65520", "--exit-fd=0", "--ready-fd=3", strconv.Itoa(g.keeper.pid()), "tap0")
	cmd.Env, cmd.Stderr, cmd.ExtraFiles, cmd.SysProcAttr = []string{systemPath}, &stderr, []*os.File{isReady}, bornInto(g.execCgroup)
	lifeline, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if isReady.Close(); err != nil {
		return err
	}
	link := &uplink{cmd, lifeline}
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		_ = link.close()
		return fmt.Errorf("slirp4netns: %s", lastLines(stderr.String(), 3))
	}
	g.uplink = link

	ip := g.nsenter(ctx, g.keeper.pid(), "--net", "ip", "-batch", "-")
	ip.Stdin = bytes.NewBufferString(onlineRoutes)
	if out, err := ip.CombinedOutput(); err != nil {
		return fmt.Errorf("setting the guest's routes: %w: %s", err, lastLines(string(out), 3))
	}
	return nil
}

func (u *uplink) close() error { return errors.Join(u.lifeline.Close(), u.cmd.Wait()) }
