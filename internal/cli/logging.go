package cli

import (
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
)

// logLevel reads LIFTOFF_LOG. As with TF_LOG, an unknown value means trace.
func logLevel(unset slog.Level) slog.Level {
	var level slog.Level
	switch name := os.Getenv("LIFTOFF_LOG"); {
	case name == "":
		return unset
	case strings.EqualFold(name, "off"):
		return slog.LevelError + 1
	case level.UnmarshalText([]byte(name)) == nil:
		return level
	}
	return awsapi.LevelTrace
}

func newLogger(out io.Writer, unset slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{
		Level: logLevel(unset),
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			if attr.Key == slog.LevelKey && attr.Value.Any() == awsapi.LevelTrace {
				return slog.String(slog.LevelKey, "TRACE")
			}
			return attr
		},
	}))
}
