// Package host is the one layer through which liftoff reads and changes the
// machine that it runs on: its files and its service manager.
package host

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	securejoin "github.com/cyphar/filepath-securejoin"
)

// Host is a machine, or a folder that stands for one.
type Host struct {
	// Root is where the machine's / is.
	Root    string
	Systemd Systemd
}

// At returns the running system for "" and "/". Any other root is only files:
// no service manager runs there, and this machine's is not its to use.
func At(root string) (Host, error) {
	if root == "" {
		root = "/"
	}
	root, err := filepath.Abs(root)
	if root == "/" {
		return Host{Root: root, Systemd: &systemBus{}}, err
	}
	return Host{Root: root, Systemd: noSystemd{}}, err
}

// IsLive reports whether the host is the running system.
func (h Host) IsLive() bool { return h.Root == "/" }

// Path turns a path on the host into one that this process can open. An image's
// links to absolute folders lead into the image, not out of it.
func (h Host) Path(name string) string {
	if h.IsLive() {
		return name
	}
	folder, err := securejoin.SecureJoin(h.Root, filepath.Dir(name))
	if err != nil {
		// The folder is a loop or out of reach, which using the path will report.
		return filepath.Join(h.Root, name)
	}
	return filepath.Join(folder, filepath.Base(name))
}

// makeFolders gives new folders the usual mode, whatever the umask.
func makeFolders(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeFolders(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return os.Chmod(path, 0o755)
}

// ReadFile reads a file of the host.
func (h Host) ReadFile(name string) ([]byte, error) { return os.ReadFile(h.Path(name)) }

// List names what is in a folder, and nothing if that cannot be read.
func (h Host) List(folder string) (names []string) {
	entries, _ := os.ReadDir(h.Path(folder))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// Exists reports whether anything is at name, even a dangling link.
func (h Host) Exists(name string) bool {
	_, err := os.Lstat(h.Path(name))
	return err == nil
}

// WriteFile replaces a file whole or not at all, even across a power cut. It
// makes missing folders each time, since user data may mount over them.
func (h Host) WriteFile(name string, data []byte, mode fs.FileMode) error {
	path := h.Path(name)
	if err := makeFolders(filepath.Dir(path)); err != nil {
		return err
	}
	if err := replaceFile(path, data, mode); err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}

// WriteState is [Host.WriteFile] for liftoff's own records, which are JSON that only root may read.
func (h Host) WriteState(name string, record any) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return h.WriteFile(name, data, 0o600)
}

// Symlink makes name a link to target, replacing whatever was there.
func (h Host) Symlink(target, name string) error {
	if err := makeFolders(filepath.Dir(h.Path(name))); err != nil {
		return err
	}
	if err := h.Remove(name); err != nil {
		return err
	}
	return os.Symlink(target, h.Path(name))
}

// Remove deletes a file or link, if there is one.
func (h Host) Remove(name string) error {
	if err := os.Remove(h.Path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
