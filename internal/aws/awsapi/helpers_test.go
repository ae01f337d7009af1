package awsapi

import (
	"testing"
	"time"
)

func TestCFNSignalPausesAreRandomUpToItsLimits(t *testing.T) {
	for retry, seconds := range map[int]int{1: 1, 2: 3, 3: 7, 4: 15, 5: 20, 100: 20} {
		shortest, longest := time.Hour, time.Duration(0)
		for range 1000 {
			pause := HelperBackoff(retry)
			shortest, longest = min(shortest, pause), max(longest, pause)
		}
		if limit := time.Duration(seconds) * time.Second; longest > limit || longest < limit*3/4 || shortest > limit/4 {
			t.Errorf("retry %d pauses from %s to %s, want up to %s", retry, shortest, longest, limit)
		}
	}
}
