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
	packer := packer{builder: b}
	for i, entry := range b.spec.Files {
		specPath := fmt.Sprintf("files[%d]", i)
		var expanded []ccdoc.File
		if packer.takes(entry) {
			expanded = packer.pack(specPath, entry)
		} else {
			expanded = b.expandFiles(specPath, entry, max(maxFiles-len(written)+packer.count, 0))
		}
		b.checkRendered(specPath, entry, expanded)
		for _, file := range expanded {
			// Several archives may fill one folder.
			if earlier, taken := written[file.Path]; taken && !entry.Extract {
				b.fail(rule.InvalidValue, file.Origin, "remove one of them", "%q is already written by the entry on line %d%s", file.Path, earlier.Line, inOtherFile(earlier, file.Origin))
			}
			written[file.Path] = file.Origin
			switch {
			case packer.takes(entry):
			case b.spec.Assets.IsSet() || b.isForAgent(entry, file.Path):
				planned := agentFile(entry, file.Path)
				planned.Content = file.Content
				b.AddAgentFile(specPath, planned)
			default:
				files = append(files, file)
			}
		}
	}
	packer.finish()
	b.giveHomeFolders(files)
	b.configs = append(b.configs, ccdoc.Origin{Config: ccdoc.WriteFiles(files...)})
}

// expandFiles reads one entry: a file, or up to room files of a folder in name order.
func (b *builder) expandFiles(specPath string, entry spec.File, room int) []ccdoc.File {
	switch {
	case !b.checkFileEntry(specPath, entry):
		return nil
	case entry.IsFetched():
		return []ccdoc.File{b.fileOf(specPath, entry, path.Clean(entry.Path), nil)}
	case entry.Content != nil:
		file := b.fileOf(specPath, entry, path.Clean(entry.Path), []byte(*entry.Content))
		b.shares = append(b.shares, fileShare(specPath, file.Content))
		b.checker.AddFile(file, b.spec.Positions.Within(specPath+".content"))
		return []ccdoc.File{file}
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
		files = append(files, b.fileOf(specPath, entry, destination(entry.Path, source, name), content))
		b.checker.AddFile(files[len(files)-1], yamlx.InFile(b.folder.shownName(name)))
	}
	return files
}

func (b *builder) fileOf(specPath string, entry spec.File, at string, content []byte) ccdoc.File {
	return ccdoc.File{
		Path: at, Content: content, Owner: entry.Owner,
		Mode: uint32(*cmp.Or(entry.Mode, new(spec.FileMode(0o644)))), Origin: b.spec.Positions.At(specPath),
	}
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
