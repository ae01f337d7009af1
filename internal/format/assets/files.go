package assets

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"path"
	"slices"

	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// maxShown bounds the files that Expand shows by content, so that one cloud-config holds them.
const maxShown = yamlx.MaxBytes / 2

var errNoRoom = errors.New("there is no room")

// showFiles moves the plain files of a plan to write_files, where they are without
// assets. Those for which there is no room stay in the plan, as downloads.
func (s Source) showFiles(parts []mime.Part, p plan.Plan) ([]mime.Part, plan.Plan, error) {
	var all, kept []plan.File
	shown := listing{room: maxShown}
	for _, file := range p.Files {
		all = append(all, p.Located(file))
		err := errNoRoom
		trial := shown
		switch {
		case file.Asset != "":
			err = s.stream(file.Asset, func(object io.Reader) error { return trial.add(file, object) })
		case file.Secret == "" && !file.URL.IsSet() && !file.Render:
			err = trial.addFile(file, file.Path, bytes.NewReader(file.Content))
		}
		// write_files would come before an archive, which would then replace it.
		covered := slices.ContainsFunc(p.Files, func(f plan.File) bool { return f.URL.IsSet() && f.Covers(file.Path) })
		switch {
		case err == nil && !covered:
			shown = trial
		case err == nil || errors.Is(err, errNoRoom):
			kept = append(kept, p.Located(file))
		default:
			return nil, p, err
		}
	}
	if written, fits := withFiles(parts, shown.files); fits {
		parts, all = written, kept
	}
	p.Files = all
	return parts, p, nil
}

type listing struct {
	files []ccdoc.File
	room  int
}

func (l *listing) add(file plan.File, object io.Reader) error {
	if !file.Extract {
		return l.addFile(file, file.Path, object)
	}
	plain, err := gzip.NewReader(object)
	if err != nil {
		return err
	}
	for archive := tar.NewReader(plain); err == nil; {
		var header *tar.Header
		if header, err = archive.Next(); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = l.addFile(file, path.Join(file.Path, header.Name), archive)
		}
	}
	return err
}

func (l *listing) addFile(file plan.File, at string, from io.Reader) error {
	const perEntry = 64
	content, err := io.ReadAll(io.LimitReader(from, int64(l.room)+1))
	if l.room -= len(content) + len(at) + perEntry; l.room < 0 {
		return errNoRoom
	}
	l.files = append(l.files, ccdoc.File{Path: at, Content: content, Owner: file.Owner, Mode: file.Permissions()})
	return err
}

// withFiles adds files to the merged cloud-config, which is the first, or makes one.
func withFiles(parts []mime.Part, files []ccdoc.File) (_ []mime.Part, fits bool) {
	if len(files) == 0 {
		return parts, true
	}
	parts = slices.Clone(parts)
	config := ccdoc.WriteFiles(files...)
	at := slices.IndexFunc(parts, func(p mime.Part) bool { return p.Type == mime.TypeCloudConfig && p.LaunchIndex == "" && !p.Dropped })
	if at < 0 {
		at, parts = len(parts), append(parts, mime.Part{Type: mime.TypeCloudConfig, Name: "files", Line: parts[0].Line})
	} else if own, findings := ccdoc.Parse(ccdoc.Source{Text: parts[at].Body}); findings.HasErrors() {
		return nil, false
	} else {
		config, _ = ccdoc.Merge(own, config) // Lists are joined, which loses nothing.
	}
	text, err := config.Bytes()
	parts[at].Body, parts[at].Encoded = text, true
	return parts, err == nil && len(text) <= yamlx.MaxBytes
}
