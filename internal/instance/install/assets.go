//go:build linux

package install

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/instance/assetstore"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

const assetsPoll = 20 * time.Millisecond

// awaitAssets holds cloud-init back until the agent has the objects of a stub, or has
// failed the boot. The agent's own deadline comes first, unless it is not running.
func awaitAssets(ctx context.Context, h host.Host, instanceID string, boothook []byte) error {
	p, _ := plan.FromBoothook(boothook) // A plan that cannot be read is the agent's to report.
	if !p.IsStub() {
		return nil
	}
	waiting, cancel := context.WithTimeout(ctx, cmp.Or(time.Duration(p.Signal.Timeout), plan.DefaultTimeout))
	defer cancel()
	settled := false
	_ = wait.Poll(waiting, wait.Steady(assetsPoll), func() bool {
		p, _ = assetstore.Plan(h, p) // It stays a stub until all is well.
		j, _ := journal.ThisBoot(h)
		settled = j != nil && j.IsSettled()
		return settled || !p.IsStub()
	})
	switch {
	case !p.IsStub():
		return prepareForScripts(ctx, h, instanceID, p)
	case settled:
		return nil
	}
	return errors.New("the assets were not fetched in time")
}
