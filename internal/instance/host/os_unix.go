//go:build !windows

package host

import (
	"io/fs"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// replaceFile keeps the new file beside the old one. By default it would start in
// /tmp, which a boot may empty or mount over at any moment.
func replaceFile(path string, data []byte, mode fs.FileMode) error {
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(mode))
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // At worst a hidden file is left.
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// stopAsGroup makes the end of the context reach the tool's children too. In a
// session of its own, the tool also has no terminal to ask questions on.
func stopAsGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}
