package cfnlog

import (
	"io"
	"os/exec"

	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/instance/supervise"
)

// Run logs a command's output as it comes, and returns the end of it with the log's secrets
// masked. The rest is as for [supervise.Logged], and failure is empty if all went well.
func (l *Log) Run(cmd *exec.Cmd) (failure, output string) {
	lines, end := l.Lines(), &logtail.Buffer{Limit: logtail.Window}
	masked := redact.NewWriter(io.MultiWriter(lines, end), l.hidden())
	ending := supervise.Logged(cmd, masked)
	masked.Close()
	lines.Close()
	return ending.Failure, end.String()
}

func (l *Log) hidden() []string {
	l.sink.Lock()
	defer l.sink.Unlock()
	return l.sink.secrets
}
