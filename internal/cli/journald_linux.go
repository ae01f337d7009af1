package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"

	"github.com/coreos/go-systemd/v22/journal"

	"github.com/liftoff/liftoff/internal/base/printable"
)

// agentLogger writes to the systemd journal, with priorities, when the agent
// runs as a unit.
func agentLogger(stderr io.Writer) *slog.Logger {
	if underSystemd, _ := journal.StderrIsJournalStream(); underSystemd {
		return slog.New(journalHandler{level: logLevel(slog.LevelInfo)})
	}
	return newLogger(stderr, slog.LevelInfo)
}

type journalHandler struct {
	level slog.Level
	attrs []slog.Attr
}

func (h journalHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }

func (h journalHandler) WithGroup(string) slog.Handler { return h }

func (h journalHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return journalHandler{h.level, slices.Concat(h.attrs, attrs)}
}

func (h journalHandler) Handle(_ context.Context, record slog.Record) error {
	message := []byte(record.Message)
	record = record.Clone()
	record.AddAttrs(h.attrs...)
	for attr := range record.Attrs {
		message = fmt.Appendf(message, " %s=%q", attr.Key, attr.Value)
	}
	priority := journal.PriDebug
	switch {
	case record.Level >= slog.LevelError:
		priority = journal.PriErr
	case record.Level >= slog.LevelWarn:
		priority = journal.PriWarning
	case record.Level >= slog.LevelInfo:
		priority = journal.PriInfo
	}
	return journal.Send(printable.Text(string(message)), priority, map[string]string{"SYSLOG_IDENTIFIER": "liftoff"})
}
