package lint

import (
	"bytes"
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/lint/script"
	"github.com/liftoff/liftoff/internal/author/lint/signalflow"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

// findMisusedHelpers checks the calls of cfn-signal and cfn-init, in the scripts and in those that are written as files.
func (c *Checker) findMisusedHelpers() (findings diag.Findings) {
	hasAgent := c.Planned || slices.ContainsFunc(c.scripts, func(s script.Script) bool {
		return s.Kind == script.StepFile || s.Kind == script.StepRun || signalflow.MentionsAgent(s.Text)
	})
	for _, s := range c.scripts {
		findings = append(findings, signalflow.CheckOptions(s.Text, s.Locate, hasAgent)...)
	}
	run := len(findings)
	checkFile := func(content []byte, locate yamlx.Locator) {
		if bytes.HasPrefix(content, []byte("#!")) {
			findings = append(findings, signalflow.CheckOptions(content, locate, hasAgent)...)
		}
	}
	for _, file := range c.copied {
		checkFile(file.Content, file.locate)
	}
	for _, entry := range c.writtenFiles() {
		if content := entry.Get("content"); content != nil {
			checkFile([]byte(content.Text), func(line, _ int) diag.Position { return content.LineAt(line) })
		}
	}
	soften(findings[run:]) // A file may never be run.
	return oncePerLine(findings)
}

// oncePerLine keeps the first finding of each rule on a line.
func oncePerLine(findings diag.Findings) diag.Findings {
	seen := map[diag.Finding]bool{}
	return slices.DeleteFunc(findings, func(f diag.Finding) bool {
		key := diag.Finding{Rule: f.Rule, Position: diag.Position{File: f.File, Line: f.Line}}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}
