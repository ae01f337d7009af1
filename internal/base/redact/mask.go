// Package redact keeps secrets out of logs and reports.
package redact

import (
	"bytes"
	"io"
	"slices"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
)

// Mark stands where a secret was.
const Mark = "***"

// Writer masks secrets in a stream, however the stream is split into writes. It
// holds back only an ending that could be the start of a secret.
type Writer struct {
	out       io.Writer
	spellings [][]byte
	pending   []byte
	// covered is how much of pending lies inside a secret that has its Mark.
	covered int
}

// NewWriter returns a Writer, which must be closed.
func NewWriter(out io.Writer, secrets []string) *Writer {
	w := &Writer{out: out}
	for _, secret := range secrets {
		for _, spelling := range spellings(secret) {
			w.spellings = append(w.spellings, []byte(spelling))
		}
	}
	return w
}

func (w *Writer) Write(p []byte) (int, error) {
	if len(w.spellings) == 0 {
		return w.out.Write(p)
	}
	w.pending = append(w.pending, p...)
	return len(p), w.release(w.undecidedFrom())
}

// Close writes what was held back.
func (w *Writer) Close() error { return w.release(len(w.pending)) }

// undecidedFrom is the first place from which pending could grow into a secret.
func (w *Writer) undecidedFrom() int {
	first := len(w.pending)
	for _, spelling := range w.spellings {
		for at := max(len(w.pending)-len(spelling)+1, 0); at < first; at++ {
			if bytes.HasPrefix(spelling, w.pending[at:]) {
				first = at
			}
		}
	}
	return first
}

type span struct{ from, to int }

// release writes pending up to limit. Secrets that overlap share one Mark.
func (w *Writer) release(limit int) error {
	var found []span
	for _, spelling := range w.spellings {
		for from := 0; ; from++ {
			offset := bytes.Index(w.pending[from:], spelling)
			if from += offset; offset < 0 || from >= limit {
				break
			}
			found = append(found, span{from, from + len(spelling)})
		}
	}
	slices.SortFunc(found, func(a, b span) int { return a.from - b.from })

	var masked []byte
	next := w.covered
	for _, secret := range found {
		if secret.from >= next {
			masked = append(append(masked, w.pending[next:secret.from]...), Mark...)
		}
		next = max(next, secret.to)
	}
	if next < limit {
		masked = append(masked, w.pending[next:limit]...)
	}
	w.covered = max(next-limit, 0)
	w.pending = append(w.pending[:0], w.pending[limit:]...)
	if len(masked) == 0 {
		return nil
	}
	_, err := w.out.Write(masked)
	return err
}

// Values masks secrets in a whole text, along with the credentials in its URLs.
func Values(text string, secrets []string) string {
	var out bytes.Buffer
	w := NewWriter(&out, secrets)
	// A buffer cannot fail.
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return URLs(out.String())
}

var (
	urlUser  = lazyregexp.New(`(://)[^/\s'"]+@`)
	urlQuery = lazyregexp.New(`(://[^\s?'"]+\?)[^\s'"]+`)
)

// URLs masks the user and the query of each URL in text: a presigned URL is a
// credential, and `set -x` prints it.
func URLs(text string) string {
	return urlQuery().ReplaceAllString(urlUser().ReplaceAllString(text, "${1}"+Mark+"@"), "${1}"+Mark)
}
