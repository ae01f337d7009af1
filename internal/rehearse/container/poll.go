package container

import (
	"context"
	"time"

	"github.com/liftoff/liftoff/internal/base/wait"
)

const pollInterval = 10 * time.Millisecond

// poll calls check until it is done or fails, or ctx ends.
func poll(ctx context.Context, check func() (done bool, err error)) error {
	for {
		if done, err := check(); done || err != nil {
			return err
		}
		if !wait.Sleep(ctx, pollInterval) {
			return context.Cause(ctx)
		}
	}
}
