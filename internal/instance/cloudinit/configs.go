//go:build linux

package cloudinit

import (
	"bytes"
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/mime"
)

// judgeConfigs finds what cloud-init ignores in the cloud-config parts without a
// word. Whether it could load them is for its log to say.
func (w *Watcher) judgeConfigs(asWritten bool) []report.Finding {
	var found diag.Findings
	for _, part := range w.parts {
		if part.Dropped || part.RenderedType() != mime.TypeCloudConfig {
			continue
		}
		source := ccdoc.Source{Text: part.Body, MergeType: part.MergeType, Locate: yamlx.InFile(part.Name)}
		if asWritten && !part.Encoded {
			source.Locate = userdata.Within(part, yamlx.InFile("user data"))
		}
		config, complaints := ccdoc.Parse(source)
		// Only cloud-init knows what a template yields, and which instance this is in its launch.
		if part.Type == mime.TypeJinja || part.LaunchIndex != "" || len(config.Keys()) == 0 {
			w.unparsedConfig = true
		} else {
			found = slices.Concat(found, w.checkKeys(config), repeatedKeys(source, complaints))
		}
		if part.LaunchIndex == "" {
			w.configs = append(w.configs, config)
		}
	}
	return FromDiags(append(found, ccdoc.Replaced(w.configs...)...))
}

// repeatedKeys judges keys that come twice in one part. At the top, the second
// replaces the first just as it would from a later part.
func repeatedKeys(source ccdoc.Source, complaints diag.Findings) diag.Findings {
	var found diag.Findings
	var pieces []ccdoc.Config
	lines, start := bytes.SplitAfter(source.Text, []byte("\n")), 0
	cutAt := func(end int) {
		above := start
		locate := func(line, column int) diag.Position { return source.Locate(above+line, column) }
		piece, _ := ccdoc.Parse(ccdoc.Source{Text: bytes.Join(lines[start:end], nil), Locate: locate})
		pieces, start = append(pieces, piece), end
	}
	for _, complaint := range complaints {
		if complaint.Rule != rule.DuplicateKey.ID {
			continue
		}
		complaint.Severity = diag.Note
		found = append(found, complaint)
		if at := complaint.Line - source.Locate(1, 1).Line; complaint.Column == 1 && start < at && at < len(lines) {
			cutAt(at)
		}
	}
	if len(pieces) > 0 {
		cutAt(len(lines))
	}
	for _, lost := range ccdoc.Replaced(pieces...) {
		lost.Hint = "write the key once"
		found = append(found, lost)
	}
	return found
}

// checkKeys reads the installed schema only when a key is in doubt.
func (w *Watcher) checkKeys(config ccdoc.Config) diag.Findings {
	found := ccdoc.Check(config)
	if found.HasErrors() {
		return ccdoc.Check(config, installedKeys(w.Host)...)
	}
	return found
}

// judgeMergedConfig checks the keys of the parts that only cloud-init could read.
func (w *Watcher) judgeMergedConfig() []report.Finding {
	if !w.unparsedConfig || !w.status.hasFinished(networkStage) {
		return nil
	}
	w.unparsedConfig = false
	// Notes on the other parts would only come twice.
	return slices.DeleteFunc(FromDiags(w.checkKeys(w.userConfig())), func(f report.Finding) bool { return f.Harmless })
}
