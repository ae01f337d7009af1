//go:build linux

package supervise

import (
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/liftoff/liftoff/internal/base/logtail"
)

const (
	// maxLogSize caps a log and its one older file, each.
	maxLogSize  = 4 << 20
	olderSuffix = ".1"
	asideSuffix = ".earlier"
)

// cappedLog keeps the newest output. It never fails: a full disk must not stop
// a step, or a daemon, by closing its output.
type cappedLog struct {
	path string
	file *os.File
	size int64
	lock sync.Mutex
}

// OpenLog returns a log like a job's, for output that has no supervisor. It makes
// no file until it is written to.
func OpenLog(path string) io.WriteCloser { return &cappedLog{path: path} }

func (l *cappedLog) Close() error {
	l.lock.Lock()
	defer l.lock.Unlock()
	return l.file.Close()
}

func (l *cappedLog) Write(p []byte) (int, error) {
	l.lock.Lock()
	defer l.lock.Unlock()
	if l.file != nil && l.size+int64(len(p)) > maxLogSize {
		l.file.Close()
		l.file = nil
		// Renaming over a file makes ext4 flush the new one first.
		_ = os.Remove(l.path + olderSuffix)
		_ = os.Rename(l.path, l.path+olderSuffix)
	}
	if l.file != nil || l.open() == nil {
		written, _ := l.file.Write(p)
		l.size += int64(written)
	}
	return len(p), nil
}

func (l *cappedLog) open() error {
	if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	l.file, l.size = file, 0
	if info, err := file.Stat(); err == nil {
		l.size = info.Size()
	}
	return nil
}

// SetAside keeps a log for people to read, where [Tail] does not look.
func SetAside(log string) {
	// Most often there is neither file.
	_ = os.Remove(log + olderSuffix)
	_ = os.Rename(log, log+asideSuffix)
}

// Tail returns the last lines in a job's log.
func Tail(log string) []string {
	text := logtail.End(log)
	if len(text) < logtail.Window {
		text = logtail.End(log+olderSuffix) + text
	}
	return logtail.Lines(text)
}
