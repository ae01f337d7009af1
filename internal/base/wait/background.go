package wait

import (
	"context"
	"sync"
	"time"
)

// Alongside runs each task until the function that it returns is called.
func Alongside(ctx context.Context, tasks ...func(context.Context)) (stop func()) {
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

// Every repeats work until the function that it returns is called.
func Every(ctx context.Context, interval time.Duration, work func()) (stop func()) {
	return Alongside(ctx, func(ctx context.Context) {
		for Sleep(ctx, interval) {
			work()
		}
	})
}

// Outlasting returns a context that ends a while after ctx does.
func Outlasting(ctx context.Context, clock Clock, grace time.Duration) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		clock.Sleep(later, grace)
		cancel()
	})
	return later, func() {
		stop()
		cancel()
	}
}
