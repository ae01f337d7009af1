//go:build linux

package cloudinit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/cloudconfig"
	"github.com/liftoff/liftoff/internal/journal"
	"github.com/liftoff/liftoff/internal/logtail"
	"github.com/liftoff/liftoff/internal/mask"
	"github.com/liftoff/liftoff/internal/report"
	"github.com/liftoff/liftoff/mime"
)

// commandListFailure names the entry of runcmd or bootcmd that failed, if the
// list is strict. failure is cloud-init's account of the shell's end.
func (w *Watcher) commandListFailure(key, failure string, finding report.Finding) report.Finding {
	entry, known := w.describeEntry(key)
	if !known {
		return finding
	}
	finding.Summary = entry + " " + howItEnded(failure)
	// Under set -x the check's own trace comes last, and is no part of the cause.
	for i, line := range slices.Backward(finding.LogTail) {
		if strings.HasPrefix(line, "+ _lo ") && strings.HasPrefix(finding.LastOutput, "+ exit ") {
			finding.LastOutput = logtail.Last(finding.LogTail[:i])
			break
		}
	}
	return finding
}

// describeEntry names the entry of a strict list that was the last to start in this boot.
func (w *Watcher) describeEntry(key string) (string, bool) {
	const longest = 80
	record, _ := w.Host.ReadFile(journal.RunDir + "/" + key)
	number, err := strconv.Atoi(strings.TrimSpace(string(record)))
	if err != nil {
		return "", false
	}
	for _, part := range w.parts {
		if part.Type != mime.TypeCloudConfig {
			continue
		}
		config, _ := cloudconfig.Parse(cloudconfig.Source{Text: part.Body})
		if command, found := config.Command(key, number); found {
			text := logtail.Shorten(mask.URLs(firstCommandLine(command.Text)), longest)
			return fmt.Sprintf("%s entry %d of %s (%s)", key, command.Number, command.Origin, text), true
		}
	}
	return "", false
}

func firstCommandLine(text string) string {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
			return line
		}
	}
	return ""
}
