//go:build linux

package agent

import (
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/liftoff/liftoff/internal/report"
)

type consoleWriter struct{ agent *agent }

func (w consoleWriter) Write(text []byte) (int, error) {
	w.agent.writeConsole(string(text))
	return len(text), nil
}

const consoleLimit = time.Second

// writeConsole ignores errors: a machine need not have a console.
func (a *agent) writeConsole(text string) {
	console, err := os.OpenFile(a.host.Path("/dev/console"), os.O_WRONLY|os.O_APPEND|syscall.O_NOCTTY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer console.Close()
	_ = console.SetWriteDeadline(time.Now().Add(consoleLimit))
	var prefixed strings.Builder
	for line := range strings.Lines(text) {
		prefixed.WriteString("liftoff: " + line)
	}
	_, _ = console.WriteString("\n" + prefixed.String())
}

// forConsole drops the output unless the spec allows it there: the agent cannot
// mask a secret that a script fetched itself.
func (a *agent) forConsole(r report.Report) report.Report {
	if allowed := a.plan.Report.LogTail; allowed == nil || !*allowed {
		r.Cause, r.LogTail = r.Summary, nil
	}
	return r
}
