//go:build !windows

package host

import (
	"os/exec"
	"syscall"
)

// stopAsGroup makes the end of the context reach the tool's children too. In a
// session of its own, the tool also has no terminal to ask questions on.
func stopAsGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}
