//go:build linux

package standalone

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/liftoff/liftoff/internal/instance/host"
)

// editFile passes a file's text through edit, and keeps its mode and owner. blank
// has the path, and the mode and owner for a file that is not there yet.
func (m *Machine) editFile(ctx context.Context, blank host.File, edit func(old string) string) error {
	file := blank
	old, err := m.Host.ReadGuarded(file.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file.Data = []byte(edit(string(old)))
	if err == nil {
		if string(file.Data) == string(old) {
			return nil
		}
		info, err := os.Stat(m.Host.Path(file.Path))
		if err != nil {
			return err
		}
		if stat, ok := info.Sys().(*syscall.Stat_t); ok {
			file.Mode, file.Owner = uint32(info.Mode().Perm()), host.Owner{UID: int(stat.Uid), GID: int(stat.Gid)}
		}
	}
	if err := m.Host.Place(file); err != nil {
		return err
	}
	return m.restoreLabel(ctx, file.Path)
}

// setText gives a file of root's its whole text.
func (m *Machine) setText(ctx context.Context, name, text string) error {
	return m.editFile(ctx, host.File{Path: name, Mode: 0o644}, func(string) string { return text })
}

// restoreLabel is needed under SELinux, where a file that was renamed into place
// has its folder's label.
func (m *Machine) restoreLabel(ctx context.Context, names ...string) error {
	if len(names) == 0 || !m.Host.Exists("/sys/fs/selinux/enforce") || !m.Host.Has("restorecon") {
		return nil
	}
	return m.Do(ctx, append([]string{"restorecon"}, names...)...)
}

// withLastBreak makes text ready for another line.
func withLastBreak(text string) string {
	if text == "" || text[len(text)-1] == '\n' {
		return text
	}
	return text + "\n"
}

// filesIn is empty for a folder that is not there.
func filesIn(h host.Host, folder string) (names []string) {
	for _, name := range h.List(folder) {
		names = append(names, path.Join(folder, name))
	}
	return names
}

// filesMatching takes a pattern in the last element, which as in a shell passes over hidden files.
func (m *Machine) filesMatching(pattern string) []string {
	return slices.DeleteFunc(filesIn(m.Host, path.Dir(pattern)), func(name string) bool {
		matches, _ := path.Match(pattern, name)
		return !matches || name != pattern && strings.HasPrefix(path.Base(name), ".")
	})
}
