package host

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// maxLinks is the kernel's own limit on the links in one path.
const maxLinks = 40

// ErrPlantedLink means that a path leads through a link that root did not make.
var ErrPlantedLink = errors.New("is a symbolic link that does not belong to root, so it is not followed")

// Owner is a user and a group. The zero value is root.
type Owner struct{ UID, GID int }

// File is a file to put where users other than root may be able to write.
type File struct {
	Path string
	Data []byte
	// Mode is Unix permission bits, such as 0o4755.
	Mode  uint32
	Owner Owner
	// Append keeps what the file holds, ahead of Data.
	Append bool
	// FolderOwner gets the folders that have to be made, with mode 0755.
	FolderOwner Owner
}

// Place replaces a file whole or not at all, and follows only root's links. What
// cannot be replaced, such as a device or a file of /proc, is written in place.
func (h Host) Place(file File) error {
	at, err := h.reach(file.Path, &file.FolderOwner)
	if err != nil {
		return err
	}
	defer at.close()
	if at.isSpecial() {
		return at.named(file.Path, at.overwrite(file))
	}
	data := file.Data
	if file.Append {
		old, err := at.read()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return at.named(file.Path, err)
		}
		data = append(old, data...)
	}
	if err = at.replace(file, data); errors.Is(err, unix.EBUSY) {
		// Something is mounted on it.
		err = at.overwrite(file)
	}
	return at.named(file.Path, err)
}

// PlaceFolder makes a folder or takes the one that is there, and sets its mode and
// owner. It follows only root's links. New folders above it are root's.
func (h Host) PlaceFolder(name string, mode uint32, owner Owner) error {
	at, err := h.reach(name, &Owner{})
	if err != nil {
		return err
	}
	defer at.close()
	if err := unix.Mkdirat(at.folder, at.name, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return at.named(name, err)
	}
	return at.named(name, setFolder(at.folder, at.name, mode, owner))
}

// ReadGuarded reads a regular file, and follows only root's links.
func (h Host) ReadGuarded(name string) ([]byte, error) {
	at, err := h.reach(name, nil)
	if err != nil {
		return nil, err
	}
	defer at.close()
	data, err := at.read()
	return data, at.named(name, err)
}

// spot is a name in a folder that is held open, so that nothing can be swapped
// on the way to it.
type spot struct {
	folder int
	name   string
}

func (s spot) close() { _ = unix.Close(s.folder) }

func (s spot) folderPath() string { return "/proc/self/fd/" + strconv.Itoa(s.folder) }

// named puts the user's path in place of the one through /proc.
func (spot) named(name string, err error) error {
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		err = errno
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// reach walks to name one step at a time. It makes missing folders for maker, if set.
func (h Host) reach(name string, maker *Owner) (spot, error) {
	for links, route := 0, path.Clean("/"+name); links <= maxLinks; links++ {
		at, detour, err := h.walk(route, maker)
		if err != nil || detour == "" {
			return at, at.named(name, err)
		}
		route = detour
	}
	return spot{}, spot{}.named(name, unix.ELOOP)
}

// walk stops at the first link, and returns the route that it leads to.
func (h Host) walk(route string, maker *Owner) (at spot, detour string, err error) {
	if at.folder, err = unix.Open(h.Root, unix.O_DIRECTORY|unix.O_CLOEXEC, 0); err != nil {
		return spot{}, "", err
	}
	names := strings.Split(route[1:], "/")
	for i, name := range names {
		at.name = name
		passed := "/" + path.Join(names[:i]...)
		target, err := at.link()
		switch {
		case err != nil:
			at.close()
			return spot{}, "", fmt.Errorf("%s %w", path.Join(passed, name), err)
		case target != "":
			at.close()
			if !path.IsAbs(target) {
				target = path.Join(passed, target)
			}
			return spot{}, path.Join(target, path.Join(names[i+1:]...)), nil
		case i < len(names)-1:
			next, err := at.enter(maker)
			if at.close(); err != nil {
				return spot{}, "", err
			}
			at.folder = next
		}
	}
	return at, "", nil
}

// link returns where the spot leads if it is a link, and "" for anything else.
func (s spot) link() (string, error) {
	fd, err := unix.Openat(s.folder, s.name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		// Using the spot reports it, where it matters.
		return "", nil
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil || stat.Mode&unix.S_IFMT != unix.S_IFLNK {
		return "", err
	}
	if stat.Uid != 0 && int(stat.Uid) != os.Geteuid() {
		return "", ErrPlantedLink
	}
	target := make([]byte, unix.PathMax)
	length, err := unix.Readlinkat(fd, "", target)
	return string(target[:max(length, 0)]), err
}

func (s spot) enter(maker *Owner) (int, error) {
	if maker != nil && unix.Mkdirat(s.folder, s.name, 0o700) == nil {
		if err := setFolder(s.folder, s.name, 0o755, *maker); err != nil {
			return 0, err
		}
	}
	return openFolder(s.folder, s.name)
}

func openFolder(parent int, name string) (int, error) {
	return unix.Openat(parent, name, unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
}

func setFolder(parent int, name string, mode uint32, owner Owner) error {
	fd, err := openFolder(parent, name)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return setAttributes(fd, mode, owner)
}

// setAttributes sets the mode last, because a new owner clears the setuid bit.
func setAttributes(fd int, mode uint32, owner Owner) error {
	if err := unix.Fchown(fd, owner.UID, owner.GID); err != nil {
		return err
	}
	return unix.Fchmod(fd, mode)
}

func (s spot) isSpecial() bool {
	var stat unix.Stat_t
	if unix.Fstatat(s.folder, s.name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return false
	}
	var system unix.Statfs_t
	_ = unix.Fstatfs(s.folder, &system)
	kind := stat.Mode & unix.S_IFMT
	return kind == unix.S_IFCHR || kind == unix.S_IFBLK || kind == unix.S_IFDIR ||
		system.Type == unix.PROC_SUPER_MAGIC || system.Type == unix.SYSFS_MAGIC || system.Type == unix.CGROUP2_SUPER_MAGIC
}

// open does not block, so a planted pipe cannot hang the caller.
func (s spot) open(flags int) (*os.File, error) {
	fd, err := unix.Openat(s.folder, s.name, flags|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), s.name), nil
}

func (s spot) read() ([]byte, error) {
	file, err := s.open(unix.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	return io.ReadAll(file)
}

func (s spot) overwrite(file File) error {
	how := unix.O_TRUNC
	if file.Append {
		how = unix.O_APPEND
	}
	out, err := s.open(unix.O_WRONLY | how)
	if err != nil {
		return err
	}
	_, err = out.Write(file.Data)
	return errors.Join(err, out.Close())
}

func (s spot) replace(file File, data []byte) error {
	pending, err := renameio.NewPendingFile(s.folderPath()+"/"+s.name, renameio.WithTempDir(s.folderPath()))
	if err != nil {
		return err
	}
	defer pending.Cleanup() //nolint:errcheck // At worst a hidden file is left.
	if _, err := pending.Write(data); err != nil {
		return err
	}
	if err := setAttributes(int(pending.Fd()), file.Mode, file.Owner); err != nil {
		return err
	}
	if err := pending.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return unix.Fsync(s.folder)
}
