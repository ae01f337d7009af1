package build

import (
	"cmp"
	"time"

	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// Options are those of package compose, which explains them.
type Options struct {
	Target                string
	CustomImage           bool
	Set                   map[string]string
	Stack, Resource       string
	Timeout               time.Duration
	AgentURL, AgentSHA256 string
	Standalone            bool
	Allow                 []string
	// Values fill what Set does not, and need not all be used.
	Values map[string]string
	// BaseDir is for the caller that opens a spec's folder: a wider one to open instead.
	BaseDir string
	// MayDefer has Leave and Show accept what Defer does, and refuse what is too large for it.
	MayDefer bool
	// LockedAgent is "agent: locked", whatever the spec says. Lock names the file, in place of the nearest.
	LockedAgent bool
	Lock        string
	// Confined looks for the lock among the spec's files alone, and never on this machine's disk.
	Confined bool
	// Assets replaces the spec's key of that name.
	Assets string
	// HomeStack is the stack of a resource that names none, where no template will give its own.
	HomeStack string
	// Given goes with Defer, and wins over the spec and the other options.
	Given Given
}

// Launch is what the options alone say of the consumer.
func (o Options) Launch() nodeconfig.Launch {
	return nodeconfig.Launch{Target: o.Target, CustomImage: o.CustomImage}
}

// applyOptions comes before refs are filled, so that an overridden ref needs no value.
func (b *builder) applyOptions() {
	b.chooseTarget()
	b.spec.Allow = b.allow
	b.spec.Assets = cmp.Or(plan.Value{Text: b.options.Assets}, b.spec.Assets)
	agent := &b.spec.Agent
	agent.SHA256 = cmp.Or(plan.Value{Text: b.options.AgentSHA256}, agent.SHA256)
	if b.options.AgentURL != "" {
		*agent = plan.Agent{Download: plan.Download{URL: plan.Value{Text: b.options.AgentURL}, SHA256: agent.SHA256}}
	}
	b.lockAgent()
	signal := &b.spec.Signal
	signal.Stack = cmp.Or(plan.Value{Text: b.options.Stack}, signal.Stack)
	signal.Resource = cmp.Or(plan.Value{Text: b.options.Resource}, signal.Resource)
	b.applyGiven()
	home := plan.Value{Text: b.options.HomeStack}
	if b.marks != nil || b.options.MayDefer {
		home = plan.Value{Ref: ownStack}
	}
	if signal.Resource.IsSet() && !signal.Discover {
		signal.Stack = cmp.Or(signal.Stack, home)
	}
	signal.Timeout = cmp.Or(plan.Duration(b.options.Timeout), signal.Timeout)
	if signal.Timeout < 0 {
		b.fail(rule.InvalidPlan, b.home, "give a length of time such as 15m", "the timeout is negative")
	}
}
