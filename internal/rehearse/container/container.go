// Package container boots user data on real systemd and cloud-init, in a
// container whose AWS is package fakeaws and whose only network, unless it is
// put online, is loopback.
//
// It needs root on Linux; Available says what is missing. A container shares the
// host's kernel, so it guards against accidents and not against hostile code.
package container

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// systemPath is the PATH of the host's tools and of commands in a guest. Neither
// inherits the caller's environment, which may hold real AWS credentials.
const systemPath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

var errNotLinux = errors.New("real boots need Linux")

// Available returns nil if this machine can boot guests, and otherwise says in
// one line what is needed.
func Available() error {
	if runtime.GOOS != "linux" {
		return errNotLinux
	}
	if os.Geteuid() != 0 {
		return errors.New("real boots need root")
	}
	var missing []string
	for _, tool := range []struct{ program, pkg string }{
		{"systemd-nspawn", "systemd-container"},
		{"ip", "iproute2"},
		{"nsenter", "util-linux"},
	} {
		if _, err := exec.LookPath(tool.program); err != nil {
			missing = append(missing, tool.pkg)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("real boots need these packages: %s", strings.Join(missing, " "))
	}
	return kernelAvailable()
}

func lastLines(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
