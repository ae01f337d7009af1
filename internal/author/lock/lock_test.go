package lock

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var digest = strings.Repeat("0", 64)

// version1 stays as it is: every later release must read it.
var version1 = "version: 1\namd64:\n  url: \"s3://tools/a.xz\"\n  sha256: \"" + digest + "\"\n  liftoff: \"v1.0.0\"\n"

func TestParse(t *testing.T) {
	want := Lock{Version: 1, AMD64: Agent{"s3://tools/a.xz", digest, "v1.0.0"}}
	for _, text := range []string{version1, "\ufeff\r\n" + strings.ReplaceAll(version1, "\n", "\r\n")} {
		if got, findings := Parse(Name, []byte(text)); got == nil || *got != want {
			t.Errorf("got %+v, %v", got, findings)
		}
	}
	for text, cause := range map[string]string{
		"":                           "known version",
		"version: 1":                 "names no agent",
		"version: 2\nriscv: {}":      "has version 2",
		version1 + "amd: {}":         "unknown key",
		version1 + "arm64: {url: x}": "arm64.url",
		strings.Replace(version1, digest, "0", 1): "amd64.sha256",
		strings.Repeat("#", MaxSize+1):            "too large",
	} {
		if got, findings := Parse(Name, []byte(text)); got != nil || !strings.Contains(fmt.Sprint(findings), cause) {
			t.Errorf("want %q, got %+v, %v", cause, got, findings)
		}
	}
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.StringMatching(`[ -~\p{L}]{1,30}`).Draw(t, "key")
		want := Lock{Version: Version, ARM64: Agent{"s3://tools/" + key, digest, "(devel)"}}
		if got, findings := Parse(Name, want.Bytes()); got == nil || *got != want {
			t.Errorf("got %+v, %v", got, findings)
		}
	})
}

func TestNearest(t *testing.T) {
	top := t.TempDir()
	deep := filepath.Join(top, "a", "b")
	if err := os.MkdirAll(deep, 0o755); err != nil {
		t.Fatal(err)
	}
	if name, err := Nearest(deep); strings.HasPrefix(name, top) || name == "" && !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %q, %v", name, err)
	}
	for _, folder := range []string{top, filepath.Dir(deep), deep} {
		want := filepath.Join(folder, Name)
		if err := os.WriteFile(want, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := Nearest(deep); got != want {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(version1))
	f.Add([]byte("version: 1\narm64: &a {url: *a}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		got, findings := Parse(Name, data)
		if (got == nil) != findings.HasErrors() {
			t.Fatalf("got %+v with %v", got, findings)
		}
		if got != nil && got.AMD64.SHA256 == "" && got.ARM64.SHA256 == "" {
			t.Errorf("%+v names no agent", got)
		}
	})
}
