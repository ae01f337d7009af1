// Package stack checks what only a whole CloudFormation template shows: whether
// signals and waits meet, and what is substituted into user data.
package stack

import (
	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// Judge checks one user data by itself, in one case. Several calls may run at once.
type Judge func(*cfntemplate.UserData, *cfntemplate.Value) diag.Findings

// Check evaluates each user data, has it judged, and adds this package's findings.
func Check(template *cfntemplate.Template, judge Judge) diag.Findings {
	c := checker{
		template: template, evaluator: template.Evaluator(cfntemplate.Inputs{}), fromCDK: template.IsFromCDK(),
		signalled: map[string]bool{}, launchedWith: map[string][]*boot{},
	}
	for _, gap := range template.Gaps {
		c.skip(gap)
	}
	for _, b := range c.examine(judge) {
		c.checkBoot(b)
		if !template.Rewritten {
			c.checkSharers(b)
		}
	}
	// A macro may add any wait or signal.
	if !template.Rewritten {
		c.findOtherSenders()
		for _, r := range template.Resources {
			c.checkWaiter(r)
		}
	}
	for i := range c.findings {
		f := &c.findings[i]
		f.Message, f.Hint = c.evaluator.Restore(f.Message), c.evaluator.Restore(f.Hint)
		if template.Rewritten && f.Severity == diag.Error {
			f.Severity = diag.Warning
		}
	}
	return c.findings
}

type checker struct {
	template  *cfntemplate.Template
	evaluator *cfntemplate.Evaluator
	fromCDK   bool

	// These are by logical id.
	signalled    map[string]bool
	launchedWith map[string][]*boot
	// These say that some signal may go to any wait condition, or to anything at all.
	anyCondition, anyWaiter bool

	suggestions int
	findings    diag.Findings
}

func (c *checker) report(r rule.Rule, at diag.Position, hint, format string, args ...any) {
	c.findings = append(c.findings, r.At(at, hint, format, args...))
}

func (c *checker) skip(gap cfntemplate.Gap) {
	c.report(rule.NotEvaluated, gap.At, "lint what it expands to, such as the output of get-template --template-stage Processed",
		"%s is not evaluated, so what it gives is not checked", gap.What)
}
