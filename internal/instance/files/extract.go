//go:build linux

package files

import (
	"archive/tar"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/instance/host"
)

// Unpacking says how an archive fills a folder.
type Unpacking struct {
	Owner host.Owner
	// Mode, if set, is that of every file.
	Mode *uint32
	// Faithful keeps a tar's times and setuid bits, and links that point out of the
	// folder. Even so, nothing is written through such a link.
	Faithful bool
	// OwnerOf, if set, chooses the owner of each member of a tar.
	OwnerOf func(*tar.Header) host.Owner
	// StripTop leaves out the folder at the top, if all else is inside it.
	StripTop bool
	// Placed, if set, is told of each member but the folders, by its name in the folder.
	Placed func(name string, isLink bool)
}

// Members has the machine's paths of what archives have put in place.
type Members struct{ Files, Links []string }

// Below returns an [Unpacking.Placed] for an archive that fills the folder.
func (m *Members) Below(folder string) func(name string, isLink bool) {
	return func(name string, isLink bool) {
		if isLink {
			m.Links = append(m.Links, path.Join(folder, name))
		} else {
			m.Files = append(m.Files, path.Join(folder, name))
		}
	}
}

// extract fills the folder that a plan's file names.
func (w Writer) extract(ctx context.Context, archive *os.File, file plan.File, owner, above host.Owner) error {
	folder, err := w.Host.OpenFolder(file.Path, owner, above)
	if err != nil {
		return err
	}
	defer folder.Close()
	how := Unpacking{Owner: owner, Mode: file.Mode}
	if w.Unpacked != nil {
		how.Placed = w.Unpacked.Below(file.Path)
	}
	if err := how.Unpack(ctx, archive, folder); err != nil {
		return err
	}
	return folder.Sync()
}

// Unpack puts the members of a tar, tar.gz, tar.bz2 or zip archive in the folder.
func (how Unpacking) Unpack(ctx context.Context, archive *os.File, folder *host.Folder) (err error) {
	// Closing ends even a read that is deep inside one huge entry.
	defer context.AfterFunc(ctx, func() { archive.Close() })()
	var top string
	if how.StripTop {
		if top, err = onlyFolder(archive); err != nil {
			return err
		}
	}
	return eachEntry(archive, func(e entry) error {
		if top != "" {
			if e.name, e.sameAs = strings.TrimPrefix(e.name, top), strings.TrimPrefix(e.sameAs, top); e.name == "" {
				return nil
			}
		}
		err := how.put(folder, e)
		if err == nil && how.Placed != nil && !e.mode.IsDir() {
			how.Placed(e.name, e.mode.Type() == fs.ModeSymlink)
		}
		return err
	})
}

// onlyFolder is the name, with its slash, of the folder that holds all else, or "".
func onlyFolder(archive *os.File) (string, error) {
	tops := map[string]bool{}
	var top string
	err := eachEntry(archive, func(e entry) error {
		name, _, nested := strings.Cut(e.name, "/")
		if top = ""; nested && name != "" && name != ".." {
			top = name + "/"
		}
		tops[top] = true
		return nil
	})
	if len(tops) != 1 {
		return "", err
	}
	return top, err
}

func (how Unpacking) put(folder *host.Folder, e entry) error {
	file := host.File{Path: e.name, From: e.body, Mode: uint32(e.mode.Perm()), Owner: how.Owner}
	if e.header != nil && how.Faithful {
		file.Mode, file.Modified = uint32(e.header.Mode&0o7777), e.header.ModTime
	}
	if e.header != nil && how.OwnerOf != nil {
		file.Owner = how.OwnerOf(e.header)
	}
	switch {
	case e.sameAs != "":
		return folder.Link(e.sameAs, e.name)
	case e.mode.IsDir():
		return folder.Mkdir(e.name, file.Mode|0o700, file.Owner)
	case e.mode.Type() == fs.ModeSymlink && how.Faithful:
		return folder.SymlinkAnywhere(e.target, e.name, file.Owner)
	case e.mode.Type() == fs.ModeSymlink:
		return folder.Symlink(e.target, e.name, file.Owner)
	case !e.mode.IsRegular():
		return fmt.Errorf("%s: it is not a file, a folder or a link", e.name)
	case how.Mode != nil:
		file.Mode = *how.Mode
	}
	return folder.Place(file)
}
