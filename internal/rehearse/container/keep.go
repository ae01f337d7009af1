package container

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
)

// maxKept spares the host a swap file, or whatever filled the guest's disk.
const maxKept = 100 << 20

// Keep saves the evidence in dir, which should be new: console.log, journal.log,
// what the guest changed under files/, what it deleted in deleted.txt, and the
// names of files above maxKept in too-large.txt. A saved file is the caller's, and
// is never setuid. leaveOut has absolute paths.
func (g *Guest) Keep(ctx context.Context, dir string, leaveOut ...string) error {
	// The files may hold keys and secrets.
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	to, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer to.Close()
	from, err := os.OpenRoot(g.Changes())
	if err != nil {
		return err
	}
	defer from.Close()

	// The journal is saved as text.
	leaveOut = append(leaveOut, "/var/log/journal")
	var deleted, tooLarge []byte
	walked := fs.WalkDir(from.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch left := slices.Contains(leaveOut, "/"+name); {
		case err != nil:
		case left && entry.IsDir():
			return fs.SkipDir
		case left:
		case entry.Type()&fs.ModeCharDevice != 0:
			// That is how an overlay marks a deletion.
			deleted = append(deleted, "/"+name+"\n"...)
		case isTooLarge(entry):
			tooLarge = append(tooLarge, "/"+name+"\n"...)
		default:
			err = keepEntry(from, to, name, entry.Type())
		}
		// A guest that is running may remove a file at any moment.
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	journal, err := g.Journal(ctx)
	if err != nil {
		// The guest may be going down, or may have broken its journalctl.
		journal = "The journal could not be read: " + err.Error() + "\n"
	}
	return errors.Join(walked,
		to.WriteFile("too-large.txt", tooLarge, 0o600),
		to.WriteFile("console.log", []byte(g.Console()), 0o600),
		to.WriteFile("journal.log", []byte(journal), 0o600),
		to.WriteFile("deleted.txt", deleted, 0o600))
}

func isTooLarge(entry fs.DirEntry) bool {
	info, err := entry.Info()
	return err == nil && info.Size() > maxKept
}

func keepEntry(from, to *os.Root, name string, kind fs.FileMode) error {
	saved := path.Join("files", name)
	switch kind {
	case fs.ModeDir:
		return to.MkdirAll(saved, 0o700)
	case fs.ModeSymlink:
		target, err := from.Readlink(name)
		if err != nil {
			return err
		}
		return to.Symlink(target, saved)
	case 0:
		return copyFile(from, to, name, saved)
	}
	return nil
}

func copyFile(from, to *os.Root, name, saved string) error {
	in, err := from.Open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	out, err := to.OpenFile(saved, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
