package build

import (
	"archive/tar"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/format/assets"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// maxChecked is the largest file that is read into memory for lint's sake.
const maxChecked = 256 << 10

// packer turns the files of a spec into objects, and never holds a large one.
type packer struct {
	*builder
	// planned go after the other files of the plan, and so replace the entries of their archives.
	planned []packed
	// count and size are what has been packed, and checked how much of it lint has seen.
	count         int
	size, checked int64
}

type packed struct {
	specPath string
	file     plan.File
}

// takes reports whether an entry travels as an object. One to render stays in the plan's body.
func (p *packer) takes(entry spec.File) bool {
	return p.spec.Assets.IsSet() && entry.Source != "" && !entry.Render && !entry.Extract && len(entry.Secrets) == 0
}

// pack makes one object of an entry: the file itself, or an archive of the folder. It
// returns the files that this puts on the instance, without their content.
func (p *packer) pack(specPath string, entry spec.File) (files []ccdoc.File) {
	if !p.checkFileEntry(specPath, entry) {
		return nil
	}
	source, names := p.list(specPath+".source", entry.Source)
	for _, name := range names {
		file := p.fileOf(specPath, entry, destination(entry.Path, source, name), nil)
		if err := p.admit(name, file); err != nil {
			p.refuse(specPath+".source", name, err)
			return nil
		}
		files = append(files, file)
	}
	if len(files) == 0 {
		return nil
	}
	folder := p.folder.files
	planned, write := agentFile(entry, files[0].Path), func(to io.Writer) error { return copyFile(to, folder, source) }
	if names[0] != source {
		planned.Path, planned.Extract = path.Clean(entry.Path), true
		p.outcome.Packed = append(p.outcome.Packed, p.folder.shownName(source))
		write = func(to io.Writer) error { return writeArchive(to, folder, source, names) }
	}
	object, err := streamed(source, write)
	if err != nil {
		p.refuse(specPath+".source", source, err)
		return nil
	}
	p.addObject(object)
	planned.Asset = object.Name
	p.planned = append(p.planned, packed{specPath, planned})
	return files
}

func (p *packer) list(specPath, written string) (source string, names []string) {
	source, ok := p.folder.localName(specPath, written)
	if !ok {
		return "", nil
	}
	names, err := p.folder.listFiles(source, assets.MaxFiles-p.count)
	if err != nil {
		p.refuse(specPath, source, err)
		return "", nil
	}
	if len(names) == 0 {
		p.fail(rule.UnreadableFile, p.spec.Positions.At(specPath), "an asset cannot carry an empty folder", "%q holds no files", source)
	}
	return source, names
}

// admit counts a file against the limits, and has lint look at it while there is room.
func (p *packer) admit(name string, file ccdoc.File) error {
	info, err := fs.Stat(p.folder.files, name)
	if err != nil {
		return err
	} else if !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	if p.count, p.size = p.count+1, p.size+info.Size(); p.size > assets.MaxBytes {
		return errTooMuch
	}
	if info.Size() <= maxChecked && p.checked+info.Size() <= mime.MaxInput {
		p.checked += info.Size()
		if file.Content, err = fs.ReadFile(p.folder.files, name); err != nil {
			return err
		}
		p.checkScriptFile(name, file.Content)
	}
	p.checker.AddFile(file, yamlx.InFile(p.folder.shownName(name)))
	return nil
}

func (p *packer) refuse(specPath, name string, err error) {
	if !errors.Is(err, errTooMuch) {
		p.folder.failToRead(specPath, name, err)
		return
	}
	p.fail(rule.InputLimit, p.spec.Positions.At(specPath), "upload an archive yourself, and give its url and sha256 with extract: true",
		"cannot read %q: the spec's assets come to more than %d MiB or %d files", name, assets.MaxBytes>>20, assets.MaxFiles)
}

func (p *packer) finish() {
	for _, each := range p.planned {
		p.AddAgentFile(each.specPath, each.file)
	}
}

// streamed is the object that write produces. It calls write once now, and again for each reader.
func streamed(source string, write func(io.Writer) error) (Object, error) {
	first := tally{hash: sha256.New()}
	if err := write(&first); err != nil {
		return Object{}, err
	}
	digest := first.digest()
	return Object{Name: digest, Size: first.size, Open: func() (io.ReadCloser, error) {
		from, to := io.Pipe()
		go func() {
			again := tally{hash: sha256.New()}
			err := write(io.MultiWriter(to, &again))
			if err == nil && again.digest() != digest {
				err = fmt.Errorf("%q has changed during the build", source)
			}
			to.CloseWithError(err)
		}()
		return from, nil
	}}, nil
}

// tally measures what is written to it.
type tally struct {
	hash hash.Hash
	size int64
}

func (t *tally) Write(data []byte) (int, error) {
	t.size += int64(len(data))
	return t.hash.Write(data)
}

func (t *tally) digest() string { return hex.EncodeToString(t.hash.Sum(nil)) }

func copyFile(to io.Writer, folder fs.FS, name string) error {
	file, err := folder.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}

// writeArchive records only names and contents, so that no checkout, umask or clock changes a byte.
func writeArchive(to io.Writer, folder fs.FS, source string, names []string) error {
	compressed := gzip.NewWriter(to)
	compressed.ModTime = time.Unix(0, 0)
	archive := tar.NewWriter(compressed)
	for _, name := range names {
		info, err := fs.Stat(folder, name)
		if err != nil {
			return err
		}
		header := tar.Header{Typeflag: tar.TypeReg, Format: tar.FormatGNU, Name: strings.TrimPrefix(name, source+"/"), Size: info.Size(), Mode: 0o644, ModTime: time.Unix(0, 0)}
		if err = archive.WriteHeader(&header); err == nil {
			err = copyFile(archive, folder, name)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return cmp.Or(archive.Close(), compressed.Close())
}
