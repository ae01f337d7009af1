package awsapi

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/liftoff/liftoff/internal/base/wait"
)

// Backoff gives the pause before a retry. The first retry is number 1.
type Backoff func(retry int) time.Duration

// APIBackoff spreads out a fleet that shares one rate limit.
func APIBackoff(retry int) time.Duration {
	return doubling(200*time.Millisecond, 10*time.Second, retry)
}

// metadataBackoff is short: IMDS serves one instance, and the boot waits for it.
func metadataBackoff(retry int) time.Duration {
	return doubling(20*time.Millisecond, time.Second, retry)
}

func doubling(first, most time.Duration, retry int) time.Duration {
	const enoughDoublings = 16
	pause := min(first<<min(retry-1, enoughDoublings), most)
	return pause/4 + rand.N(pause*3/4)
}

// Retry calls attempt until it succeeds, fails for a cause that is not
// Transient, or ctx ends. It returns the last cause, not the end of ctx.
func Retry(ctx context.Context, backoff Backoff, attempt func() error) error {
	var last error
	for retry := 1; ; retry++ {
		err := attempt()
		if err != nil && last != nil && ctx.Err() != nil {
			return last
		}
		if err == nil || !Transient(err) {
			return err
		}
		last = err
		if !wait.Sleep(ctx, backoff(retry)) {
			return err
		}
	}
}
