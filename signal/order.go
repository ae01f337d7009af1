package signal

import (
	"context"
	"time"
)

// turn orders the targets of one signal.
type turn int

const (
	// A wait condition shows its reason only until the stack starts to roll back.
	explaining turn = iota
	reporting
	// Either of these two can end the instance, and with it any other delivery.
	markingUnhealthy
	abandoning
	turns
)

const (
	// headStart is all that a slow handle may cost the stack.
	headStart = 2 * time.Second
	// lastShare is the most time that is kept for each target that ends the instance.
	lastShare = 15 * time.Second
)

func turnOf(status Status, target Target) turn {
	if status == Failure {
		return target.turnOnFailure()
	}
	return reporting
}

// await returns when the earlier deliveries have ended, or when waiting any
// longer would leave this turn no time of its own.
func (t turn) await(ctx context.Context, earlier []<-chan struct{}) {
	left := timeLeft(ctx)
	patience := left - time.Duration(turns-t)*min(lastShare, left/4)
	if t == reporting {
		patience = min(patience, headStart)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, done := range earlier {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}
