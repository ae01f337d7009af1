// Package wait waits in ways that a context can end.
package wait

import (
	"context"
	"math"
	"math/rand/v2"
	"time"
)

// Sleep reports whether the whole time passed before ctx ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Backoff gives the pause before a retry. The first retry is number 1.
type Backoff func(retry int) time.Duration

// Steady pauses are all the same.
func Steady(pause time.Duration) Backoff { return func(int) time.Duration { return pause } }

// Growing pauses start at first, and each is factor times the last, up to most.
func Growing(first time.Duration, factor float64, most time.Duration) Backoff {
	return func(retry int) time.Duration {
		return time.Duration(min(float64(first)*math.Pow(factor, float64(retry-1)), float64(most)))
	}
}

// Jittered shortens each pause at random, to no less than a quarter.
func (b Backoff) Jittered() Backoff {
	return func(retry int) time.Duration { return b(retry)/4 + rand.N(b(retry)*3/4) }
}

// Poll calls done, at least once, until it holds. Its only error is why ctx ended first.
func Poll(ctx context.Context, pauses Backoff, done func() bool) error {
	for retry := 1; !done(); retry++ {
		if !Sleep(ctx, pauses(retry)) {
			return context.Cause(ctx)
		}
	}
	return nil
}
