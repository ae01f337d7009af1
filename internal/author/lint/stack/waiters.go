package stack

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/lint/signalflow"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
)

func (c *checker) checkWaiter(r *cfntemplate.Resource) {
	if !r.CanWait() || r.Opaque {
		return
	}
	waits, boots := c.template.WaitsOn(r.ID), c.launchedWith[r.ID]
	c.checkPatience(r, waits)
	switch {
	case len(waits) == 0:
		if r.Get("CreationPolicy") == nil && slices.ContainsFunc(boots, func(b *boot) bool { return b.present && !b.reports }) {
			c.report(rule.NoCreationPolicy, r.At, addPolicy(r.ID, 0)+" and signal it; liftoff build --template does both",
				"%s has user data and no CreationPolicy, so the stack completes even if the boot fails", r.ID)
		}
	case c.signalled[r.ID] || c.anyWaiter:
	case waits[0].Kind == cfntemplate.OnHandle:
		c.checkCondition(r, waits[0])
	case r.Type == cfntemplate.WaitCondition && (c.anyCondition || len(c.template.Gaps) > 0):
	case r.Type != cfntemplate.WaitCondition && len(boots) == 0:
		c.report(rule.NotEvaluated, waits[0].At, "lint the template that has it", "the user data of %s is not in this template, so its signal is not checked", r.ID)
	default:
		hint := fmt.Sprintf("run cfn-signal -e $? --stack ${AWS::StackId} --resource %s --region ${AWS::Region}, or build with signal.resource: %[1]s", r.ID)
		c.report(rule.NeverSignalled, waits[0].At, hint, "the %s of %s waits for a signal, and nothing in the template sends it", waits[0].Kind, r.ID)
	}
}

// shortestBoot is less than it is safe to allow for a launch, a boot and a signal.
const shortestBoot = time.Minute

// checkPatience leaves out a wait that has been held against a plan's deadline.
func (c *checker) checkPatience(r *cfntemplate.Resource, waits []cfntemplate.Wait) {
	for _, wait := range waits {
		if wait.Optional || wait.Timeout == 0 || wait.Timeout >= shortestBoot || c.outlasted[wait.TimeoutAt] {
			continue
		}
		if r.Is(cfntemplate.WaitCondition) && !c.awaitsBoot[r.ID] {
			continue
		}
		hint := "set " + wait.TimeoutKey + ": PT15M, which is 15 minutes"
		if wait.Kind == cfntemplate.OnHandle {
			hint = "set " + wait.TimeoutKey + ": 900, since it counts seconds"
		}
		c.report(rule.WaitTooShort, wait.TimeoutAt, hint, "the %s of %s gives up after %s, which is too soon for an instance to boot and signal", wait.Kind, r.ID, plan.Duration(wait.Timeout))
	}
}

// noteAwaitedBoot marks the wait conditions that a signal to an id counts towards. It leaves
// them out if a launcher waits too, since their clocks may then start after the boot.
func (c *checker) noteAwaitedBoot(b *boot, id string) {
	if slices.ContainsFunc(b.Launchers, func(r *cfntemplate.Resource) bool { return len(c.template.WaitsOn(r.ID)) > 0 }) {
		return
	}
	if target := c.template.Resource(id); target != nil {
		c.awaitsBoot[id] = true
		for _, condition := range target.Conditions {
			c.awaitsBoot[condition.ID] = true
		}
	}
}

// withoutIdleTimeouts gives a user data's own findings, which promise a timeout only if something waits for it.
func (c *checker) withoutIdleTimeouts(b *boot, value *variant) diag.Findings {
	promises := func(f diag.Finding) bool { return strings.Contains(f.Message, signalflow.TimesOut) }
	if slices.ContainsFunc(value.findings, promises) && len(c.template.Waiters(b.UserData, value.Value)) == 0 {
		for i, f := range value.findings {
			value.findings[i].Message = strings.Replace(f.Message, signalflow.TimesOut, "", 1)
		}
	}
	return value.findings
}

// checkSharers looks for launchers that are left out where another of the same user data waits, or could.
func (c *checker) checkSharers(b *boot) {
	waiter := c.waiterOf(b)
	// If no launcher waits for the signal, a wait condition may count those of them all.
	if !b.present || waiter == "" || b.reports && len(c.template.WaitsOn(waiter)) == 0 {
		return
	}
	for _, r := range b.Launchers {
		// One that could wait, and sends no signal, is for no-creation-policy.
		if !r.Opaque && (!r.CanWait() || b.reports && r.Get("CreationPolicy") == nil && len(r.Waits()) == 0) {
			c.report(rule.LauncherNotAwaited, r.At, "give it its own launch template, or have every instance signal a wait condition",
				"%s shares the user data of %s with %s, and the stack does not wait for its instances", r.ID, b.Owner.ID, waiter)
		}
	}
}

// checkCondition takes any use of the handle for a signal, since a URL can be called in so many ways.
func (c *checker) checkCondition(r *cfntemplate.Resource, wait cfntemplate.Wait) {
	mayBeSignalled := func(id string) bool {
		handle := c.template.Resource(id)
		return !handle.Is(cfntemplate.WaitHandle) || c.signalled[id] || handle.Given
	}
	if len(wait.Handles) > 0 && len(c.template.Gaps) == 0 && !slices.ContainsFunc(wait.Handles, mayBeSignalled) {
		hint := fmt.Sprintf("run cfn-signal -e $? '${%s}', or build with signal.handle: {ref: %[1]s}", wait.Handles[0])
		c.report(rule.NeverSignalled, r.At, hint, "%s waits on the handle %s, whose URL nothing is given", r.ID, wait.Handles[0])
	}
}
