// Package rule is the type of a lint rule, for the packages that define some.
package rule

import (
	"fmt"

	"github.com/liftoff/liftoff/diag"
)

// Rule is one kind of mistake. Its id is a promise: specs name it under allow.
type Rule struct {
	ID string
	// Severity is the highest that its findings have.
	Severity diag.Severity
	// Doc says in a sentence or two what goes wrong. It is Markdown.
	Doc string
}

// At makes a finding of the rule.
func (r Rule) At(at diag.Position, hint, format string, args ...any) diag.Finding {
	return diag.Finding{Rule: r.ID, Severity: r.Severity, Position: at, Message: fmt.Sprintf(format, args...), Hint: hint}
}

// AsWarning is the rule for a case that may yet work.
func (r Rule) AsWarning() Rule {
	r.Severity = diag.Warning
	return r
}
