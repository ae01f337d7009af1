package provider

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// problem is a finding, with the argument in which to mend it.
type problem struct {
	diag.Finding
	at path.Path
}

// newProblem blames allow for a misspelt rule of its own, which stands on no line.
func newProblem(finding diag.Finding, at path.Path) problem {
	if finding.Rule == rule.UnknownRule.ID && finding.Line == 0 {
		finding.Position, at = diag.Position{}, path.Root("allow")
	}
	return problem{finding, at}
}

// common keeps the problems that are also among the others.
func common(problems, others []problem) []problem {
	found := map[diag.Finding]bool{}
	for _, other := range others {
		found[other.Finding] = true
	}
	return slices.DeleteFunc(problems, func(p problem) bool { return !found[p.Finding] })
}

// words has the position in its summary, because Terraform shows only the first of several warnings that share one.
func (p problem) words(redact bool) (summary, text string) {
	text = detail(p.Message, p.Hint)
	if redact {
		text = detail(rule.Find(p.Rule).Doc, "the message is withheld, as it may quote something sensitive")
	}
	summary = fmt.Sprintf("liftoff %s [%s]", p.Severity, p.Rule)
	if p.File != "" {
		summary = printable.Line(p.Position.String()) + ": " + summary
	}
	return summary, text
}

// line is an entry of notes or warnings.
func (p problem) line(redact bool) string {
	summary, text := p.words(redact)
	return summary + ": " + strings.ReplaceAll(text, "\n\nHint:", "; hint:")
}

func (p problem) diagnostic(redact bool) tfdiag.Diagnostic {
	summary, text := p.words(redact)
	var diagnostic tfdiag.Diagnostic = tfdiag.NewWarningDiagnostic(summary, text)
	if p.Severity == diag.Error {
		diagnostic = tfdiag.NewErrorDiagnostic(summary, text)
	}
	if len(p.at.Steps()) == 0 {
		return diagnostic
	}
	return tfdiag.WithPath(p.at, diagnostic)
}

func detail(message, hint string) string {
	if hint == "" {
		return printable.Line(message)
	}
	return printable.Line(message) + "\n\nHint: " + printable.Line(hint)
}

var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// minUnquoted keeps a value such as 1 from masking a digit of every number.
const minUnquoted = 4

// hide takes values out of a message, and any quoted piece of one. Terraform does
// not tell a provider which are sensitive, so all of them count.
func hide(message string, values []string) string {
	message = quoted.ReplaceAllStringFunc(message, func(literal string) string {
		text, err := strconv.Unquote(literal)
		holds := func(value string) bool { return strings.Contains(strings.ToLower(value), strings.ToLower(text)) }
		if err == nil && text != "" && slices.ContainsFunc(values, holds) {
			return strconv.Quote(redact.Mark)
		}
		return literal
	})
	return redact.Values(message, slices.DeleteFunc(slices.Clone(values), func(value string) bool { return len(value) < minUnquoted }))
}
