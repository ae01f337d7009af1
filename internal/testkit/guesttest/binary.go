package guesttest

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Binary returns the path of a static liftoff built from this checkout. It needs
// no root. The file is shared: copy it, never change it.
func Binary(tb testing.TB) string {
	tb.Helper()
	path, err := buildBinary()
	if err != nil {
		tb.Fatal(err)
	}
	return path
}

// buildBinary takes the one that scripts/test.sh has built for the whole run. Otherwise
// it keeps one per checkout in the user's cache folder, where go build leaves it alone
// if it is up to date.
var buildBinary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("LIFTOFF_TEST_BINARY"); path != "" {
		return path, nil
	}
	module, err := goCommand("", "list", "-m", "-f", "{{.Dir}}")
	if err != nil {
		return "", err
	}
	if err := noteSources(module); err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	key := sha256.Sum256([]byte(module))
	path := filepath.Join(cache, "liftoff", "test-binaries", fmt.Sprintf("%x", key[:6]), "liftoff")
	return path, replaceBinary(module, path)
})

// replaceBinary builds beside path and renames, because the tests of another
// package may be running or copying the file.
func replaceBinary(module, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	next := fmt.Sprintf("%s.%d", path, os.Getpid())
	defer os.Remove(next)
	_ = os.Link(path, next) // Without an earlier binary, go build links a new one.
	if _, err := goCommand(module, "build", "-trimpath", "-buildvcs=false", "-o", next, "./cmd/liftoff"); err != nil {
		return err
	}
	return os.Rename(next, path)
}

// noteSources lists the folders that the binary is built from. go test sees that,
// and so does not reuse a cached result once a file in one of them has changed.
func noteSources(module string) error {
	dirs, err := goCommand(module, "list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.Dir}}{{end}}", "./cmd/liftoff")
	if err != nil {
		return err
	}
	for dir := range strings.SplitSeq(module+"\n"+dirs, "\n") {
		if _, err := os.ReadDir(dir); err != nil {
			return err
		}
	}
	return nil
}

func goCommand(dir string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, stderr.String())
	}
	return strings.TrimSpace(string(out)), nil
}
