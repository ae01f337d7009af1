package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// watchedFolder is a spec's folder that remembers which files and folders were read.
type watchedFolder struct {
	fs.FS
	read []string
}

func (w *watchedFolder) Open(name string) (fs.File, error) {
	w.read = append(w.read, name)
	return w.FS.Open(name)
}

func (w *watchedFolder) ReadDir(name string) ([]fs.DirEntry, error) {
	w.read = append(w.read, name)
	return fs.ReadDir(w.FS, name)
}

// Stat keeps [fs.Stat] from opening the file, which for a named pipe would wait for ever.
func (w *watchedFolder) Stat(name string) (fs.FileInfo, error) { return fs.Stat(w.FS, name) }

// refuseOutput fails if output is one of the files read, or would be in the next build.
func (w *watchedFolder) refuseOutput(output string) error {
	if output == "-" {
		return nil
	}
	if w.hasRead(output) {
		return usageErrorf("-o %s would overwrite an input", output)
	}
	// Not filepath.Dir, which would resolve link/.. by its spelling.
	if parent, _ := filepath.Split(output); w.hasRead(parent + ".") {
		return usageErrorf("-o %s is inside a folder that the spec copies, so the next build would pack it: write it elsewhere", output)
	}
	return nil
}

func (w *watchedFolder) hasRead(path string) bool {
	wanted, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(w.read, func(name string) bool {
		info, err := w.Stat(name)
		return err == nil && os.SameFile(info, wanted)
	})
}
