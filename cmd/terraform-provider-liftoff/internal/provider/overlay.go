package provider

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"testing/fstest"

	"github.com/liftoff/liftoff/internal/author/spec"
)

// overlay is a spec's folder, which may be nil, with the part blocks as further files.
type overlay struct {
	folder fs.FS
	blocks fstest.MapFS
}

// after lists the blocks after the parts of a spec that has been placed in the folder.
func (l partList) after(s *spec.Spec, folder fs.FS) (*spec.Spec, fs.FS) {
	if len(l.files) == 0 {
		return s, folder
	}
	longer, o := *s, overlay{folder, fstest.MapFS{}}
	longer.Parts = slices.Clone(s.Parts)
	for _, file := range l.files {
		longer.Parts, o.blocks[file.Name] = append(longer.Parts, spec.Part{File: file.Name}), &fstest.MapFile{Data: file.Data}
	}
	return &longer, o
}

// blockName is the end of a path, as in part[0]/a.sh. The build puts a folder before that.
func blockName(name string) string {
	name = filepath.ToSlash(name)
	return path.Join(path.Base(path.Dir(name)), path.Base(name))
}

func (o overlay) find(name string) (fs.FS, string) {
	if block := blockName(name); o.blocks[block] != nil || o.folder == nil {
		return o.blocks, block
	}
	return o.folder, name
}

func (o overlay) Open(name string) (fs.File, error) {
	folder, name := o.find(name)
	return folder.Open(name)
}

func (o overlay) Stat(name string) (fs.FileInfo, error) { return fs.Stat(o.find(name)) }

func (o overlay) ReadDir(name string) ([]fs.DirEntry, error) { return fs.ReadDir(o.find(name)) }
