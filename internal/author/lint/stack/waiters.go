package stack

import (
	"fmt"
	"slices"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/rule"
)

func (c *checker) checkWaiter(r *cfntemplate.Resource) {
	if !r.CanWait() || r.Opaque {
		return
	}
	waits, boots := c.template.WaitsOn(r.ID), c.launchedWith[r.ID]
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
