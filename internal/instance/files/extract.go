//go:build linux

package files

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/instance/host"
)

const (
	maxUnpacked = 16 << 30
	maxEntries  = 500_000
	// maxZipIndex bounds a zip's list of entries, which is held in memory.
	maxZipIndex = 32 << 20
	maxLinkSize = 4096
)

// entry is one of an archive, of either format.
type entry struct {
	name string
	mode fs.FileMode
	size uint64
	body io.Reader
	// target is where a symbolic link leads, and sameAs what a hard link names.
	target, sameAs string
}

// unpacker fills one folder.
type unpacker struct {
	folder *host.Folder
	owner  host.Owner
	// mode, if set, is that of every file.
	mode    *uint32
	entries int
	size    uint64
}

// extract goes by the archive's content, since a URL need not end in a name.
func (w Writer) extract(ctx context.Context, archive *os.File, file plan.File, owner, above host.Owner) error {
	folder, err := w.Host.OpenFolder(file.Path, owner, above)
	if err != nil {
		return err
	}
	defer folder.Close()
	// Closing ends even a read that is deep inside one huge entry.
	defer context.AfterFunc(ctx, func() { archive.Close() })()
	u := unpacker{folder: folder, owner: owner, mode: file.Mode}
	stream := bufio.NewReaderSize(archive, 64<<10)
	switch magic, _ := stream.Peek(4); {
	case len(magic) == 0:
		err = errNoArchive
	case string(magic) == "PK\x03\x04", string(magic) == "PK\x05\x06":
		err = u.unzip(archive)
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		var plain io.Reader
		if plain, err = gzip.NewReader(stream); err == nil {
			err = u.untar(plain)
		}
	default:
		err = u.untar(stream)
	}
	if err != nil {
		return err
	}
	return folder.Sync()
}

var errNoArchive = errors.New("it is not a tar, tar.gz or zip archive")

func (u *unpacker) untar(stream io.Reader) error {
	archive := tar.NewReader(stream)
	for {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && u.entries == 0:
			return errNoArchive
		case err != nil:
			return err
		}
		e := entry{name: header.Name, mode: fs.FileMode(header.Mode) & fs.ModePerm, size: uint64(max(header.Size, 0)), body: archive}
		switch header.Typeflag {
		case tar.TypeXGlobalHeader: // git archive puts the commit there.
			continue
		case tar.TypeReg, tar.TypeGNUSparse:
		case tar.TypeDir:
			e.mode |= fs.ModeDir
		case tar.TypeSymlink:
			e.mode, e.target = fs.ModeSymlink, header.Linkname
		case tar.TypeLink:
			e.sameAs = header.Linkname
		default:
			e.mode = fs.ModeIrregular
		}
		if err := u.put(e); err != nil {
			return err
		}
	}
}

// meteredFile refuses to give more than is left, unless that is negative.
type meteredFile struct {
	*os.File
	left int
}

func (m *meteredFile) ReadAt(into []byte, offset int64) (int, error) {
	if m.left >= 0 {
		if len(into) > m.left {
			return 0, fmt.Errorf("its list of entries is larger than %d MiB", maxZipIndex>>20)
		}
		m.left -= len(into)
	}
	return m.File.ReadAt(into, offset)
}

func (u *unpacker) unzip(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	metered := &meteredFile{file, maxZipIndex}
	archive, err := zip.NewReader(metered, info.Size())
	if err != nil {
		return err
	}
	metered.left = -1
	for _, member := range archive.File {
		if err := u.putZipped(member); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) putZipped(member *zip.File) error {
	body, err := member.Open()
	if err != nil {
		return fmt.Errorf("%s: %w", member.Name, err)
	}
	defer body.Close()
	e := entry{name: member.Name, mode: member.Mode(), size: member.UncompressedSize64, body: body}
	const unix, macOS = 3, 19
	if system := member.CreatorVersion >> 8; system != unix && system != macOS || e.mode.Perm() == 0 {
		// Windows has no modes, and some of its tools write its own separator.
		if e.name, e.mode = strings.ReplaceAll(e.name, `\`, "/"), 0o644; strings.HasSuffix(e.name, "/") {
			e.mode = fs.ModeDir | 0o755
		}
	}
	if e.mode.Type() == fs.ModeSymlink {
		target, err := io.ReadAll(io.LimitReader(body, maxLinkSize))
		if e.target = string(target); err != nil {
			return fmt.Errorf("%s: %w", member.Name, err)
		}
	}
	return u.put(e)
}

// put can trust an entry's size, since both readers refuse a body that is longer.
func (u *unpacker) put(e entry) error {
	if u.entries++; u.entries > maxEntries {
		return fmt.Errorf("it has more than %d entries", maxEntries)
	}
	if e.size > maxUnpacked-u.size {
		return fmt.Errorf("it holds more than %d GiB", maxUnpacked>>30)
	}
	u.size += e.size
	mode := uint32(e.mode.Perm())
	switch {
	case e.sameAs != "":
		return u.folder.Link(e.sameAs, e.name)
	case e.mode.IsDir():
		return u.folder.Mkdir(e.name, mode|0o700)
	case e.mode.Type() == fs.ModeSymlink:
		return u.folder.Symlink(e.target, e.name)
	case !e.mode.IsRegular():
		return fmt.Errorf("%s: it is not a file, a folder or a link", e.name)
	case u.mode != nil:
		mode = *u.mode
	}
	return u.folder.Place(host.File{Path: e.name, From: e.body, Mode: mode, Owner: u.owner})
}
