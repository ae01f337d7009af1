package delivery

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/verdict"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

const (
	lifecycleInterval = 2 * time.Second
	inService         = "InService"
	warmed            = "Warmed:"
)

// poolBackoff grows while IMDS is silent. That spares the API, whose rate a whole pool shares.
var poolBackoff = wait.Growing(lifecycleInterval, 1.5, 15*time.Second)

// Watching is what the courier announces when it has nothing else left to do.
const Watching = "in service, and watching for a return to a warm pool"

// ServePool completes the launch hook each time that a healthy instance leaves a
// warm pool, once check has passed. A group may take any instance back into its
// pool, and hand it out again with no boot in between. So where stay is set, or
// the pool is known to do that, ServePool watches until ctx ends.
func (c *Courier) ServePool(ctx context.Context, stay bool, check func(context.Context) error) {
	for c.Signal.LifecycleHook.IsSet() && c.Journal.Report.Verdict == report.Success && ctx.Err() == nil {
		if c.Journal.InWarmPool {
			c.leavePool(ctx, check)
		} else if !c.awaitReturn(ctx, stay) {
			return
		}
	}
}

// NoticeReuse is for the start of a boot after the verdict. Only Auto Scaling can
// tell a reboot from the end of a stay in the pool that the agent did not see begin.
func (c *Courier) NoticeReuse(ctx context.Context) {
	const limit = 30 * time.Second
	if !c.Signal.LifecycleHook.IsSet() || c.Journal.Report.Verdict != report.Success || c.Owes() {
		return
	}
	ctx, cancel := c.Clock.WithTimeout(ctx, limit)
	defer cancel()
	for {
		member, err := c.AWS.Membership(ctx, c.Journal.Report.Instance)
		if member.State == "Pending:Wait" {
			_ = c.Journal.Record(func(j *journal.Journal) { j.InWarmPool = true })
		}
		if unsettled := member.State == "Pending" || awsapi.Transient(err); !unsettled || !c.Clock.Sleep(ctx, lifecycleInterval) {
			return
		}
	}
}

// NoticePool is for the last moment before the verdict.
func (c *Courier) NoticePool(ctx context.Context) { c.noticePool(ctx, c.lifecycleTarget) }

// noticePool reports whether the answer was known, which it is not at first.
func (c *Courier) noticePool(ctx context.Context, ask func(context.Context) (string, error)) (known bool) {
	if !c.Signal.LifecycleHook.IsSet() {
		return true
	}
	target, err := ask(ctx)
	if strings.HasPrefix(target, warmed) {
		_ = c.Journal.Record(func(j *journal.Journal) {
			j.InWarmPool, j.PoolKeepsMemory = true, target == warmed+"Running" || target == warmed+"Hibernated"
		})
	}
	return err == nil
}

// lifecycleTarget is the state that Auto Scaling is moving the instance to.
func (c *Courier) lifecycleTarget(ctx context.Context) (string, error) {
	if target, err := c.targetInMetadata(ctx); err == nil {
		return target, nil
	}
	return c.targetInGroup(ctx)
}

func (c *Courier) targetInMetadata(ctx context.Context) (string, error) {
	ctx, cancel := c.Clock.WithTimeout(ctx, time.Second)
	defer cancel()
	return c.AWS.Metadata(ctx, "autoscaling/target-lifecycle-state")
}

// targetInGroup is for an instance that has blocked IMDS.
func (c *Courier) targetInGroup(ctx context.Context) (string, error) {
	ctx, cancel := c.Clock.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	member, err := c.AWS.Membership(ctx, c.Journal.Report.Instance)
	if strings.HasPrefix(member.State, "Pending") {
		return inService, err
	}
	return member.State, err
}

// awaitReturn reports whether the instance went back into the pool. It asks only
// IMDS, since a whole fleet in service must not poll Auto Scaling.
func (c *Courier) awaitReturn(ctx context.Context, stay bool) bool {
	known := c.noticePool(ctx, c.targetInMetadata)
	if !c.Journal.InWarmPool && (stay || known && c.Journal.PoolKeepsMemory) {
		c.Announce(Watching)
		for !c.Journal.InWarmPool && c.Clock.Sleep(ctx, lifecycleInterval) {
			c.noticePool(ctx, c.targetInMetadata)
		}
	}
	return c.Journal.InWarmPool
}

// awaitService reports whether the instance was called into service before ctx ended.
func (c *Courier) awaitService(ctx context.Context) bool {
	for retry, warned := 1, false; ; {
		target, err := c.targetInMetadata(ctx)
		if err == nil {
			retry = 1
		} else {
			retry++
			target, err = c.targetInGroup(ctx)
		}
		if err != nil && !warned && ctx.Err() == nil {
			c.Log.Warn("neither IMDS nor Auto Scaling says when this instance leaves the warm pool", "cause", err)
		}
		if warned = err != nil; target == inService {
			return true
		} else if !c.Clock.Sleep(ctx, poolBackoff(retry)) {
			return false
		}
	}
}

// guardPoolHook keeps the CONTINUE that is owed for entering the pool from
// completing the hook for entering service, ahead of the checks. It returns the
// kinds that are still owed, and calls abort if that changes before stop is called.
func (c *Courier) guardPoolHook(ctx context.Context, kinds []string, abort func()) (owed []string, stop func()) {
	if !c.Journal.InWarmPool || c.Journal.Report.Verdict != report.Success || !slices.Contains(kinds, toHook) {
		return kinds, func() {}
	}
	if target, _ := c.lifecycleTarget(ctx); target == inService {
		_ = c.Journal.Record(dropPoolHook)
		return slices.DeleteFunc(kinds, func(kind string) bool { return kind == toHook }), func() {}
	}
	return kinds, wait.Alongside(ctx, func(ctx context.Context) {
		if c.awaitService(ctx) {
			abort()
		}
	})
}

// dropPoolHook forgets a first completion that never got through.
func dropPoolHook(j *journal.Journal) {
	j.Report.Signals = slices.DeleteFunc(j.Report.Signals, func(d report.Delivery) bool { return d.Kind == toHook && d.Outcome == report.Undelivered })
}

// leavePool may wait in any boot: a pooled instance is stopped, hibernated or left running.
func (c *Courier) leavePool(ctx context.Context, check func(context.Context) error) {
	c.Announce("in the warm pool")
	if !c.awaitService(ctx) {
		return
	}
	stopHeartbeat := wait.Alongside(ctx, c.heartbeat)
	err := check(ctx)
	stopHeartbeat()
	if errors.Is(err, verdict.ErrPaused) {
		return
	}
	_ = c.Journal.Record(func(j *journal.Journal) {
		c.startOwing(j)
		if j.InWarmPool = false; err != nil {
			cause := verdict.AsFailure(err)
			cause.Summary = "on leaving the warm pool, " + cause.Summary
			j.Report.Fail(report.Finding(*cause))
			j.Published = false
		}
		dropPoolHook(j)
		j.Report.Signals = append(slices.DeleteFunc(j.Report.Signals, func(d report.Delivery) bool { return d.Kind == toServiceHook }),
			report.Delivery{Kind: toServiceHook, Target: c.hook().String(), Outcome: report.Undelivered})
	})
	c.Tell(ctx)
}
