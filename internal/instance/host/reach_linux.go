package host

import (
	"fmt"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// maxLinks is the kernel's own limit on the links in one path.
const maxLinks = 40

// spot is a name in a folder that is held open, so that nothing can be swapped
// on the way to it.
type spot struct {
	folder int
	name   string
}

func (s spot) close() { _ = unix.Close(s.folder) }

// reach walks to name one step at a time. It makes missing folders for maker, if set.
func (h Host) reach(name string, maker *Owner) (spot, error) {
	return h.follow(path.Clean("/"+name), name, maker)
}

// follow is reach for a route in which ".." may come after a link. Errors have the name.
func (h Host) follow(route, name string, maker *Owner) (spot, error) {
	for range maxLinks + 1 {
		at, detour, err := h.walk(route, maker)
		if err != nil || detour == "" {
			return at, named(name, err)
		}
		route = detour
	}
	return spot{}, named(name, unix.ELOOP)
}

// walk stops at the first link or "..", and returns the route that it leads to. A
// route is never cleaned, since what ".." means depends on the links before it.
func (h Host) walk(route string, maker *Owner) (at spot, detour string, err error) {
	if at.folder, err = unix.Open(h.Root, unix.O_DIRECTORY|unix.O_CLOEXEC, 0); err != nil {
		return spot{}, "", err
	}
	at.name = "."
	names := strings.FieldsFunc(route, func(r rune) bool { return r == '/' })
	for i, name := range names {
		passed, ahead := "/"+path.Join(names[:i]...), "/"+strings.Join(names[i+1:], "/")
		if name == ".." {
			at.close()
			return spot{}, path.Dir(passed) + ahead, nil
		}
		at.name = name
		target, err := at.link()
		switch {
		case err != nil:
			at.close()
			return spot{}, "", fmt.Errorf("%s %w", path.Join(passed, name), err)
		case target != "":
			at.close()
			if !path.IsAbs(target) {
				target = passed + "/" + target
			}
			return spot{}, target + ahead, nil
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
	if maker != nil {
		err := unix.Mkdirat(s.folder, s.name, 0o700)
		if err == nil {
			err = setFolder(s.folder, s.name, 0o755, *maker)
		}
		if err != nil && !os.IsExist(err) {
			return 0, err
		}
	}
	return openFolder(s.folder, s.name)
}

func openFolder(parent int, name string) (int, error) {
	return unix.Openat(parent, name, unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
}
