package spec

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// maxBases is the most specs that one may extend, each through the last.
const maxBases = 16

// OutsideHint says what to do about a path that leads out of the folder.
const OutsideHint = "move the file beside or below the spec, and give a relative path; or name a folder that holds both with --base-dir DIR"

// Base is a spec that another extends.
type Base struct {
	// Name is how findings give it, and Path leads there from the folder of the spec that is built.
	Name, Path string
}

// In places the spec at dir in a folder, and merges it over the specs that it extends,
// which come from there. A spec that has been placed already is returned as it is.
func (s *Spec) In(folder fs.FS, dir string) *Spec {
	if s.Dir != "" {
		return s
	}
	placed := *s
	placed.Dir, placed.Findings = path.Clean(dir), slices.Clone(s.Findings)
	if s.Extends == "" || s.Findings.HasErrors() {
		return &placed
	}
	chain := placed.readBases(placed.Relative(folder))
	if placed.Findings.HasErrors() {
		return &placed
	}

	var m merger
	var root *yamlx.Node
	var origins []yamlx.Positions
	for _, layer := range slices.Backward(chain) {
		root, origins = m.merge("", reflect.TypeFor[Spec](), root, layer.Positions.Node("").Without("extends")), append(origins, layer.Positions)
	}
	merged := &Spec{Name: s.Name, Dir: placed.Dir, Bases: placed.Bases}
	var findings diag.Findings
	merged.Positions, findings = yamlx.DecodeTree(s.Name, root, merged, origins...)
	merged.Findings = slices.Concat(placed.Findings, m.findings, findings)
	merged.requireVersion()
	return merged
}

// readBases gives the spec itself, and then each one that it extends.
func (s *Spec) readBases(folder fs.FS) []*Spec {
	chain, trail := []*Spec{s}, []string{filepath.Base(s.Name)}
	for last := s; last.Extends != "" && !s.Findings.HasErrors(); chain = append(chain, last) {
		at := last.Positions.At("extends")
		name, inside := s.Resolve(at, last.Extends)
		isLoop := slices.ContainsFunc(trail, func(earlier string) bool { return path.Join(s.Dir, earlier) == path.Join(s.Dir, name) })
		switch trail = append(trail, name); {
		case !inside:
			s.fail(rule.UnreadableFile, at, OutsideHint, "%q is outside the spec's folder", last.Extends)
		case isLoop:
			s.fail(rule.InvalidValue, at, "remove one of the extends", "these specs extend each other in a cycle: %s", strings.Join(trail, " -> "))
		case len(s.Bases) == maxBases:
			s.fail(rule.InputLimit, at, "join some of them", "extends goes more than %d specs deep", maxBases)
		default:
			last = s.readBase(folder, name, at)
		}
	}
	return chain
}

func (s *Spec) readBase(folder fs.FS, name string, at diag.Position) *Spec {
	data, err := readYAML(folder, name)
	if err != nil {
		hint := "name a readable spec, by its path from the spec that extends it"
		if errors.Is(err, fs.ErrNotExist) {
			err = errors.New("there is no such file")
			if folder != nil && wording.File(folder, name) != "" {
				hint = fmt.Sprintf("did you mean %q?", path.Base(wording.File(folder, name)))
			}
		} else if pathError, wraps := errors.AsType[*fs.PathError](err); wraps {
			err = pathError.Err
		}
		s.fail(rule.UnreadableFile, at, hint, "cannot read %q: %v", name, err)
		return s
	}
	base := decode(filepath.Join(filepath.Dir(s.Name), filepath.FromSlash(name)), data)
	if root := base.Positions.Node(""); strings.HasPrefix(string(data), "#cloud-config") || root != nil && root.Kind != yamlx.Mapping {
		s.fail(rule.InvalidValue, at, "extends takes a spec; list scripts and cloud-config under parts", "%q is not a spec", name)
		return s
	}
	if base.Positions.Has("version") {
		base.requireVersion()
	}
	s.Bases, s.Findings = append(s.Bases, Base{base.Name, name}), append(s.Findings, base.Findings...)
	return base
}

// readYAML stops just past the size that the parser refuses, allowing for UTF-16.
func readYAML(folder fs.FS, name string) ([]byte, error) {
	if folder == nil {
		return nil, fs.ErrNotExist
	}
	// Opening a named pipe would wait for ever.
	if info, err := fs.Stat(folder, name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := folder.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, 8*yamlx.MaxBytes))
}

// Resolve turns a path that was written at a position into one from the spec's own folder.
// That starts with .. if it leads above the spec, and inside is false if it also leaves the folder given to In.
func (s *Spec) Resolve(at diag.Position, written string) (name string, inside bool) {
	// A backslash is a separator everywhere, so that no system builds other bytes.
	name = strings.ReplaceAll(written, `\`, "/")
	if hasDrive := len(name) > 1 && name[1] == ':'; hasDrive || path.IsAbs(name) {
		return "", false
	}
	if i := slices.IndexFunc(s.Bases, func(base Base) bool { return base.Name == at.File }); i >= 0 {
		name = path.Join(path.Dir(s.Bases[i].Path), name)
	}
	return path.Clean(name), fs.ValidPath(path.Join(s.Dir, ".", name))
}

// Relative is the folder given to In, taking the names that Resolve gives.
func (s *Spec) Relative(folder fs.FS) fs.FS {
	if folder == nil || s.Dir == "" || s.Dir == "." {
		return folder
	}
	return relativeFS{folder, s.Dir}
}

// relativeFS is [fs.Sub], but for letting .. lead back up.
type relativeFS struct {
	folder fs.FS
	dir    string
}

func (r relativeFS) Open(name string) (fs.File, error) { return r.folder.Open(path.Join(r.dir, name)) }

func (r relativeFS) Stat(name string) (fs.FileInfo, error) {
	return fs.Stat(r.folder, path.Join(r.dir, name))
}

func (r relativeFS) ReadDir(name string) ([]fs.DirEntry, error) {
	return fs.ReadDir(r.folder, path.Join(r.dir, name))
}
