package cfnlog

import (
	"bytes"
	"io"
	"strings"
	"sync"
)

// longestLine is how much output without a newline is held back.
const longestLine = 64 << 10

// Lines returns a writer for a program's output, which logs each line as soon as it is
// whole. It is safe for concurrent use, and closing it logs an unfinished line.
func (l *Log) Lines() io.WriteCloser { return &lineWriter{log: l} }

type lineWriter struct {
	log *Log

	lock    sync.Mutex
	pending []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	w.lock.Lock()
	defer w.lock.Unlock()
	w.pending = append(w.pending, p...)
	if len(w.pending) > longestLine && !bytes.Contains(w.pending, []byte("\n")) {
		w.release(len(w.pending))
	}
	w.release(bytes.LastIndexByte(w.pending, '\n') + 1)
	return len(p), nil
}

func (w *lineWriter) Close() error {
	w.lock.Lock()
	defer w.lock.Unlock()
	w.release(len(w.pending))
	return nil
}

func (w *lineWriter) release(length int) {
	if length > 0 {
		w.log.Info(strings.TrimSuffix(strings.ReplaceAll(string(w.pending[:length]), "\r\n", "\n"), "\n"))
		w.pending = append(w.pending[:0], w.pending[length:]...)
	}
}
