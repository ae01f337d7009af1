package build

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

const maxFiles = 1000

func (b *builder) addFiles() {
	var files []ccdoc.File
	written := map[string]diag.Position{}
	for i, entry := range b.spec.Files {
		for _, file := range b.expandFiles(fmt.Sprintf("files[%d]", i), entry, maxFiles-len(files)) {
			if earlier, taken := written[file.Path]; taken {
				b.fail(rule.InvalidValue, file.Origin, "remove one of them", "%q is already written by the entry on line %d", file.Path, earlier.Line)
			}
			written[file.Path] = file.Origin
			files = append(files, file)
		}
	}
	b.configs = append(b.configs, ccdoc.Origin{Config: ccdoc.WriteFiles(files...)})
}

// expandFiles reads one entry: a file, or up to room files of a folder in name order.
func (b *builder) expandFiles(specPath string, entry spec.File, room int) []ccdoc.File {
	switch {
	case entry.Source == "":
		b.fail(rule.InvalidValue, b.spec.Positions.At(specPath), "name a file or folder beside the spec", "%s has no source", specPath)
		return nil
	case !path.IsAbs(entry.Path) || strings.ContainsRune(entry.Path, 0):
		b.fail(rule.InvalidValue, b.spec.Positions.At(specPath+".path"), "say where it goes on the instance, starting with /", "%s needs an absolute path", specPath)
		return nil
	}
	source, ok := b.folder.localName(specPath+".source", entry.Source)
	if !ok {
		return nil
	}
	names, err := b.folder.listFiles(source, room)
	if err != nil {
		b.folder.failToRead(specPath+".source", source, err)
		return nil
	}
	if len(names) == 0 {
		b.fail(rule.UnreadableFile, b.spec.Positions.At(specPath+".source"), "user data cannot carry an empty folder", "%q holds no files", source)
	}

	var files []ccdoc.File
	for _, name := range names {
		content, err := b.folder.read(name)
		if err != nil {
			b.folder.failToRead(specPath+".source", name, err)
			return nil
		}
		b.checkScriptFile(name, content)
		b.shares = append(b.shares, fileShare(name, content))
		files = append(files, ccdoc.File{
			Path: destination(entry.Path, source, name), Content: content, Owner: entry.Owner,
			Mode: uint32(*cmp.Or(entry.Mode, new(spec.FileMode(0o644)))), Origin: b.spec.Positions.At(specPath),
		})
		b.checker.AddFile(files[len(files)-1], yamlx.InFile(b.folder.shownName(name)))
	}
	return files
}

// destination places a folder's files below target, as it does one file if target ends in a slash.
func destination(target, source, name string) string {
	switch {
	case name != source:
		return path.Join(target, strings.TrimPrefix(name, source+"/"))
	case strings.HasSuffix(target, "/"):
		return path.Join(target, path.Base(name))
	}
	return path.Clean(target)
}

// checkScriptFile speaks up because files, unlike parts, are copied byte for byte.
func (b *builder) checkScriptFile(name string, content []byte) {
	if text := textfile.Clean(content); bytes.HasPrefix(text, []byte("#!")) && !bytes.Equal(text, content) {
		b.report(rule.WindowsScript.At(diag.Position{File: b.folder.shownName(name), Line: 1},
			"save it as UTF-8 with LF line ends and no byte order mark", "this script is copied as it was saved, and Linux cannot run it so"))
	} else if bytes.HasPrefix(content, []byte("#!")) {
		b.checkLineEnds(content, yamlx.InFile(b.folder.shownName(name)))
	}
}
