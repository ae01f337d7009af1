package awsapi

import (
	"context"
	"math/rand/v2"
	"time"
)

// Backoff is a pause that doubles from First to Most, with jitter.
type Backoff struct{ First, Most time.Duration }

var (
	// APIBackoff spreads out a fleet that shares one rate limit.
	APIBackoff = Backoff{First: 200 * time.Millisecond, Most: 10 * time.Second}
	// IMDS serves one instance, and the whole boot waits for it.
	metadataBackoff = Backoff{First: 20 * time.Millisecond, Most: time.Second}
)

// Retry calls attempt until it succeeds, fails for a cause that is not
// Transient, or ctx ends. It returns the last cause, not the end of ctx.
func Retry(ctx context.Context, backoff Backoff, attempt func() error) error {
	var last error
	for pause := backoff.First; ; pause = min(2*pause, backoff.Most) {
		err := attempt()
		if err != nil && last != nil && ctx.Err() != nil {
			return last
		}
		if err == nil || !Transient(err) {
			return err
		}
		last = err
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause/4 + rand.N(pause*3/4)): //nolint:gosec // Jitter needs no secrecy.
		}
	}
}
