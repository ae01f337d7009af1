package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/liftoff/liftoff/internal/host"
)

// existingHost is the host that a --root flag names.
func existingHost(root string) (host.Host, error) {
	h, err := host.At(root)
	if err != nil {
		return h, err
	}
	if info, err := os.Stat(h.Root); err != nil || !info.IsDir() {
		return h, usageErrorf("--root %s is not a folder", root)
	}
	return h, nil
}

func withRootHint(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w (run this as root)", err)
	}
	return err
}
