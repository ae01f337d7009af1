// Package stack checks what only a whole CloudFormation template shows: whether
// signals and waits meet, and what is substituted into user data.
package stack

import (
	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

var (
	// NotEvaluated is also for whoever checks the user data itself.
	NotEvaluated = rule.Rule{ID: "not-evaluated", Severity: diag.Note,
		Doc: "Something is skipped since only a deployment can tell what it gives: a macro, `Fn::Transform`, `Fn::ForEach`, a module, a `!Rain::` tag, or user data that is a parameter."}
	undefined = rule.Rule{ID: "unknown-reference", Severity: diag.Error,
		Doc: "A `${NAME}` in `Fn::Sub`, a `Ref` or an `Fn::GetAtt` in user data names nothing, so CloudFormation refuses the template. The shell's own is written `${!NAME}`."}
	unsubstituted = rule.Rule{ID: "unsubstituted-reference", Severity: diag.Warning,
		Doc: "A `${NAME}` names a parameter or resource but is not under `Fn::Sub`, so the instance gets it as written, and a shell makes it empty."}
	notBase64 = rule.Rule{ID: "user-data-not-base64", Severity: diag.Error,
		Doc: "`UserData` is plain text, and EC2 takes only base64."}
	secretSubstituted = rule.Rule{ID: "secret-in-user-data", Severity: diag.Warning,
		Doc: "A `NoEcho` parameter, or a `{{resolve:secretsmanager:…}}` or `{{resolve:ssm-secure:…}}` reference, goes into user data, where nothing hides it."}
	neverSignalled = rule.Rule{ID: "never-signalled", Severity: diag.Warning,
		Doc: "A `CreationPolicy`, rolling update or wait condition waits, and nothing in the template signals it. It is no error, since an agent in the image or a downloaded script may."}
	notAwaited = rule.Rule{ID: "signal-not-awaited", Severity: diag.Error,
		Doc: "A signal goes to a resource or handle that nothing waits on, so a failed boot goes unnoticed. An error where the resource is of a type that cannot wait, such as a launch template."}
	unknownResource = rule.Rule{ID: "signal-unknown-resource", Severity: diag.Error,
		Doc: "A signal names no logical id of the template. A warning where it may be meant for another stack."}
	literalStack = rule.Rule{ID: "signal-literal-stack", Severity: diag.Warning,
		Doc: "A signal spells out its stack's name, so a stack of any other name never gets it. The CDK deploys under the name that it writes, so its templates pass."}
	handleAsResource = rule.Rule{ID: "signal-handle-as-resource", Severity: diag.Error,
		Doc: "A wait handle is given as `--resource`, or something else as the handle's URL. A warning where `--resource` names a wait condition that has a handle."}
	lateDeadline = rule.Rule{ID: "deadline-outlasts-wait", Severity: diag.Warning,
		Doc: "CloudFormation stops waiting before the plan's deadline, so a boot that hangs is rolled back with no cause and no report."}
	noPolicy = rule.Rule{ID: "no-creation-policy", Severity: diag.Note,
		Doc: "An instance or group has user data and no `CreationPolicy`, so the stack completes whether or not the boot works."}
	unawaitedLauncher = rule.Rule{ID: "launcher-not-awaited", Severity: diag.Note,
		Doc: "A fleet, group or instance shares its user data with another, and the stack does not wait for it. Its failed boots go unnoticed, and any signal that it sends may be meant for the other."}
)

// Rules lists the rules of a template's own findings.
func Rules() []rule.Rule {
	return []rule.Rule{
		{ID: cfntemplate.RuleInvalid, Severity: diag.Error, Doc: "The template has no `Resources`, or a resource has no `Type`."},
		{ID: yamlx.RuleJSON, Severity: diag.Error, Doc: "A JSON template cannot be parsed."},
		NotEvaluated, undefined, unsubstituted, notBase64, secretSubstituted,
		neverSignalled, notAwaited, unknownResource, literalStack, handleAsResource, lateDeadline, noPolicy, unawaitedLauncher,
	}
}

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
	c.report(NotEvaluated, gap.At, "lint what it expands to, such as the output of get-template --template-stage Processed",
		"%s is not evaluated, so what it gives is not checked", gap.What)
}
