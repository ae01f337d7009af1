package stack

import (
	"bytes"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/machine"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
)

// boot is what is known of one user data, over all its cases.
type boot struct {
	*cfntemplate.UserData

	machine  machine.Facts
	variants []*variant
	// present says that there is user data, and reports that it tells someone how the boot went.
	present, reports bool
}

func (c *checker) checkBoot(b *boot) {
	for _, launcher := range b.Launchers {
		c.launchedWith[launcher.ID] = append(c.launchedWith[launcher.ID], b)
	}
	type key struct {
		rule string
		at   diag.Position
	}
	inEarlierCase := map[key]bool{}
	for _, value := range b.variants {
		start := len(c.findings)
		allowed := c.checkCase(b, value)
		added := slices.DeleteFunc(c.findings[start:], func(f diag.Finding) bool {
			return inEarlierCase[key{f.Rule, f.Position}] || slices.Contains(allowed, f.Rule)
		})
		c.findings = c.findings[:start+len(added)]
		for _, f := range added {
			inEarlierCase[key{f.Rule, f.Position}] = true
		}
	}
	c.checkInit(b)
}

// doesNothing matches what the CDK writes for an instance that has been given no commands.
var doesNothing = lazyregexp.New(`\A(?:#![^ \n]*|<powershell>\s*</powershell>)\s*\z`)

// checkCase returns the rules that the user data's plan allows.
func (c *checker) checkCase(b *boot, value *variant) (allowed []string) {
	if value.Absent {
		return nil
	}
	b.present = b.present || value.Gap != nil || !doesNothing().Match(value.Data)
	c.checkReferences(value.Value)
	if value.startsUnknown() {
		c.report(rule.NotEvaluated, value.Locate(1, 0), "lint the value that you deploy with", "the start of this user data is given at deploy time, so it is not checked")
		c.signalsUnseen(b)
		return nil
	}
	if value.Gap != nil {
		c.skip(*value.Gap)
		c.signalsUnseen(b)
		return nil
	}
	if value.NotBase64 {
		c.report(rule.UserDataNotBase64, value.At, "put it under Fn::Base64", "the user data of %s is not base64", b.Owner.ID)
	}
	c.findings = append(c.findings, c.withoutIdleTimeouts(b, value)...)
	for _, call := range value.calls {
		c.checkSignal(b, signal{Call: call})
	}
	var planAt diag.Position
	d := deployment{UserData: b.UserData, value: value.Value, keyAt: func(string) diag.Position { return planAt }, refAt: cfntemplate.Reference.At}
	for _, part := range value.parts {
		if userdata.IsPlan(part) {
			planAt = value.Locate(part.Line+plan.Line(part.Body)-1, 0)
			d.plan = c.checkPlan(b, part.Body, planAt)
		} else if userdata.IsInclude(part) || hasInsertedLines(part.Body) || callsSDK(part.Body) {
			c.signalsUnseen(b)
		}
	}
	c.checkLiteralsIn(b, value, d.plan)
	c.checkDeployment(d)
	return d.plan.Allow
}

// hasInsertedLines reports whether a line is all placeholder, and so may be any commands.
func hasInsertedLines(text []byte) bool {
	for line := range bytes.Lines(text) {
		if words := strings.Fields(string(line)); len(words) == 1 && ref.Starts(words[0]) {
			return true
		}
	}
	return false
}

func (c *checker) checkUndefined(uses []cfntemplate.Reference) {
	for _, use := range uses[:min(len(uses), maxUndefined)] {
		hint := c.didYouMean(use.Name, c.template.Names)
		if use.InSub {
			c.report(rule.UnknownReference, use.At(), "write ${!"+use.Name+"} if it is meant for the instance"+hint, "${%s} names no parameter, resource or variable", use.Name)
		} else {
			c.report(rule.UnknownReference, use.At(), "declare it under Parameters"+hint, "%q names no parameter or resource", use.Name)
		}
	}
}

func (c *checker) checkReferences(value *cfntemplate.Value) {
	c.checkUndefined(value.Undefined)
	if use, found := value.Unsubstituted(); found {
		c.report(rule.UnsubstitutedReference, use.At(), "put the text under Fn::Sub, with ${!NAME} for the shell's own; or pass it in a spec's env as a ref",
			"${%s} is not under Fn::Sub, so the instance gets it as written", use.Name)
	}
	const hint = "pass the secret's name, and fetch it on the instance, as a spec's secrets do"
	seen := map[string]bool{}
	for _, use := range value.References {
		if seen[use.Name] {
			continue
		}
		seen[use.Name] = true
		service, _, _ := strings.Cut(strings.TrimPrefix(use.Name, "{{resolve:"), ":")
		switch {
		case c.template.Parameters[use.Name].NoEcho:
			c.report(rule.SecretInUserData, use.At(), hint, "the NoEcho parameter %s goes into the user data, where it is not secret", use.Name)
		case strings.HasPrefix(use.Name, "{{") && (service == "secretsmanager" || service == "ssm-secure"):
			c.report(rule.SecretInUserData, use.At(), hint, "this %s reference is either left unresolved in user data, or puts the secret there", service)
		}
	}
}

const (
	// maxUndefined bounds the findings about the names in one user data.
	maxUndefined = 100
	// maxSuggestions bounds the searches, each of which reads every name of the template.
	maxSuggestions = 100
)

// didYouMean is the end of a hint, or empty.
func (c *checker) didYouMean(typed string, known func() []string) string {
	if c.suggestions++; c.suggestions > maxSuggestions {
		return ""
	}
	if meant := wording.Closest(typed, known()); meant != "" {
		return "; or did you mean " + meant + "?"
	}
	return ""
}
