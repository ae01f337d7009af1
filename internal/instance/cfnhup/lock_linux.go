package cfnhup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/instance/proctree"
)

// lock takes a file for this process until it is closed, and writes the process's id
// there. The kernel keeps the lock, so a file that a crash or an image has left means
// nothing. If another process has it, beforeWaiting is called once, and may refuse.
func lock(ctx context.Context, name string, beforeWaiting func(holder int) error) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return nil, err
	}
	pauses := wait.Growing(10*time.Millisecond, 2, 250*time.Millisecond)
	for retry := 1; ; retry++ {
		file, err := tryLock(name)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return file, err
		}
		if retry == 1 {
			text, _ := os.ReadFile(name)
			holder, _ := strconv.Atoi(strings.TrimSpace(string(text)))
			if err := beforeWaiting(holder); err != nil {
				return nil, err
			}
		}
		if !wait.Sleep(ctx, pauses(retry)) {
			return nil, ctx.Err()
		}
	}
}

func tryLock(name string) (*os.File, error) {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil && !isStillAt(file, name) {
		err = syscall.EWOULDBLOCK
	}
	if err == nil {
		err = file.Truncate(0)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	// The lock holds on a full disk too.
	_, _ = fmt.Fprintln(file, os.Getpid())
	return file, nil
}

// isStillAt is false for a file that its last holder removed as it ended.
func isStillAt(file *os.File, name string) bool {
	opened, err := file.Stat()
	named, namedErr := os.Stat(name)
	return err == nil && namedErr == nil && os.SameFile(opened, named)
}

// isAncestor reports whether a process has started this one, however indirectly.
func isAncestor(pid int) bool {
	for parent := os.Getppid(); parent > 1; {
		if parent == pid {
			return true
		}
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", parent))
		fields := proctree.LiveFields(stat)
		if len(fields) < 2 {
			break
		}
		parent, _ = strconv.Atoi(fields[1])
	}
	return false
}
