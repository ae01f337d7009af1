package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/base/printable"
)

// Hook is the last run of one of cfn-hup's hooks. It is no part of the verdict.
type Hook struct {
	Name string `json:"name"`
	// Trigger is post.add, post.update or post.remove, and Path is what the hook watches.
	Trigger string `json:"trigger,omitempty"`
	Path    string `json:"path,omitempty"`
	// State is Done or Failed.
	State     State     `json:"state"`
	StartedAt time.Time `json:"started_at"`
	Elapsed   Seconds   `json:"elapsed_seconds"`
	// Summary is how the hook failed, and quotes no output.
	Summary string   `json:"summary,omitempty"`
	LogTail []string `json:"log_tail,omitempty"`
	// Failures counts the runs in a row that have failed.
	Failures int `json:"failures,omitempty"`
}

// Hooks is what cfn-hup stores beside an instance's report. It has no verdict, so
// no release takes it for a boot.
type Hooks struct {
	Version  int    `json:"version"`
	Instance string `json:"instance_id"`
	Origin   Origin `json:"origin,omitzero"`
	Hooks    []Hook `json:"hooks"`
}

// Lines lays the hook out for a person.
func (h Hook) Lines() []string {
	headline := fmt.Sprintf("hook %s: %s at %s after %s", h.Name, h.State, h.StartedAt.UTC().Format(time.RFC3339), h.Elapsed)
	if h.Failures > 1 {
		headline += fmt.Sprintf(", %d times in a row", h.Failures)
	}
	if h.Trigger != "" {
		headline += fmt.Sprintf(" (%s of %s)", h.Trigger, h.Path)
	}
	lines := []string{headline}
	if h.Summary != "" {
		lines = append(lines, "  "+h.Summary)
	}
	for _, line := range h.LogTail {
		lines = append(lines, "    "+line)
	}
	return lines
}

// HooksText is the section that follows a report's text, and is empty without hooks.
func HooksText(title string, hooks []Hook) string {
	if len(hooks) == 0 {
		return ""
	}
	var out strings.Builder
	out.WriteString("\n" + printable.Line(title) + "\n")
	for _, hook := range hooks {
		for _, line := range hook.Lines() {
			out.WriteString("  " + printable.Line(strings.ReplaceAll(line, "\t", "    ")) + "\n")
		}
	}
	return out.String()
}
