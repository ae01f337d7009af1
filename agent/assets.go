//go:build linux

package agent

import (
	"context"

	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/verdict"
	"github.com/liftoff/liftoff/internal/instance/assetstore"
)

// fetchAssets is all the work that a stub allows. It ends with errNewPlan, so that the
// work begins again under the whole plan.
func (a *agent) fetchAssets(ctx context.Context) error {
	ctx, cancel := a.withDeadline(ctx, a.journal.Elapsed())
	defer cancel()
	a.announce("fetching the assets")
	switch err := guarded(a.log, func() error { return assetstore.Fetch(ctx, a.host, a.aws, a.plan) }); {
	case err == nil:
		return errNewPlan
	case ctx.Err() != nil:
		return a.cutShort(ctx, "the assets were being fetched: "+err.Error(), nil)
	default:
		return verdict.Failf(rule.AssetUnavailable, "%v", err)
	}
}
