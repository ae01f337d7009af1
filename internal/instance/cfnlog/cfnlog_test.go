package cfnlog_test

import (
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/instance/cfnlog"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile(`(?m)^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} `).ReplaceAllString(string(data), "TIME ")
}

func TestFormatAndMasking(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log", "a.log")
	log, other := cfnlog.Open(path, 0o600, cfnlog.Level(false)), cfnlog.Open(path, 0o600, cfnlog.Level(true))
	defer log.Close()
	defer other.Close()
	log.Hide("hunter22")
	log.Debug("unseen")
	log.Warn("two\nlines", "url", "https://example.com/a?Signature=x")
	other.Debug("seen")
	lines := log.Lines()
	for _, piece := range []string{"is hun", "ter22\r\n\x1b[0m", "last"} {
		_, _ = io.WriteString(lines, piece)
	}
	lines.Close()
	want := `TIME [WARNING] two
TIME [WARNING] lines url=https://example.com/a?***
TIME [DEBUG] seen
TIME [INFO] is ***
TIME [INFO] \x1b[0mlast
`
	if got := read(t, path); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestRotatesAtFiveMiB(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.log")
	if err := os.WriteFile(path, []byte(strings.Repeat("x", 5<<20-10)), 0o600); err != nil {
		t.Fatal(err)
	}
	log := cfnlog.Open(path, 0o600, slog.LevelInfo)
	defer log.Close()
	log.Info("fresh")
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 2 || read(t, path) != "TIME [INFO] fresh\n" {
		t.Errorf("the folder has %v", files)
	}
}
