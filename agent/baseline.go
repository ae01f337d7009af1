//go:build linux

package agent

import (
	"context"
	"time"

	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/instance/drift"
)

const (
	// baselineHeadStart is all that the baseline may cost the verdict. In that time most
	// boots' files are read, before anything that waits for the signal can change them.
	baselineHeadStart = 25 * time.Millisecond
	// baselineGrace is how long it goes on once the agent is being stopped.
	baselineGrace = 5 * time.Second
)

// beginBaseline records what liftoff verify compares with. It goes on beside the
// signal, and nothing that befalls it bears on the verdict.
func (a *agent) beginBaseline(ctx context.Context) {
	boot := drift.Boot{Instance: a.journal.Report.Instance, Number: a.journal.Boot, Plan: a.plan, UserData: a.journal.UserData}
	if a.stages != nil {
		boot.Config = new(a.stages.parts.Settings)
	}
	headStart, release := context.WithTimeout(context.WithoutCancel(ctx), baselineHeadStart)
	unlock := drift.Lock(headStart, a.host)
	a.baseline.Go(func() {
		defer unlock()
		defer release()
		ctx, cancel := wait.Outlasting(ctx, a.clock, baselineGrace)
		defer cancel()
		if err := guarded(a.log, func() error { return drift.Record(ctx, a.host, boot, release) }); err != nil {
			a.log.Warn("liftoff verify will have less to compare with", "cause", err)
		}
	})
	<-headStart.Done()
}
