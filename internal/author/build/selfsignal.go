package build

import (
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

func (b *builder) noteSelfSignals(calls []selfsignal.Call, locate yamlx.Locator) {
	for _, call := range calls {
		b.selfSignals = append(b.selfSignals, locate(call.Line, 0))
	}
}

// refuseSelfSignals is for a build with a plan: a stack believes the first signal
// that it hears, and a script's comes before the verdict.
func (b *builder) refuseSelfSignals() {
	for _, at := range b.selfSignals {
		b.report(rule.SelfSignal.At(at,
			"remove the call and name its destination under signal, or with --stack and --resource; if it signals something else, add "+rule.SelfSignal.ID+" to allow",
			"this sends a signal of its own, before the agent has reached its verdict"))
	}
}
