package awsapi

import (
	"context"
	"time"

	"github.com/liftoff/liftoff/internal/base/wait"
)

var (
	// APIBackoff spreads out a fleet that shares one rate limit.
	APIBackoff = wait.Growing(200*time.Millisecond, 2, 10*time.Second).Jittered()
	// metadataBackoff is short: IMDS serves one instance, and the boot waits for it.
	metadataBackoff = wait.Growing(20*time.Millisecond, 2, time.Second).Jittered()
)

// Retry calls attempt until it succeeds, fails for a cause that is not
// Transient, or ctx ends. It returns the last cause, not the end of ctx.
func Retry(ctx context.Context, backoff wait.Backoff, attempt func() error) (last error) {
	_ = wait.Poll(ctx, backoff, func() bool {
		if err := attempt(); err == nil || last == nil || ctx.Err() == nil {
			last = err
			return err == nil || !Transient(err)
		}
		return true
	})
	return last
}
