package host

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// isSpecial reports whether what is there is no stored file, and so cannot be replaced.
func (s spot) isSpecial() bool {
	var stat unix.Stat_t
	if unix.Fstatat(s.folder, s.name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return false
	}
	var system unix.Statfs_t
	_ = unix.Fstatfs(s.folder, &system)
	switch uint32(system.Type) {
	case unix.PROC_SUPER_MAGIC, unix.SYSFS_MAGIC, unix.CGROUP_SUPER_MAGIC, unix.CGROUP2_SUPER_MAGIC,
		unix.BINFMTFS_MAGIC, unix.DEBUGFS_MAGIC, unix.TRACEFS_MAGIC, unix.SECURITYFS_MAGIC, unix.SELINUX_MAGIC:
		return true
	}
	kind := stat.Mode & unix.S_IFMT
	return kind == unix.S_IFCHR || kind == unix.S_IFBLK || kind == unix.S_IFDIR
}

// open does not block, so a planted pipe cannot hang the caller. What it creates has
// no permissions, so a draft is never more open than the file that it becomes.
func (s spot) open(flags int) (*os.File, error) {
	fd, err := unix.Openat(s.folder, s.name, flags|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), s.name), nil
}

func (s spot) openRegular() (*os.File, error) {
	file, err := s.open(unix.O_RDONLY)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, errors.New("not a regular file")
	}
	return file, nil
}

// overwrite sets the attributes before the data too, which may be a secret.
func (s spot) overwrite(file File, withAttributes bool) error {
	how := unix.O_TRUNC
	if file.Append {
		how = unix.O_APPEND
	}
	out, err := s.open(unix.O_WRONLY | how)
	if err != nil {
		return err
	}
	if withAttributes {
		err = setAttributes(int(out.Fd()), file.Mode, file.Owner)
	}
	if err == nil {
		_, err = io.Copy(out, file.content())
	}
	return errors.Join(err, out.Close())
}

// replace works through the open folder alone, where a library would go by path.
func (s spot) replace(file File) error {
	draft := spot{s.folder, ".liftoff-" + rand.Text()}
	out, err := draft.open(unix.O_WRONLY | unix.O_CREAT | unix.O_EXCL)
	if err != nil {
		return err
	}
	if err = errors.Join(s.fill(out, file), out.Close()); err == nil {
		err = unix.Renameat(s.folder, draft.name, s.folder, s.name)
	}
	if err != nil {
		_ = unix.Unlinkat(s.folder, draft.name, 0)
		return err
	}
	if file.unsynced {
		return nil
	}
	return unix.Fsync(s.folder)
}

// fill makes a draft into what is to take the spot.
func (s spot) fill(draft *os.File, file File) error {
	content := file.content()
	switch old, err := s.openRegular(); {
	case err == nil:
		defer old.Close()
		if err := inherit(draft, old, &file.Owner); err != nil {
			return err
		}
		if file.Append {
			content = io.MultiReader(old, content)
		}
	case file.Append && !errors.Is(err, fs.ErrNotExist):
		return err
	}
	if _, err := io.Copy(draft, content); err != nil {
		return err
	}
	if !file.Modified.IsZero() {
		at := unix.NsecToTimeval(file.Modified.UnixNano())
		// The content matters more than a time that the file system cannot hold.
		_ = unix.Futimes(int(draft.Fd()), []unix.Timeval{at, at})
	}
	if err := setAttributes(int(draft.Fd()), file.Mode, file.Owner); err != nil || file.unsynced {
		return err
	}
	return draft.Sync()
}

// inherit keeps the part of the owner that is [Unchanged], and the SELinux label,
// without which a confined service could no longer read the file.
func inherit(draft, old *os.File, owner *Owner) error {
	var stat unix.Stat_t
	if err := unix.Fstat(int(old.Fd()), &stat); err != nil {
		return err
	}
	if owner.UID == Unchanged {
		owner.UID = int(stat.Uid)
	}
	if owner.GID == Unchanged {
		owner.GID = int(stat.Gid)
	}
	const attribute = "security.selinux"
	label := make([]byte, unix.PathMax)
	if length, err := unix.Fgetxattr(int(old.Fd()), attribute, label); err == nil {
		// A file system with one label for all its files refuses, and needs none.
		_ = unix.Fsetxattr(int(draft.Fd()), attribute, label[:length], 0)
	}
	return nil
}
