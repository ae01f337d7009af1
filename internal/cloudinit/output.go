//go:build linux

package cloudinit

import (
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/liftoff/liftoff/internal/logtail"
	"github.com/liftoff/liftoff/internal/mask"
)

var (
	stageBanner = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^Cloud-init v\. \S+ running .*$`) })
	// afterScripts starts what cloud-init prints once scripts have ended, which
	// includes whatever Python had buffered since the first stage.
	afterScripts = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^.*\[WARNING\]: (?:Failed to run|Running module|Boothooks script)|^Cloud-init v\. \S+ finished`)
	})
	// ownOutput is what cloud-init itself prints between and after scripts.
	ownOutput = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^(?:ci-info: |Cloud-init v\. |.{0,80} (?:[\w.]+\.py|handlers|distros|sources)\[[A-Z]+\]: ).*$`)
	})
)

// OutputTail returns the last that scripts have printed in the latest stage.
func (w *Watcher) OutputTail() []string { return w.outputOf("") }

// outputOf returns the same for the latest stage whose banner has a name in it.
func (w *Watcher) outputOf(name string) []string {
	// The output reaches its log through tee.
	const teeDelay = 15 * time.Millisecond
	time.Sleep(teeDelay)
	output := logtail.End(w.Host.Path(outputFile))
	stages, latest := stageBanner().Split(output, -1), 0
	for i, banner := range stageBanner().FindAllString(output, -1) {
		if strings.Contains(banner, name) {
			latest = i + 1
		}
	}
	printed := afterScripts().Split(stages[latest], 2)[0]
	return logtail.Lines(mask.URLs(ownOutput().ReplaceAllString(printed, "")))
}

// capturedOutput is a boothook's output, which older versions put in the log.
func capturedOutput(failure string) []string {
	_, streams, _ := strings.Cut(failure, "\nStdout: ")
	var lines []string
	for line := range strings.Lines(streams) {
		if line = strings.TrimSpace(strings.TrimPrefix(line, "Stderr:")); line != "-" {
			lines = append(lines, line)
		}
	}
	return logtail.Lines(mask.URLs(strings.Join(lines, "\n")))
}
