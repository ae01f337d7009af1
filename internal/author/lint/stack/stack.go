// Package stack checks what only a whole CloudFormation template shows: whether
// signals and waits meet, what is substituted into user data, and whether the image,
// the role and the resources around an instance let its boot work.
package stack

import (
	"slices"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/lint/metadata"
	"github.com/liftoff/liftoff/internal/author/machine"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/mime"
)

// Judge checks one user data by itself, in one case. Several calls may run at once.
type Judge func(*cfntemplate.UserData, *cfntemplate.Value, machine.Facts) diag.Findings

// Check evaluates each user data, has it judged, and adds this package's findings.
func Check(template *cfntemplate.Template, judge Judge) diag.Findings {
	c := newChecker(template)
	if size := len(template.Text); size > cfntemplate.MaxTemplate {
		c.report(rule.TemplateTooLarge, template.Root.At, "move resources into a nested stack, or large files into assets", "the template has %d bytes, and CloudFormation takes %d", size, cfntemplate.MaxTemplate)
	}
	for _, gap := range template.Gaps {
		c.skip(gap)
	}
	boots := c.examine(judge)
	for _, b := range boots {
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
	result := c.checkMetadata(boots, func(*boot) bool { return false })
	for _, gap := range result.Gaps {
		c.skip(gap)
	}
	c.checkUndefined(result.Undefined)
	return c.finish()
}

// CheckWiredInit makes the checks of Init metadata that concern the user data of these resources.
func CheckWiredInit(template *cfntemplate.Template, holders []string) diag.Findings {
	c := newChecker(template)
	boots := c.examine(func(*cfntemplate.UserData, *cfntemplate.Value, machine.Facts) diag.Findings { return nil })
	c.checkMetadata(boots, func(b *boot) bool { return !slices.Contains(holders, b.Owner.ID) })
	return c.finish()
}

// InitNotRun gives the place of the Init metadata that nothing in the template runs, by logical id.
func InitNotRun(template *cfntemplate.Template) map[string]diag.Position {
	c := newChecker(template)
	boots := c.examine(func(*cfntemplate.UserData, *cfntemplate.Value, machine.Facts) diag.Findings { return nil })
	return c.checkMetadata(boots, func(*boot) bool { return false }).NotRun
}

// checkMetadata has the cfn-init metadata checked against the user data that runs it.
func (c *checker) checkMetadata(boots []*boot, isAside func(*boot) bool) metadata.Result {
	var cases []metadata.Boot
	for _, b := range boots {
		for _, v := range b.variants {
			unseen := v.Gap != nil || v.startsUnknown() || slices.ContainsFunc(v.parts, func(part mime.Part) bool {
				return userdata.IsInclude(part) || hasInsertedLines(part.Body)
			})
			cases = append(cases, metadata.Boot{UserData: b.UserData, Machine: b.machine, Value: v.Value, Parts: v.parts, Unseen: unseen, Aside: isAside(b)})
		}
	}
	result := metadata.Check(c.template, c.evaluator, cases)
	c.findings = append(c.findings, result.Findings...)
	return result
}

func newChecker(template *cfntemplate.Template) *checker {
	c := &checker{
		template: template, evaluator: template.Evaluator(cfntemplate.Inputs{}), defaults: template.Evaluator(cfntemplate.Inputs{Defaults: true}),
		fromCDK: template.IsFromCDK(), byType: map[string][]*cfntemplate.Resource{}, rights: map[*cfntemplate.Resource]cfntemplate.Rights{},
		signalled: map[string]bool{}, awaitsBoot: map[string]bool{}, outlasted: map[diag.Position]bool{}, launchedWith: map[string][]*boot{},
	}
	for _, r := range template.Resources {
		c.byType[r.Type] = append(c.byType[r.Type], r)
	}
	return c
}

// finish words the findings for people, and gives each once.
func (c *checker) finish() diag.Findings {
	seen := map[diag.Finding]bool{}
	c.findings = slices.DeleteFunc(c.findings, func(f diag.Finding) bool {
		repeated := seen[f]
		seen[f] = true
		return repeated
	})
	for i := range c.findings {
		f := &c.findings[i]
		f.Message, f.Hint = c.evaluator.Restore(f.Message), c.evaluator.Restore(f.Hint)
		if c.template.Rewritten && f.Severity == diag.Error {
			f.Severity = diag.Warning
		}
	}
	return c.findings
}

type checker struct {
	template *cfntemplate.Template
	// evaluator leaves each parameter open, and defaults gives it its Default.
	evaluator, defaults *cfntemplate.Evaluator
	// wired says that the user data has just been built, and has had the build's checks.
	fromCDK, wired bool
	byType         map[string][]*cfntemplate.Resource
	rights         map[*cfntemplate.Resource]cfntemplate.Rights

	// These are by logical id.
	signalled    map[string]bool
	awaitsBoot   map[string]bool
	launchedWith map[string][]*boot
	// outlasted has the place of each timeout that a plan's deadline is found to outlast.
	outlasted map[diag.Position]bool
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
