//go:build linux

package files

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/instance/host"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func newWriter(tb testing.TB) Writer {
	tb.Helper()
	h, err := host.At(tb.TempDir())
	must(tb, err)
	const nowhere = "http://127.0.0.1:1"
	return Writer{Toolbox: host.Toolbox{Host: h}, AWS: awsapi.New(awsapi.Config{Endpoint: nowhere, MetadataEndpoint: nowhere}), Staging: "/download"}
}

func served(tb testing.TB, data []byte) plan.Download {
	tb.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) }))
	tb.Cleanup(server.Close)
	return plan.Download{URL: plan.Value{Text: server.URL + "/app?token=hush"}, SHA256: plan.Value{Text: fmt.Sprintf("%x", sha256.Sum256(data))}}
}

// tarOf takes entries as "file", "folder/", "link -> target" and "link = file". A file holds its name.
func tarOf(tb testing.TB, entries ...string) []byte {
	tb.Helper()
	var data bytes.Buffer
	archive := tar.NewWriter(&data)
	for _, entry := range entries {
		header := &tar.Header{Name: entry, Mode: 0o4750}
		if name, target, found := strings.Cut(entry, " -> "); found {
			header.Typeflag, header.Name, header.Linkname = tar.TypeSymlink, name, target
		} else if name, target, found := strings.Cut(entry, " = "); found {
			header.Typeflag, header.Name, header.Linkname = tar.TypeLink, name, target
		} else if entry == "pipe" {
			header.Typeflag = tar.TypeFifo
		} else if !strings.HasSuffix(entry, "/") {
			header.Size = int64(len(entry))
		}
		must(tb, archive.WriteHeader(header))
		_, err := archive.Write([]byte(entry)[:header.Size])
		must(tb, err)
	}
	must(tb, archive.Close())
	return data.Bytes()
}

func zipOf(tb testing.TB, entries ...string) []byte {
	tb.Helper()
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, entry := range entries {
		header, body := &zip.FileHeader{Name: entry}, entry
		if name, target, found := strings.Cut(entry, " -> "); found {
			header.Name, body = name, target
			header.SetMode(fs.ModeSymlink | 0o777)
		} else if strings.HasSuffix(entry, "/") {
			body = ""
			header.SetMode(fs.ModeDir | 0o750)
		} else if !strings.Contains(entry, `\`) {
			header.SetMode(fs.ModeSetuid | 0o750)
		}
		out, err := archive.CreateHeader(header)
		must(tb, err)
		_, err = io.WriteString(out, body)
		must(tb, err)
	}
	must(tb, archive.Close())
	return data.Bytes()
}

func gzipped(tb testing.TB, data []byte) []byte {
	tb.Helper()
	var out bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, err := writer.Write(data)
	must(tb, errors.Join(err, writer.Close()))
	return out.Bytes()
}

// listing has a line for all that is below a folder.
func listing(tb testing.TB, folder string) (lines []string) {
	tb.Helper()
	must(tb, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		info, err := entry.Info()
		content, _ := os.ReadFile(filepath.Join(folder, name))
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %s", name, info.Mode(), content)))
		return err
	}))
	return lines
}

func (w Writer) unpack(tb testing.TB, archive []byte) error {
	tb.Helper()
	return w.Write(tb.Context(), plan.File{Path: "/app", Extract: true, Download: served(tb, archive)}, nil)
}

func TestEachFormatUnpacksAlikeAndAgain(t *testing.T) {
	entries := []string{"./", "bin/", "bin/run", "lib/deep/x", "lib/run -> ../bin/run", "now -> lib", "now/y"}
	want := []string{
		"bin drwxr-x---", "bin/run -rwxr-x--- bin/run", "lib drwxr-xr-x", "lib/deep drwxr-xr-x", "lib/deep/x -rwxr-x--- lib/deep/x",
		"lib/run Lrwxrwxrwx bin/run", "lib/y -rwxr-x--- now/y", "now Lrwxrwxrwx",
	}
	for format, archive := range map[string][]byte{"tar": tarOf(t, entries...), "tar.gz": gzipped(t, tarOf(t, entries...)), "zip": zipOf(t, entries...)} {
		w := newWriter(t)
		for range 2 {
			must(t, w.unpack(t, archive))
			if got := listing(t, w.Host.Path("/app")); !slices.Equal(got, want) {
				t.Errorf("%s gave %q", format, got)
			}
		}
		if w.Host.Exists(w.Staging) {
			t.Error("the download is left behind")
		}
	}
}

func TestModeHardLinksAndWindowsNames(t *testing.T) {
	w := newWriter(t)
	must(t, w.Write(t.Context(), plan.File{Path: "/app", Extract: true, Mode: new(uint32(0o440)), Download: served(t, tarOf(t, "a", "b = a", "b = a"))}, nil))
	must(t, w.unpack(t, zipOf(t, `c\d`)))
	want := []string{"a -r--r----- a", "b -r--r----- a", "c drwxr-xr-x", `c/d -rw-r--r-- c\d`}
	if got := listing(t, w.Host.Path("/app")); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestNothingLeavesTheFolder(t *testing.T) {
	for _, entries := range [][]string{
		{"../other/x"}, {"a/../../other/x"}, {"ROOT/other/x"}, {"../made/"},
		{"up -> .."}, {"up -> ROOT/other"}, {"a/up -> ../../other"},
		{"here -> .", "here/up -> ../other"}, {"here -> .", "up -> here/.."},
		{"old-relative/x"}, {"old-absolute/x"}, {"old-relative/"},
		{"x = ../other/kept"}, {"x = old-relative/kept"},
	} {
		for _, write := range []func(testing.TB, ...string) []byte{tarOf, zipOf} {
			w := newWriter(t)
			must(t, errors.Join(w.Host.WriteFile("/other/kept", []byte("kept"), 0o644),
				w.Host.Symlink("../other", "/app/old-relative"), w.Host.Symlink(w.Host.Path("/other"), "/app/old-absolute")))
			err := w.unpack(t, write(t, strings.Split(strings.ReplaceAll(strings.Join(entries, "\n"), "ROOT", w.Host.Root), "\n")...))
			if !errors.Is(err, host.ErrLeadsOut) {
				t.Errorf("%q gave %v", entries, err)
			}
			outside := slices.DeleteFunc(listing(t, w.Host.Root), func(line string) bool { return strings.HasPrefix(line, "app") })
			if !slices.Equal(outside, []string{"other drwxr-xr-x", "other/kept -rw-r--r-- kept"}) {
				t.Errorf("%q left %q", entries, outside)
			}
			if strings.Contains(entries[0], " = ") {
				break // A zip has no hard links.
			}
		}
	}
}

func TestFailuresSayWhy(t *testing.T) {
	var huge bytes.Buffer
	must(t, tar.NewWriter(&huge).WriteHeader(&tar.Header{Name: "huge", Size: maxUnpacked + 1}))
	altered := served(t, []byte("new"))
	altered.SHA256.Text = strings.Repeat("0", 64)
	for want, file := range map[string]plan.File{
		"tar.gz, tar.bz2 or zip":      {Extract: true, Download: served(t, []byte("<html>"))},
		"pipe: it is not a file":      {Extract: true, Download: served(t, tarOf(t, "pipe"))},
		"unexpected EOF":              {Extract: true, Download: served(t, tarOf(t, "cut-short")[:515])},
		"more than 16 GiB":            {Extract: true, Download: served(t, huge.Bytes())},
		"not " + altered.SHA256.Text:  {Download: altered},
		"larger than 4 MiB":           {Render: true, Download: served(t, make([]byte, maxRendered+1))},
		`there is no user "stranger"`: {Owner: "stranger"},
	} {
		w := newWriter(t)
		file.Path = "/app"
		err := w.Write(t.Context(), file, nil)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("got %v, want %s", err, want)
		}
		if left := listing(t, w.Host.Root); len(left) > 1 || !file.Extract && len(left) > 0 {
			t.Errorf("%s: it left %q", want, left)
		}
	}
}

func TestRenderAndSecret(t *testing.T) {
	w := newWriter(t)
	w.Env = map[string]plan.Value{"TIER": {Text: "${KEY}"}}
	secrets := map[string]string{"KEY": "$1\x00", "OTHER": "other"}
	template := []byte("${TIER} ${KEY} ${OTHER} $TIER ${TIER:-x} $${KEY}")
	must(t, w.Host.WriteFile("/secret", []byte("old"), 0o666))
	for _, file := range []plan.File{
		{Path: "/as-is", Download: served(t, []byte("${TIER}"))},
		{Path: "/fetched", Download: served(t, []byte("${TIER}")), Render: true},
		{Path: "/rendered", Content: template, Render: true, Secrets: []string{"KEY"}},
		{Path: "/secret", Secret: "KEY"},
	} {
		must(t, w.Write(t.Context(), file, secrets))
	}
	want := []string{
		"as-is -rw-r--r-- ${TIER}", "fetched -rw-r--r-- ${KEY}",
		"rendered -rw------- ${KEY} $1\x00 ${OTHER} $TIER ${TIER:-x} $$1\x00", "secret -rw------- $1\x00",
	}
	if got := listing(t, w.Host.Root); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// onRead is an empty reader that calls a function.
type onRead func()

func (look onRead) Read([]byte) (int, error) {
	look()
	return 0, io.EOF
}

func TestADraftHasNoPermissions(t *testing.T) {
	h := newWriter(t).Host
	var seen []string
	look := onRead(func() { seen = listing(t, h.Root) })
	must(t, h.Place(host.File{Path: "/key", From: io.MultiReader(strings.NewReader("secret"), look), Mode: 0o400, Owner: host.Owner{UID: host.Unchanged, GID: host.Unchanged}}))
	if len(seen) != 1 || !strings.Contains(seen[0], " ----------") {
		t.Errorf("while it was written, there was %q", seen)
	}
}

func FuzzExtract(f *testing.F) {
	f.Add(tarOf(f, "a/", "a/b", "c -> a", "c/d", "e = a/b"))
	f.Add(zipOf(f, "a/", "a/b", "c -> ..", "c/d"))
	f.Fuzz(func(t *testing.T, archive []byte) {
		w := newWriter(t)
		_ = w.unpack(t, archive) // Most inputs are refused.
		if entries, _ := os.ReadDir(w.Host.Root); len(entries) != 1 {
			t.Errorf("beside the folder there is %v", entries)
		}
	})
}

// BenchmarkUnpack100MB fails if all that one run allocates, freed or not, comes to 64 MiB.
func BenchmarkUnpack100MB(b *testing.B) {
	var data bytes.Buffer
	archive := tar.NewWriter(&data)
	for i := range 100 {
		must(b, archive.WriteHeader(&tar.Header{Name: fmt.Sprint("part/", i), Mode: 0o644, Size: 1e6}))
		_, err := io.CopyN(archive, rand.Reader, 1e6)
		must(b, err)
	}
	must(b, archive.Close())
	w, file := newWriter(b), plan.File{Path: "/app", Extract: true, Download: served(b, gzipped(b, data.Bytes()))}
	b.ReportAllocs()
	for b.Loop() {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		must(b, w.Write(b.Context(), file, nil))
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc >= 64<<20 {
			b.Errorf("it allocated %d bytes", after.TotalAlloc-before.TotalAlloc)
		}
	}
}
