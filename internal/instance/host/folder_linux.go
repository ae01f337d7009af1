package host

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// ErrLeadsOut means that a name or a link would leave its [Folder].
var ErrLeadsOut = errors.New("it leads out of the folder")

// Folder is held open for filling. No name and no link leads out of it. What is put
// there replaces a link of its name, and survives a power cut only after Sync.
type Folder struct {
	fd   int
	path string
	// owner gets the folders that have to be made on the way to a name.
	owner Owner
}

// OpenFolder follows only root's links. If the folder is missing it is made for owner,
// and those above it for above. A folder that is there keeps its mode and owner.
func (h Host) OpenFolder(name string, owner, above Owner) (*Folder, error) {
	at, err := h.reach(name, &above)
	if err != nil {
		return nil, err
	}
	defer at.close()
	fd, err := at.enter(&owner)
	if err != nil {
		return nil, named(name, err)
	}
	return &Folder{fd, path.Clean(name), owner}, nil
}

// Close lets go of the folder.
func (f *Folder) Close() { _ = unix.Close(f.fd) }

// Sync stores all that has been put there.
func (f *Folder) Sync() error { return named(f.path, unix.Syncfs(f.fd)) }

// Place puts a file at its Path below the folder.
func (f *Folder) Place(file File) error {
	file.unsynced = true
	return f.at(file.Path, func(at spot, _ int) error { return at.replace(file) })
}

// Mkdir makes a folder, and leaves one that is there as it is.
func (f *Folder) Mkdir(name string, mode uint32, owner Owner) error {
	return f.at(name, func(at spot, _ int) error {
		err := unix.Mkdirat(at.folder, at.name, 0o700)
		if err == nil {
			return setFolder(at.folder, at.name, mode, owner)
		} else if !errors.Is(err, fs.ErrExist) {
			return err
		}
		fd, _, err := f.descend(path.Clean(name))
		if err != nil {
			return err
		}
		return unix.Close(fd)
	})
}

// Symlink makes a link that stays inside: a relative one, with any ".." at its start.
// After another name, which may be a link itself, ".." could lead anywhere.
func (f *Folder) Symlink(target, name string, owner Owner) error {
	return f.at(name, func(at spot, depth int) error {
		names := steps(target)
		for ; len(names) > 0 && names[0] == ".."; names = names[1:] {
			depth--
		}
		if path.IsAbs(target) || depth < 0 || slices.Contains(names, "..") {
			return ErrLeadsOut
		}
		return at.symlink(target, owner)
	})
}

// SymlinkAnywhere makes a link with any target. If that is outside, nothing is put through it.
func (f *Folder) SymlinkAnywhere(target, name string, owner Owner) error {
	return f.at(name, func(at spot, _ int) error { return at.symlink(target, owner) })
}

func (s spot) symlink(target string, owner Owner) error {
	return s.swapIn(func(draft string) error {
		if err := unix.Symlinkat(target, s.folder, draft); err != nil {
			return err
		}
		return unix.Fchownat(s.folder, draft, owner.UID, owner.GID, unix.AT_SYMLINK_NOFOLLOW)
	})
}

// Open reads a regular file, and no link to one.
func (f *Folder) Open(name string) (file *os.File, err error) {
	err = f.at(name, func(at spot, _ int) error {
		file, err = at.openRegular()
		return err
	})
	return file, err
}

// Backup gives a file or a link a second name beside its own, which ends in suffix.
func (f *Folder) Backup(name, suffix string) error {
	return f.at(name, func(at spot, _ int) error {
		return spot{at.folder, at.name + suffix}.swapIn(func(draft string) error { return unix.Linkat(at.folder, at.name, at.folder, draft, 0) })
	})
}

// Link gives a regular file in the folder a second name.
func (f *Folder) Link(existing, name string) error {
	return named(name, f.at(existing, func(from spot, _ int) error {
		// A symbolic link would mean something else at another depth.
		file, err := from.openRegular()
		if err != nil {
			return err
		}
		defer file.Close()
		return f.at(name, func(at spot, _ int) error {
			return at.swapIn(func(draft string) error { return unix.Linkat(from.folder, from.name, at.folder, draft, 0) })
		})
	}))
}

// swapIn gives the spot to what create makes under a draft's name.
func (s spot) swapIn(create func(draft string) error) error {
	draft := ".liftoff-" + rand.Text()
	// Renaming leaves the draft if both are names of one file.
	defer func() { _ = unix.Unlinkat(s.folder, draft, 0) }()
	if err := create(draft); err != nil {
		return err
	}
	return unix.Renameat(s.folder, draft, s.folder, s.name)
}

// at calls use with the spot of a name, and how many folders really lie above it.
func (f *Folder) at(name string, use func(at spot, depth int) error) error {
	if path.IsAbs(name) || slices.Contains(steps(name), "..") {
		return named(name, ErrLeadsOut)
	}
	clean := path.Clean(name)
	fd, depth, err := f.descend(path.Dir(clean))
	if err != nil {
		return named(name, err)
	}
	defer unix.Close(fd)
	return named(name, use(spot{fd, path.Base(clean)}, depth))
}

func steps(route string) []string {
	return slices.DeleteFunc(strings.Split(route, "/"), func(name string) bool { return name == "" || name == "." })
}

// descend opens a folder below f, and makes what is missing on the way.
func (f *Folder) descend(route string) (fd, depth int, err error) {
	names := steps(route)
	for range maxLinks + 1 {
		var detour bool
		if fd, names, detour, err = f.walk(names); err != nil || !detour {
			return fd, len(names), err
		}
	}
	return 0, 0, unix.ELOOP
}

// walk stops at the first link or "..", and returns the route that it leads to.
func (f *Folder) walk(names []string) (fd int, route []string, detour bool, err error) {
	if fd, err = openFolder(f.fd, "."); err != nil {
		return 0, nil, false, err
	}
	for i, name := range names {
		at := spot{fd, name}
		route, detour, err = f.detour(at, names[:i], names[i+1:])
		if err == nil && !detour {
			fd, err = at.enter(&f.owner)
		}
		if at.close(); err != nil || detour {
			return 0, route, detour, err
		}
	}
	return fd, names, false, nil
}

func (f *Folder) detour(at spot, passed, ahead []string) (route []string, found bool, err error) {
	if at.name == ".." {
		if len(passed) == 0 {
			return nil, false, ErrLeadsOut
		}
		return slices.Concat(passed[:len(passed)-1], ahead), true, nil
	}
	target, err := at.link()
	if err != nil || target == "" {
		return nil, false, err
	}
	if !path.IsAbs(target) {
		return slices.Concat(passed, steps(target), ahead), true, nil
	}
	below, inside := strings.CutPrefix(target+"/", strings.TrimSuffix(f.path, "/")+"/")
	if !inside {
		return nil, false, ErrLeadsOut
	}
	return slices.Concat(steps(below), ahead), true, nil
}
