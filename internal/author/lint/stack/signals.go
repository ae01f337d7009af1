package stack

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/lint/signalflow"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// signal is a command's or, if it has a deadline, a plan's.
type signal struct {
	signalflow.Call

	deadline time.Duration
}

// fix words a hint for the flag of a command, or for the key of a spec.
func (s signal) fix(flag, key string) string {
	if s.deadline > 0 {
		return "build it again with signal." + key
	}
	return "write " + flag
}

func (s signal) fixResource(id string) string { return s.fix("--resource "+id, "resource: "+id) }

func (s signal) fixHandle(id string) string {
	return s.fix("'${"+id+"}' as the last argument, with no --stack or --resource", "handle: {ref: "+id+"}")
}

// signalsUnseen gives the benefit of the doubt to what cannot be read.
func (c *checker) signalsUnseen(b *boot) {
	b.reports, c.anyCondition = true, true
	for _, launcher := range b.Launchers {
		c.signalled[launcher.ID] = true
	}
}

func (c *checker) checkSignal(b *boot, s signal) {
	b.reports = true
	c.noteAwaitedBoot(b, cmp.Or(s.Resource, c.evaluator.Name(s.Handle)))
	if s.Stack != "" && !ref.In(s.Stack) && !c.fromCDK {
		c.report(rule.SignalLiteralStack, s.At, s.fix("--stack ${AWS::StackId}, under Fn::Sub", `stack: {ref: "AWS::StackId"}`),
			"this signals the stack %q, whatever stack the instance is in", s.Stack)
	}
	switch {
	case c.template.Rewritten:
	case s.Resource != "":
		c.checkResource(b, s)
		c.checkSender(b.UserData, s.Call)
	case s.Handle != "":
		c.checkHandle(s)
	default:
		c.signalsUnseen(b)
	}
}

func (c *checker) checkResource(b *boot, s signal) {
	stack := c.evaluator.Name(s.Stack)
	ownStack := stack == "AWS::StackId" || stack == "AWS::StackName" || c.fromCDK && !ref.In(s.Stack)
	target, referred := c.template.Resource(s.Resource), c.template.Resource(c.evaluator.Name(s.Resource))
	switch {
	case referred.Is(cfntemplate.WaitHandle):
		target = referred
		fallthrough
	case target.Is(cfntemplate.WaitHandle):
		c.signalled[target.ID] = true
		c.report(rule.SignalHandleAsResource, s.At, s.fixHandle(target.ID), "%s is a wait handle, which takes signals at its URL and not as a resource", target.ID)
	case referred != nil:
		c.signalled[referred.ID] = true
		c.report(rule.SignalUnknownResource, s.At, s.fixResource(referred.ID), "${%s} is the resource's physical id, and a signal takes the logical id", referred.ID)
	case ref.In(s.Resource):
		c.signalsUnseen(b)
	case !ownStack && ref.In(s.Stack):
		// The stack is chosen at deploy time, and may be this one.
		c.signalled[s.Resource] = true
	case target == nil:
		c.reportUnknown(b, s, ownStack)
	default:
		c.checkTarget(b, s, target)
	}
}

func (c *checker) reportUnknown(b *boot, s signal, ownStack bool) {
	if len(c.template.Gaps) > 0 {
		return
	}
	hint := "give the logical id of the resource that waits" + c.didYouMean(s.Resource, c.template.Names)
	if meant := c.waiterOf(b); meant != "" {
		hint = s.fixResource(meant)
	}
	broken := rule.SignalUnknownResource
	if !ownStack {
		broken = broken.AsWarning()
	}
	c.report(broken, s.At, hint, "this signals %q, and the template has no such resource", s.Resource)
}

func (c *checker) checkTarget(b *boot, s signal, target *cfntemplate.Resource) {
	waits := c.template.WaitsOn(target.ID)
	c.deliver(s, target.ID)
	switch meant := c.waiterOf(b); {
	case len(waits) > 0 && len(waits[0].Handles) > 0:
		c.report(rule.SignalHandleAsResource.AsWarning(), s.At, s.fixHandle(waits[0].Handles[0]), "%s waits on its handle, and this signals it as a resource", target.ID)
	case len(waits) > 0 || target.Opaque || target.Get("CreationPolicy") != nil && target.CanWait():
	case !target.CanWait():
		hint := "signal an instance, group or wait condition that has a CreationPolicy"
		if meant != "" {
			hint = s.fixResource(meant)
		}
		c.report(rule.SignalNotAwaited, s.At, hint, "this signals %s, and an %s cannot wait for signals", target.ID, target.Type)
	case meant != "" && len(c.template.WaitsOn(meant)) > 0:
		c.report(rule.SignalNotAwaited.AsWarning(), s.At, s.fixResource(meant), "this signals %s, which does not wait for it", target.ID)
	default:
		c.report(rule.SignalNotAwaited.AsWarning(), s.At, addPolicy(target.ID, s.deadline), "this signals %s, which does not wait for it", target.ID)
	}
}

// checkSender asks whether a resource that can wait would take and count a signal.
func (c *checker) checkSender(u *cfntemplate.UserData, call signalflow.Call) {
	if target := c.template.Resource(call.Resource); target.CanWait() {
		c.checkMembership(u, call.At)
		c.checkID(call, target)
	}
}

// checkID knows that only a wait condition counts a signal under any id but the instance's.
func (c *checker) checkID(s signalflow.Call, target *cfntemplate.Resource) {
	name := c.evaluator.Name(s.ID)
	mayBeInstance := strings.HasPrefix(s.ID, "i-") || ref.Starts(s.ID) && name != "" && !strings.HasPrefix(name, "AWS::")
	if s.ID != "" && !mayBeInstance && target.Is(cfntemplate.Instance, cfntemplate.Group) {
		c.report(rule.SignalWrongID, s.At, "leave the id out, or give the instance's id", "this signals %s under the id %q, and it counts only the ids of its instances", target.ID, s.ID)
	}
}

func (c *checker) checkHandle(s signal) {
	handle := c.template.Resource(c.evaluator.Name(s.Handle))
	switch {
	case handle == nil:
	case handle.Type == cfntemplate.WaitHandle:
		c.deliver(s, handle.ID)
		if len(c.template.WaitsOn(handle.ID)) == 0 && len(c.template.Gaps) == 0 && !handle.Exported {
			c.report(rule.SignalNotAwaited.AsWarning(), s.At, fmt.Sprintf("add an %s with Handle: !Ref %s", cfntemplate.WaitCondition, handle.ID),
				"this signals %s, and no wait condition uses that handle", handle.ID)
		}
	case handle.CanWait():
		c.signalled[handle.ID] = true
		hint := s.fix("--stack ${AWS::StackId} --resource "+handle.ID, "resource: "+handle.ID)
		if waits := c.template.WaitsOn(handle.ID); len(waits) > 0 && len(waits[0].Handles) > 0 {
			hint = s.fixHandle(waits[0].Handles[0])
		}
		c.report(rule.SignalHandleAsResource, s.At, hint, "${%s} is not the URL of a wait handle", handle.ID)
	}
}

// deliver notes that a resource or handle gets the signal, and holds the deadline against its waits.
func (c *checker) deliver(s signal, id string) {
	c.signalled[id] = true
	for _, wait := range c.template.WaitsOn(id) {
		if s.deadline == 0 || wait.Timeout == 0 || wait.Timeout > s.deadline {
			continue
		}
		longer := timeoutAbove(s.deadline)
		if wait.Kind == cfntemplate.OnHandle {
			longer = fmt.Sprint(int((s.deadline + cfntemplate.Headroom).Seconds()))
		}
		hint := fmt.Sprintf("set %s: %s, or lower signal.timeout in the spec", wait.TimeoutKey, longer)
		if wait.Kind == cfntemplate.OnRollingUpdate && s.deadline+cfntemplate.Headroom > time.Hour {
			hint = "lower signal.timeout in the spec: PauseTime is at most PT1H"
		}
		c.outlasted[wait.TimeoutAt] = true
		c.report(rule.DeadlineOutlastsWait, wait.TimeoutAt, hint, "the %s of %s gives up after %s, and the agent's deadline is %s",
			wait.Kind, id, plan.Duration(wait.Timeout), plan.Duration(s.deadline))
	}
}

func timeoutAbove(deadline time.Duration) string {
	return fmt.Sprintf("PT%dM", int((deadline + cfntemplate.Headroom).Minutes()))
}

func addPolicy(id string, deadline time.Duration) string {
	return fmt.Sprintf("give %s a CreationPolicy: {ResourceSignal: {Timeout: %s}}", id, timeoutAbove(max(deadline, 10*time.Minute)))
}

// waiterOf is the resource that a boot's signal is most likely meant for, or empty.
func (c *checker) waiterOf(b *boot) (id string) {
	for _, launcher := range b.Launchers {
		if len(c.template.WaitsOn(launcher.ID)) > 0 {
			return launcher.ID
		}
		if launcher.CanWait() {
			id = launcher.ID
		}
	}
	return id
}
