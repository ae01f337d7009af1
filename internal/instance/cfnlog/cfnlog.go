// Package cfnlog writes the log files of cfn-init and cfn-hup in the format of AWS's
// helpers, for which people have set up their log collectors.
package cfnlog

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gopkg.in/natefinch/lumberjack.v2"

	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/base/redact"
)

// The logs, by their paths on the instance.
const (
	Init     = "/var/log/cfn-init.log"
	Commands = "/var/log/cfn-init-cmd.log"
	Wire     = "/var/log/cfn-wire.log"
	Hup      = "/var/log/cfn-hup.log"
)

const (
	rotateAtMiB = 5
	keptFiles   = 5
	timeLayout  = "2006-01-02 15:04:05,000"
)

// Log is one log file. It is safe for concurrent use, and masks the credentials in URLs.
type Log struct {
	*slog.Logger

	sink *sink
}

type sink struct {
	sync.Mutex
	out     io.WriteCloser
	level   slog.Level
	secrets []string
}

// Open appends to the file at path, which it makes with mode if it is missing. A log
// that cannot be written is no reason to stop the work, so what it is given is lost.
func Open(path string, mode fs.FileMode, level slog.Level) *Log {
	// The library would make it without O_APPEND, and overwrite the lines of other processes.
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, mode); err == nil {
		file.Close()
	}
	s := &sink{out: &lumberjack.Logger{Filename: path, MaxSize: rotateAtMiB, MaxBackups: keptFiles}, level: level}
	return &Log{slog.New(handler{sink: s}), s}
}

// Level is that of a log with or without --verbose.
func Level(verbose bool) slog.Level {
	if verbose {
		return slog.LevelDebug
	}
	return slog.LevelInfo
}

// Hide masks the secrets in all that is logged from now on.
func (l *Log) Hide(secrets ...string) {
	l.sink.Lock()
	defer l.sink.Unlock()
	l.sink.secrets = append(l.sink.secrets, secrets...)
}

// Close lets go of the file.
func (l *Log) Close() {
	_ = l.sink.out.Close()
}

type handler struct {
	sink  *sink
	attrs []slog.Attr
}

func (h handler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.sink.level }

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.sink, slices.Concat(h.attrs, attrs)}
}

// WithGroup changes nothing, as the format has no groups.
func (h handler) WithGroup(string) slog.Handler { return h }

func (h handler) Handle(_ context.Context, record slog.Record) error {
	words := []string{record.Message}
	record.AddAttrs(h.attrs...)
	for attr := range record.Attrs {
		words = append(words, attr.String())
	}
	h.sink.Lock()
	defer h.sink.Unlock()
	var entry strings.Builder
	for line := range strings.SplitSeq(redact.Values(strings.Join(words, " "), h.sink.secrets), "\n") {
		fmt.Fprintf(&entry, "%s [%s] %s\n", record.Time.Format(timeLayout), levelName(record.Level), printable.Text(line))
	}
	_, err := io.WriteString(h.sink.out, entry.String())
	return err
}

func levelName(level slog.Level) string {
	if level == slog.LevelWarn {
		return "WARNING"
	}
	return max(level, slog.LevelDebug).String()
}
