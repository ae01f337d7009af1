//go:build linux

package files

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strings"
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
	// header is nil in a zip.
	header *tar.Header
}

// walker walks through one archive, within the limits.
type walker struct {
	visit   func(entry) error
	entries int
	size    uint64
}

// eachEntry goes by the archive's content, since a URL need not end in a name.
func eachEntry(archive *os.File, visit func(entry) error) error {
	w := walker{visit: visit}
	stream := bufio.NewReaderSize(io.NewSectionReader(archive, 0, math.MaxInt64), 64<<10)
	switch magic, _ := stream.Peek(10); {
	case len(magic) == 0:
		return errNoArchive
	case bytes.HasPrefix(magic, []byte("PK\x03\x04")), bytes.HasPrefix(magic, []byte("PK\x05\x06")):
		return w.unzip(archive)
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		plain, err := gzip.NewReader(stream)
		if err != nil {
			return err
		}
		return w.untar(plain)
	case bytes.HasPrefix(magic, []byte("BZh")) && bytes.HasSuffix(magic, []byte("1AY&SY")):
		return w.untar(bzip2.NewReader(stream))
	}
	return w.untar(stream)
}

var errNoArchive = errors.New("it is not a tar, tar.gz, tar.bz2 or zip archive")

func (w *walker) untar(stream io.Reader) error {
	archive := tar.NewReader(stream)
	for {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && w.entries == 0:
			return errNoArchive
		case err != nil:
			return err
		}
		e := entry{name: header.Name, mode: fs.FileMode(header.Mode) & fs.ModePerm, size: uint64(max(header.Size, 0)), body: archive, header: header}
		switch header.Typeflag {
		case tar.TypeXGlobalHeader: // git archive puts the commit there.
			continue
		case tar.TypeReg, tar.TypeGNUSparse:
		case tar.TypeDir:
			e.name, e.mode = strings.TrimSuffix(e.name, "/")+"/", e.mode|fs.ModeDir
		case tar.TypeSymlink:
			e.mode, e.target = fs.ModeSymlink, header.Linkname
		case tar.TypeLink:
			e.sameAs = header.Linkname
		default:
			e.mode = fs.ModeIrregular
		}
		if err := w.put(e); err != nil {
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

func (w *walker) unzip(file *os.File) error {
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
		if err := w.putZipped(member); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) putZipped(member *zip.File) error {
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
	return w.put(e)
}

// put can trust an entry's size, since both readers refuse a body that is longer.
func (w *walker) put(e entry) error {
	if w.entries++; w.entries > maxEntries {
		return fmt.Errorf("it has more than %d entries", maxEntries)
	}
	if e.size > maxUnpacked-w.size {
		return fmt.Errorf("it holds more than %d GiB", maxUnpacked>>30)
	}
	w.size += e.size
	return w.visit(e)
}
