package signal_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/liftoff/liftoff/signal"
)

func TestErrorsMatchTheEndOfTheContext(t *testing.T) {
	busy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	t.Cleanup(busy.Close)
	w, late := newWorld(t, false), newWorld(t, true)
	busyAPI := signal.New(signal.Options{Endpoint: busy.URL, MetadataEndpoint: w.url})
	busyIMDS := signal.New(signal.Options{Endpoint: w.url, MetadataEndpoint: busy.URL})
	handle, err := signal.ParseHandle(w.stack.NewHandle("Wait").URL(busy.URL))
	if err != nil {
		t.Fatal(err)
	}
	for name, call := range map[string]func(context.Context) error{
		"a stack":          func(ctx context.Context) error { return busyAPI.Send(ctx, success, group) },
		"a handle":         func(ctx context.Context) error { return busyAPI.Send(ctx, success, handle) },
		"a hook":           func(ctx context.Context) error { return busyAPI.Send(ctx, success, hook) },
		"health":           func(ctx context.Context) error { return busyAPI.Send(ctx, failure, signal.InstanceHealth{}) },
		"no metadata":      func(ctx context.Context) error { return busyIMDS.Send(ctx, success, group) },
		"a hook too early": func(ctx context.Context) error { return late.Send(ctx, success, hook) },
		"tags":             func(ctx context.Context) error { _, err := busyAPI.Discover(ctx); return err },
		"tags, no IMDS":    func(ctx context.Context) error { _, err := busyIMDS.Discover(ctx); return err },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
			defer cancel()
			if err := call(ctx); !errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
				t.Errorf("after a deadline: %v", err)
			}
			ctx, cancel = context.WithCancel(t.Context())
			time.AfterFunc(100*time.Millisecond, cancel)
			if err := call(ctx); !errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("after a cancellation: %v", err)
			}
		})
	}
}

func TestARefusalIsNoDeadline(t *testing.T) {
	err := newWorld(t, false).Send(t.Context(), success, signal.Stack{Name: "other", Resource: "Group", OwnStackOnly: true})
	if !errors.Is(err, signal.ErrRefused) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
