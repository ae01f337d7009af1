package host

import (
	"errors"
	"io/fs"
)

// No command that runs on Windows changes a host.
func replaceFile(string, []byte, fs.FileMode) error { return errors.ErrUnsupported }
