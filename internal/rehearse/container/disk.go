package container

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/liftoff/liftoff/internal/base/logtail"
)

// Root returns the host's path to the guest's disk, valid until Close. Any
// process can use it, but must not resolve it as a symbolic link, and should
// mind that an absolute link on the disk points into the host.
func (g *Guest) Root() string { return g.keeper.hostPath(mergedDir) }

// Changes returns a folder, valid until Close, of all that differs from the
// image: what the boots wrote, and what was put there before the first.
func (g *Guest) Changes() string { return g.keeper.hostPath(changesDir) }

// ReadFile reads a file as the guest sees it, /run included. While the guest is
// off, it reads the disk.
func (g *Guest) ReadFile(name string) ([]byte, error) {
	root := g.Root()
	if pid, _ := g.leaderNow(); pid != 0 {
		root = fmt.Sprintf("/proc/%d/root", pid)
	}
	file, err := openInRoot(root, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

// LogEnd returns the end of each file on the disk that matches a pattern.
func (g *Guest) LogEnd(pattern string) (text string) {
	root, err := os.OpenRoot(g.Root())
	if err != nil {
		return ""
	}
	defer root.Close()
	names, _ := fs.Glob(root.FS(), strings.TrimPrefix(pattern, "/"))
	for _, name := range names {
		// A link would lead into the host, and a pipe would never end.
		if info, err := root.Lstat(name); err == nil && info.Mode().IsRegular() {
			text += logtail.End(path.Join(g.Root(), name))
		}
	}
	return text
}

// WriteFile writes a file on the guest's disk, whether the guest runs or not.
func (g *Guest) WriteFile(name string, file File) error {
	return g.writeFiles(map[string]File{name: file})
}

func (g *Guest) writeFiles(files map[string]File) error {
	root, err := os.OpenRoot(g.Root())
	if err != nil {
		return err
	}
	defer root.Close()
	return writeFiles(root, files)
}

func writeFiles(root *os.Root, files map[string]File) error {
	for name, file := range files {
		name, mode := strings.TrimPrefix(name, "/"), cmp.Or(file.Mode, 0o644)
		if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
			return err
		}
		// An image may have a link here, which leads elsewhere or nowhere.
		_ = root.Remove(name)
		if err := root.WriteFile(name, file.Data, mode.Perm()); err != nil {
			return err
		}
		if err := root.Chmod(name, mode); err != nil {
			return err
		}
	}
	return nil
}
