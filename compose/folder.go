package compose

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"

	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/mime"
)

// shownName is how findings refer to a file of the spec's folder.
func (b *builder) shownName(name string) string {
	return filepath.Join(filepath.Dir(b.specName), filepath.FromSlash(name))
}

// localName cleans a name that the spec gives at specPath, and refuses one that leads out.
func (b *builder) localName(specPath, written string) (name string, ok bool) {
	name = path.Clean(slashed(written))
	if hasDrive := len(name) > 1 && name[1] == ':'; hasDrive || !fs.ValidPath(name) {
		b.fail(ruleUnreadableFile, b.positions.At(specPath), "move the file beside or below the spec, and give a relative path",
			"%q is outside the spec's folder", written)
		return "", false
	}
	return name, true
}

// readNamed reads the file that the spec names at specPath.
func (b *builder) readNamed(specPath, written string) (name string, data []byte, ok bool) {
	if name, ok = b.localName(specPath, written); !ok {
		return "", nil, false
	}
	data, err := b.read(name)
	if err != nil {
		b.failToRead(specPath, name, err)
	}
	return name, data, err == nil
}

// read draws on one budget for all the files of a spec.
func (b *builder) read(name string) ([]byte, error) {
	if b.folder == nil {
		return nil, fs.ErrNotExist
	}
	// Opening a named pipe would wait for ever.
	if info, err := fs.Stat(b.folder, name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := b.folder.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(mime.MaxInput-b.bytesRead+1)))
	if b.bytesRead += len(data); b.bytesRead > mime.MaxInput {
		return nil, errTooMuch
	}
	return data, err
}

var errTooMuch = errors.New("too much input")

func (b *builder) failToRead(specPath, name string, err error) {
	rule, hint := ruleUnreadableFile, "name a readable file inside the spec's folder"
	switch {
	case errors.Is(err, errTooMuch):
		rule, hint = ruleInputLimit, downloadHint
		err = fmt.Errorf("the spec's files come to more than %d MiB or %d files", mime.MaxInput>>20, maxFiles)
	case errors.Is(err, fs.ErrNotExist):
		hint, err = b.missingFileHint(name), errors.New("there is no such file")
	}
	if pathError, wraps := errors.AsType[*fs.PathError](err); wraps {
		err = pathError.Err
	}
	b.fail(rule, b.positions.At(specPath), hint, "cannot read %q: %v", name, err)
}

func (b *builder) missingFileHint(name string) string {
	if b.folder != nil {
		if meant := wording.File(b.folder, name); meant != "" {
			return fmt.Sprintf("did you mean %q?", meant)
		}
	}
	return "paths are relative to the spec's folder"
}
