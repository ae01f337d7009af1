//go:build linux

package agent

import (
	"context"
	"sync"
	"time"

	"github.com/liftoff/liftoff/internal/pace"
)

// alongside runs each task until the function that it returns is called.
func alongside(ctx context.Context, tasks ...func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	for _, task := range tasks {
		running.Go(func() { task(ctx) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}

// every repeats work until the function that it returns is called.
func every(ctx context.Context, interval time.Duration, work func()) (stop func()) {
	return alongside(ctx, func(ctx context.Context) {
		for pace.Sleep(ctx, interval) {
			work()
		}
	})
}

// outlasting returns a context that ends a while after ctx does.
func outlasting(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return later, func() {
		stop()
		cancel()
	}
}
