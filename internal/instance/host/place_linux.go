package host

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

// Unchanged is a UID or GID that keeps the one that a file has.
const Unchanged = -1

// maxGuardedSize keeps a huge file, which any user can make, from filling the memory.
const maxGuardedSize = 16 << 20

// ErrPlantedLink means that a path leads through a link that root did not make.
var ErrPlantedLink = errors.New("is a symbolic link that does not belong to root, so it is not followed")

// Owner is a user and a group. The zero value is root.
type Owner struct{ UID, GID int }

// File is a file to put where users other than root may be able to write.
type File struct {
	Path string
	Data []byte
	// From, if set, is read in the place of Data. [Host.Place] may have to seek in it.
	From io.Reader
	// Mode is Unix permission bits, such as 0o4755.
	Mode  uint32
	Owner Owner
	// Append keeps what the file holds, ahead of Data.
	Append bool
	// FolderOwner gets the folders that have to be made, with mode 0755.
	FolderOwner Owner
	// Modified, unless zero, is the file's time in place of now.
	Modified time.Time

	// unsynced leaves it to the caller to make the file survive a power cut.
	unsynced bool
}

func (f File) content() io.Reader {
	if f.From != nil {
		return f.From
	}
	return bytes.NewReader(f.Data)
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
		return named(file.Path, at.overwrite(file, false))
	}
	if err = at.replace(file); errors.Is(err, unix.EBUSY) {
		// Something is mounted on it.
		if from, rewinds := file.From.(io.Seeker); rewinds {
			if _, err := from.Seek(0, io.SeekStart); err != nil {
				return named(file.Path, err)
			}
		}
		err = at.overwrite(file, true)
	}
	return named(file.Path, err)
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
		return named(name, err)
	}
	return named(name, setFolder(at.folder, at.name, mode, owner))
}

// Chmod sets the mode of what the name leads to, and follows only root's links.
func (h Host) Chmod(name string, mode uint32) error {
	at, err := h.follow(name, name, nil)
	if err != nil {
		return err
	}
	defer at.close()
	// By name, a link could be swapped in first.
	file, err := at.open(unix.O_RDONLY)
	if err != nil {
		return named(name, err)
	}
	defer file.Close()
	return named(name, unix.Fchmod(int(file.Fd()), mode))
}

// ReadGuarded reads a regular file of up to 16 MiB, and follows only root's links.
func (h Host) ReadGuarded(name string) ([]byte, error) {
	at, err := h.reach(name, nil)
	if err != nil {
		return nil, err
	}
	defer at.close()
	file, err := at.openRegular()
	if err != nil {
		return nil, named(name, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxGuardedSize+1))
	if len(data) > maxGuardedSize {
		return nil, named(name, unix.EFBIG)
	}
	return data, named(name, err)
}

// named puts the caller's path in place of any that the error has.
func named(name string, err error) error {
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		err = errno
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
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
