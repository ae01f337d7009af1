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
	// size is that of the open file, and own what it would be if nothing else touched it.
	size, own int64
	lock      sync.Mutex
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
	l.append(p)
	return len(p), nil
}

func (l *cappedLog) append(p []byte) {
	if l.file != nil && l.size+int64(len(p)) > maxLogSize {
		l.file.Close()
		l.file, l.own = nil, 0
		// Renaming over a file makes ext4 flush the new one first.
		_ = os.Remove(l.path + olderSuffix)
		_ = os.Rename(l.path, l.path+olderSuffix)
	}
	if l.file != nil || l.open() == nil {
		written, _ := l.file.Write(p)
		l.size, l.own = l.size+int64(written), l.own+int64(written)
	}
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

// jobLog is a job's log, which the job itself may replace or hide, as by restoring /var/log.
type jobLog struct {
	cappedLog

	end logtail.Buffer
}

func newJobLog(path string) *jobLog {
	return &jobLog{cappedLog: cappedLog{path: path, own: sizeOf(path)}, end: logtail.Buffer{Limit: logtail.Window}}
}

func (l *jobLog) Write(p []byte) (int, error) {
	_, _ = l.end.Write(p)
	return l.cappedLog.Write(p)
}

// reclaim leaves [Tail] the job's own output, if the file has come to hold any other.
func (l *jobLog) reclaim() {
	l.lock.Lock()
	defer l.lock.Unlock()
	if sizeOf(l.path) == l.own {
		return
	}
	SetAside(l.path)
	l.file.Close()
	l.file, l.own = nil, 0
	l.append([]byte(l.end.String()))
}

func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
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
