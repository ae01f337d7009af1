package host

import (
	"errors"
	"io/fs"
	"os/exec"
)

// No command that runs on Windows changes a host or starts its tools.

func replaceFile(string, []byte, fs.FileMode) error { return errors.ErrUnsupported }
func stopAsGroup(*exec.Cmd)                         {}
