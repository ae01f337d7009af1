//go:build linux

package cloudinit

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/base/redact"
)

var (
	stageBanner = lazyregexp.New(`(?m)^Cloud-init v\. \S+ running .*$`)
	// afterScripts starts what cloud-init prints once scripts have ended, which
	// includes whatever Python had buffered since the first stage.
	afterScripts = lazyregexp.New(`(?m)^.*\[WARNING\]: (?:Failed to run|Running module|Boothooks script)|^Cloud-init v\. \S+ finished`)
	// ownOutput is what cloud-init itself prints between and after scripts.
	ownOutput = lazyregexp.New(`(?m)^(?:ci-info: |Cloud-init v\. |.{0,80} (?:[\w.]+\.py|handlers|distros|sources)\[[A-Z]+\]: ).*$`)
)

// OutputTail returns the last that scripts have printed in this boot's latest stage.
func (w *Watcher) OutputTail() []string {
	logged := w.ownHistory().thisBoot
	return w.outputOf(logged.banners[logged.latest])
}

// outputOf returns the same for the stage that began with a banner. Where the log
// has none to give, it takes the output's last stage if that can be this boot's.
func (w *Watcher) outputOf(banner string) []string {
	// The output reaches its log through tee.
	const teeDelay = 15 * time.Millisecond
	w.Clock.Sleep(context.Background(), teeDelay)
	output := logtail.End(w.Host.Path(outputFile))
	banners := stageBanner().FindAllString(output, -1)
	index := slices.Index(banners, banner) + 1
	switch {
	case index > 0:
	case !w.writtenInThisBoot(outputFile):
		return nil
	case banner == "":
		index = len(banners)
	case len(output) < logtail.Window && len(banners) > 0:
		// The file is whole, and has other stages only.
		return nil
	}
	printed := afterScripts().Split(stageBanner().Split(output, -1)[index], 2)[0]
	return logtail.Lines(redact.URLs(ownOutput().ReplaceAllString(printed, "")))
}

// writtenInThisBoot reports whether a file has changed since cloud-init identified the instance.
func (w *Watcher) writtenInThisBoot(name string) bool {
	identified, err := os.Stat(w.Host.Path(instanceIDFile))
	file, fileErr := os.Stat(w.Host.Path(name))
	return err == nil && fileErr == nil && !file.ModTime().Before(identified.ModTime())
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
	return logtail.Lines(redact.URLs(strings.Join(lines, "\n")))
}
