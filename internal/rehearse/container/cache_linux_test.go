package container

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestConcurrentCallersShareOneBuild(t *testing.T) {
	image := filepath.Join(t.TempDir(), "image")
	var builds atomic.Int32
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			err := buildOnce(t.Context(), image, func(dir string, _ *os.File) error {
				builds.Add(1)
				time.Sleep(3 * often(1))
				return os.Mkdir(dir, 0o755)
			})
			if err != nil || !exists(image) {
				t.Errorf("no image: %v", err)
			}
		})
	}
	callers.Wait()
	if builds.Load() != 1 {
		t.Errorf("%d builds, want 1", builds.Load())
	}
}

func TestUnfinishedBuildIsNeverUsed(t *testing.T) {
	image := filepath.Join(t.TempDir(), "image")
	failure := errors.New("mirror is down")
	err := buildOnce(t.Context(), image, func(dir string, _ *os.File) error {
		return errors.Join(os.Mkdir(dir, 0o755), failure)
	})
	if !errors.Is(err, failure) || exists(image) {
		t.Fatalf("a failed build gave %v; image exists: %t", err, exists(image))
	}

	if err := os.MkdirAll(image+".partial/of-a-killed-build", 0o755); err != nil {
		t.Fatal(err)
	}
	err = buildOnce(t.Context(), image, func(dir string, _ *os.File) error { return os.MkdirAll(dir, 0o755) })
	if entries, readErr := os.ReadDir(image); err != nil || readErr != nil || len(entries) > 0 {
		t.Errorf("the next build gave %v, %v, with %v", err, readErr, entries)
	}
}
