package stack

import (
	"cmp"
	"time"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/lint/signalflow"
	"github.com/liftoff/liftoff/internal/format/plan"
)

// checkPlan returns the plan, or zero if it cannot be read.
func (c *checker) checkPlan(b *boot, boothook []byte, at diag.Position) plan.Plan {
	p, err := plan.FromBoothook(boothook)
	if err != nil && !p.Signal.HasTarget() {
		c.signalsUnseen(b)
	}
	target := p.Signal
	b.reports = b.reports || target.HasTarget()
	send := func(call signalflow.Call) {
		call.At = at
		c.checkSignal(b, signal{call, cmp.Or(time.Duration(target.Timeout), plan.DefaultTimeout)})
	}
	if target.Handle.IsSet() {
		send(signalflow.Call{Handle: target.Handle.Text})
	}
	if target.Resource.IsSet() {
		send(signalflow.Call{Stack: target.Stack.Text, Resource: target.Resource.Text})
	} else if target.Discover {
		for _, launcher := range b.Launchers {
			c.deliver(signal{signalflow.Call{At: at}, cmp.Or(time.Duration(target.Timeout), plan.DefaultTimeout)}, launcher.ID)
		}
	}
	if err != nil {
		return plan.Plan{}
	}
	return p
}
