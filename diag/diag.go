// Package diag describes what is wrong with a file, at the place where its
// author can mend it.
package diag

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/internal/base/printable"
)

// Severity says how much a finding matters. Its value is its spelling in text
// and in JSON.
type Severity string

// The severities. Only Error stops the work.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Position is a place in a file. Line and Column count from 1; zero means unknown.
type Position struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

// String gives file:line:column, without whatever is unknown.
func (p Position) String() string {
	var known []string
	if p.File != "" {
		known = append(known, printable.Line(p.File))
	}
	if p.Line > 0 {
		known = append(known, strconv.Itoa(p.Line))
		if p.Column > 0 {
			known = append(known, strconv.Itoa(p.Column))
		}
	}
	return strings.Join(known, ":")
}

// Finding is one thing that the author of a file should know.
type Finding struct {
	// Rule is a stable id, which a spec's allow list can name.
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Position
	Message string `json:"message"`
	// Hint says what to try.
	Hint string `json:"hint"`
}

// String gives "file:line:column: severity: message [rule]" and, on a second
// line, the hint. It is safe to print on a terminal.
func (f Finding) String() string {
	text := fmt.Sprintf("%s: %s [%s]", f.Severity, printable.Line(f.Message), f.Rule)
	if at := f.Position.String(); at != "" {
		text = at + ": " + text
	}
	if f.Hint != "" {
		text += "\n  hint: " + printable.Line(f.Hint)
	}
	return text
}

// Findings is a list in the order of discovery.
type Findings []Finding

// HasErrors reports whether any finding is an Error.
func (fs Findings) HasErrors() bool {
	return slices.ContainsFunc(fs, func(f Finding) bool { return f.Severity == Error })
}

// Err joins the findings that are errors, and is nil if there are none.
func (fs Findings) Err() error {
	var errs []error
	for _, f := range fs {
		if f.Severity == Error {
			errs = append(errs, errors.New(f.String()))
		}
	}
	return errors.Join(errs...)
}

// String gives every finding, each ending in a newline.
func (fs Findings) String() string {
	var text strings.Builder
	for _, f := range fs {
		text.WriteString(f.String() + "\n")
	}
	return text.String()
}
