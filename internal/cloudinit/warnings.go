//go:build linux

package cloudinit

import (
	"github.com/liftoff/liftoff/internal/report"
)

func (w *Watcher) judgeWarning(e event) []report.Finding {
	if w.explained[e.module] {
		return nil
	}
	return []report.Finding{note("cloud-init: " + firstLine(e.text))}
}

func (w *Watcher) commandListFailure(_, _ string, finding report.Finding) report.Finding {
	return finding
}
