package cfnhup

import (
	"testing"
	"time"
)

func TestPausesSpreadOverHalfAMinuteEachWay(t *testing.T) {
	shortest, longest := time.Hour, time.Duration(0)
	for range 1000 {
		shortest, longest = min(shortest, pause(time.Minute)), max(longest, pause(time.Minute))
	}
	if shortest < 30*time.Second || shortest > 35*time.Second || longest < 85*time.Second || longest > 90*time.Second {
		t.Errorf("the pauses are from %s to %s", shortest, longest)
	}
}
