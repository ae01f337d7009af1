package container

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// OpenImage takes a name that LoadImage knows, a root folder, or a tar of one in any
// compression that tar knows. A tar is unpacked into the cache, once.
func OpenImage(ctx context.Context, nameOrPath string, progress io.Writer) (Image, error) {
	if slices.Contains(builtIn, nameOrPath) {
		return LoadImage(ctx, nameOrPath, progress)
	}
	info, err := os.Stat(nameOrPath)
	if errors.Is(err, fs.ErrNotExist) {
		return Image{}, fmt.Errorf("no image is named %q: choose one of %s, or give the path of a root folder or a tar", nameOrPath, strings.Join(builtIn, ", "))
	} else if err != nil {
		return Image{}, err
	}
	image := Image{Name: nameOrPath}
	if image.Root, err = filepath.Abs(nameOrPath); err == nil && !info.IsDir() {
		image.Root, err = unpack(ctx, image.Root, info, progress)
	}
	if err == nil && !image.has(systemdProgram) {
		err = fmt.Errorf("it has no %s: it must be a root file system with systemd, as docker export or tar -C ROOT makes", systemdProgram)
	}
	if err != nil {
		return Image{}, fmt.Errorf("%s: %w", nameOrPath, err)
	}
	return image, nil
}

const systemdProgram = "/lib/systemd/systemd"

// HasCloudInit reports whether cloud-init is installed and not disabled.
func (i Image) HasCloudInit() bool {
	return (i.has("/usr/bin/cloud-init") || i.has("/usr/local/bin/cloud-init")) && !i.has("/etc/cloud/cloud-init.disabled")
}

func (i Image) has(name string) bool {
	file, err := openInRoot(i.Root, name)
	return err == nil && file.Close() == nil
}

// unpack knows a tar by its path, size and time, since reading it would take seconds.
func unpack(ctx context.Context, archive string, info fs.FileInfo, progress io.Writer) (root string, err error) {
	key := sha256.Sum256(fmt.Append(nil, archive, info.Size(), info.ModTime().UnixNano()))
	if root, err = cached(fmt.Sprintf("tar-%x", key[:6])); err != nil {
		return "", err
	}
	return root, buildOnce(ctx, root, func(dir string, lock *os.File) error {
		fmt.Fprintf(progress, "Unpacking %s. That is done once.\n", filepath.Base(archive))
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
		cmd := exec.CommandContext(ctx, "tar", "--extract", "--numeric-owner", "--preserve-permissions", "--xattrs", "--xattrs-include=security.capability",
			"--anchored", "--exclude=dev/*", "--exclude=./dev/*", "--directory", dir, "--file", archive)
		cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{lock}, diesWithCaller()
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("it cannot be unpacked: %s", strings.SplitN(string(out), "\n", 2)[0])
		}
		return nil
	})
}
