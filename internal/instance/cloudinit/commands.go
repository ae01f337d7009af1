//go:build linux

package cloudinit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/mime"
)

// commandListFailure names the entry of runcmd or bootcmd that failed, if the
// list is strict. failure is cloud-init's account of the shell's end.
func (w *Watcher) commandListFailure(key, failure string, finding report.Finding) report.Finding {
	var configs []ccdoc.Config
	for _, part := range w.parts {
		if part.Type == mime.TypeCloudConfig {
			config, _ := ccdoc.Parse(ccdoc.Source{Text: part.Body})
			configs = append(configs, config)
		}
	}
	return NameEntry(w.Host, key, howItEnded(failure), finding, configs...)
}

// NameEntry rewords the failure of a strict list's shell as that of its entry. how
// completes a sentence that starts with the entry.
func NameEntry(h host.Host, key, how string, finding report.Finding, configs ...ccdoc.Config) report.Finding {
	command, known := lastEntry(h, key, configs)
	if !known {
		return finding
	}
	const longestName, longestLine = 80, 240
	entry := fmt.Sprintf("%s entry %d of %s", key, command.Number, command.Origin)
	finding.Summary = entry
	if program := shell.FirstProgram(command.Text); program != "" {
		finding.Summary += " (" + logtail.Shorten(program, longestName) + ")"
	}
	finding.Summary += " " + how
	// Under set -x the check's own trace comes last, and is no part of the cause.
	for i, line := range slices.Backward(finding.LogTail) {
		if strings.HasPrefix(line, "+ _lo ") && strings.HasPrefix(finding.LastOutput, "+ exit ") {
			finding.LastOutput = logtail.Last(finding.LogTail[:i])
			break
		}
	}
	// Arguments may hold a password, so they go only where output goes.
	quoted := entry + ": " + logtail.Shorten(redact.URLs(textfile.FirstContent(command.Text)), longestLine)
	finding.LogTail = slices.Insert(finding.LogTail, 0, quoted)
	return finding
}

// lastEntry is the entry of a strict list that was the last to start in this boot.
func lastEntry(h host.Host, key string, configs []ccdoc.Config) (ccdoc.Command, bool) {
	record, _ := h.ReadFile(journal.RunDir + "/" + key)
	number, err := strconv.Atoi(strings.TrimSpace(string(record)))
	if err != nil {
		return ccdoc.Command{}, false
	}
	for _, config := range configs {
		if command, found := config.Command(key, number); found {
			return command, true
		}
	}
	return ccdoc.Command{}, false
}
