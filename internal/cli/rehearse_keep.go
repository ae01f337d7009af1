package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/liftoff/liftoff/internal/instance/install"
	"github.com/liftoff/liftoff/internal/rehearse/container"
)

// keepEvidence works after Ctrl-C too, which is when a hang's logs are wanted.
func keepEvidence(ctx context.Context, guest *container.Guest, dir string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	_, absent := os.Stat(dir)
	top := firstMissing(dir)
	return errors.Join(guest.Keep(ctx, dir, install.Binary), giveToSudoUser(top, absent != nil))
}

// firstMissing is the topmost folder that making dir would make, or else dir.
func firstMissing(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Dir(dir)); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
			return dir
		}
	}
}

// giveToSudoUser lets whoever ran sudo read and delete what is in a folder, and the
// folder too if it is new. It follows no link in it.
func giveToSudoUser(dir string, isNew bool) error {
	uid, noUser := strconv.Atoi(os.Getenv("SUDO_UID"))
	gid, noGroup := strconv.Atoi(os.Getenv("SUDO_GID"))
	if noUser != nil || noGroup != nil {
		return nil //nolint:nilerr // There was no sudo.
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || name == "." && !isNew {
			return err
		}
		return root.Lchown(name, uid, gid)
	})
}
