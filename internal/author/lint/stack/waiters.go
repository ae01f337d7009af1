package stack

import (
	"fmt"
	"slices"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

func (c *checker) readWaits() {
	c.waits, c.usersOf = map[string][]cfntemplate.Wait{}, map[string][]string{}
	noteHandles := func(user string, node *yamlx.Node) {
		for _, name := range cfntemplate.Mentions(node) {
			if r := c.template.Resource(name); r != nil && r.Type == cfntemplate.WaitHandle {
				c.usersOf[name] = append(c.usersOf[name], user)
			}
		}
	}
	noteHandles("", c.template.Root.Get("Outputs"))
	for _, r := range c.template.Resources {
		if r.Type == cfntemplate.WaitCondition {
			noteHandles(r.ID, r.Node.Get("Metadata"))
		} else {
			noteHandles(r.ID, r.Node)
		}
		for _, wait := range r.Waits() {
			for _, id := range append([]string{r.ID}, wait.Handles...) {
				c.waits[id] = append(c.waits[id], wait)
			}
		}
	}
}

func (c *checker) checkWaiter(r *cfntemplate.Resource) {
	if !r.CanWait() || r.Opaque {
		return
	}
	waits, boots := c.waits[r.ID], c.launchedWith[r.ID]
	switch {
	case len(waits) == 0:
		if r.Node.Get("CreationPolicy") == nil && slices.ContainsFunc(boots, func(b *boot) bool { return b.present && !b.reports }) {
			c.report(noPolicy, r.At, addPolicy(r.ID, 0)+" and signal it; liftoff build --template does both",
				"%s has user data and no CreationPolicy, so the stack completes even if the boot fails", r.ID)
		}
	case c.signalled[r.ID] || c.anyWaiter:
	case waits[0].Kind == cfntemplate.OnHandle:
		c.checkCondition(r, waits[0])
	case r.Type == cfntemplate.WaitCondition && (c.anyCondition || len(c.template.Gaps) > 0):
	case r.Type != cfntemplate.WaitCondition && len(boots) == 0:
		c.report(NotEvaluated, waits[0].At, "lint the template that has it", "the user data of %s is not in this template, so its signal is not checked", r.ID)
	default:
		hint := fmt.Sprintf("run cfn-signal -e $? --stack ${AWS::StackId} --resource %s --region ${AWS::Region}, or build with signal.resource: %[1]s", r.ID)
		c.report(neverSignalled, waits[0].At, hint, "the %s of %s waits for a signal, and nothing in the template sends it", waits[0].Kind, r.ID)
	}
}

// checkCondition takes any use of the handle for a signal, since a URL can be called in so many ways.
func (c *checker) checkCondition(r *cfntemplate.Resource, wait cfntemplate.Wait) {
	mayBeSignalled := func(id string) bool {
		handle := c.template.Resource(id)
		return handle == nil || handle.Type != cfntemplate.WaitHandle || c.signalled[id] || len(c.usersOf[id]) > 0
	}
	if len(wait.Handles) > 0 && len(c.template.Gaps) == 0 && !slices.ContainsFunc(wait.Handles, mayBeSignalled) {
		hint := fmt.Sprintf("run cfn-signal -e $? '${%s}', or build with signal.handle: {ref: %[1]s}", wait.Handles[0])
		c.report(neverSignalled, r.At, hint, "%s waits on the handle %s, whose URL nothing is given", r.ID, wait.Handles[0])
	}
}
