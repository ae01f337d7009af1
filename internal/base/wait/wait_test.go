package wait_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/liftoff/liftoff/internal/base/wait"
)

func TestPausesGrowToTheirLimit(t *testing.T) {
	pauses := wait.Growing(time.Second, 2, 30*time.Second)
	for retry, want := range map[int]time.Duration{1: time.Second, 2: 2 * time.Second, 5: 16 * time.Second, 6: 30 * time.Second, 1 << 30: 30 * time.Second} {
		if got := pauses(retry); got != want {
			t.Errorf("retry %d pauses %s, want %s", retry, got, want)
		}
		shortest, longest := time.Hour, time.Duration(0)
		for range 1000 {
			pause := pauses.Jittered()(retry)
			shortest, longest = min(shortest, pause), max(longest, pause)
		}
		if shortest < want/4 || shortest > want/2 || longest < want*3/4 || longest > want {
			t.Errorf("with jitter, retry %d pauses from %s to %s", retry, shortest, longest)
		}
	}
}

func TestPollLooksUntilDoneOrStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		late := errors.New("late")
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Minute, late)
		defer cancel()
		began, looks := time.Now(), 0
		err := wait.Poll(ctx, wait.Growing(time.Second, 2, time.Hour), func() bool { looks++; return looks == 4 })
		if err != nil || time.Since(began) != 7*time.Second {
			t.Errorf("four looks took %s: %v", time.Since(began), err)
		}
		if err := wait.Poll(ctx, wait.Steady(time.Second), func() bool { return false }); !errors.Is(err, late) {
			t.Errorf("a poll that is stopped gives %v", err)
		}
		if err := wait.Poll(ctx, wait.Steady(time.Second), func() bool { return true }); err != nil {
			t.Errorf("what already holds gives %v", err)
		}
	})
}
