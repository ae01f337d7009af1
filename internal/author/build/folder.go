package build

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"unicode/utf8"

	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/mime"
)

// folder reads the files that a spec names, and reports those that it cannot.
type folder struct {
	*reporter
	files     fs.FS
	spec      *spec.Spec
	bytesRead int
}

// shownName is how findings refer to a file of the spec's folder.
func (f *folder) shownName(name string) string {
	return filepath.Join(filepath.Dir(f.spec.Name), filepath.FromSlash(name))
}

// localName cleans a name that the spec gives at specPath, and refuses one that leads out.
func (f *folder) localName(specPath, written string) (name string, ok bool) {
	at := f.spec.Positions.At(specPath)
	if name, ok = f.spec.Resolve(at, written); !ok {
		f.fail(rule.UnreadableFile, at, spec.OutsideHint, "%q is outside the spec's folder", written)
		return "", false
	}
	return name, true
}

// readNamed reads the file that the spec names at specPath.
func (f *folder) readNamed(specPath, written string) (name string, data []byte, ok bool) {
	if name, ok = f.localName(specPath, written); !ok {
		return "", nil, false
	}
	data, err := f.read(name)
	if err != nil {
		f.failToRead(specPath, name, err)
	}
	return name, data, err == nil
}

// read draws on one budget for all the files of a spec.
func (f *folder) read(name string) ([]byte, error) {
	if f.files == nil {
		return nil, fs.ErrNotExist
	}
	// Opening a named pipe would wait for ever.
	if info, err := fs.Stat(f.files, name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := f.files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(mime.MaxInput-f.bytesRead+1)))
	if f.bytesRead += len(data); f.bytesRead > mime.MaxInput {
		return nil, errTooMuch
	}
	return data, err
}

var errTooMuch = errors.New("too much input")

func (f *folder) failToRead(specPath, name string, err error) {
	broken, hint := rule.UnreadableFile, "name a readable file inside the spec's folder"
	switch {
	case errors.Is(err, errTooMuch):
		broken, hint = rule.InputLimit, downloadHint
		err = fmt.Errorf("the spec's files come to more than %d MiB or %d files", mime.MaxInput>>20, maxFiles)
	case errors.Is(err, fs.ErrNotExist):
		hint, err = f.missingFileHint(name), errors.New("there is no such file")
	}
	if pathError, wraps := errors.AsType[*fs.PathError](err); wraps {
		err = pathError.Err
	}
	f.fail(broken, f.spec.Positions.At(specPath), hint, "cannot read %q: %v", name, err)
}

func (f *folder) missingFileHint(name string) string {
	if f.files != nil {
		if meant := wording.File(f.files, name); meant != "" {
			return fmt.Sprintf("did you mean %q?", meant)
		}
	}
	return "paths are relative to the spec's folder"
}

func (f *folder) listFiles(source string, room int) ([]string, error) {
	if f.files == nil {
		return nil, fs.ErrNotExist
	}
	var names []string
	err := fs.WalkDir(f.files, source, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir():
			return err
		case len(names) == room:
			return errTooMuch
		case !utf8.ValidString(name):
			return fmt.Errorf("the name %q is not UTF-8", name)
		}
		names = append(names, name)
		return nil
	})
	return names, err
}
