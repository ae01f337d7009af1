package wait

import (
	"context"
	"time"
)

// Clock is time as the agent meets it. The wall clock may jump, as user data can
// set it; sleeps and timeouts do not.
type Clock interface {
	Now() time.Time
	// Sleep reports whether the whole time passed before ctx ended.
	Sleep(ctx context.Context, d time.Duration) bool
	WithTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc)
}

// System is this machine's clock.
type System struct{}

// Now is [time.Now].
func (System) Now() time.Time { return time.Now() }

// Sleep is [Sleep].
func (System) Sleep(ctx context.Context, d time.Duration) bool { return Sleep(ctx, d) }

// WithTimeout is [context.WithTimeout].
func (System) WithTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, d)
}
