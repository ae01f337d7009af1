package cli

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

// runSkippingPauses is like run, but in this process, on a clock that jumps whenever the
// command only waits for time to pass. It gives only the status, and the test cannot be
// parallel.
func (w *world) runSkippingPauses(name string, args ...string) (got outcome) {
	w.t.Helper()
	if agentRoot == "/" {
		agentRoot = w.t.TempDir()
		defer func() { agentRoot = "/" }()
	}
	w.setenv()
	synctest.Test(w.t, func(*testing.T) { got.status = Main(append([]string{name}, args...)) })
	return got
}

// setenv aims this process at the stand-ins.
func (w *world) setenv() {
	for _, variable := range fakeaws.Env(w.url) {
		name, value, _ := strings.Cut(variable, "=")
		w.t.Setenv(name, value)
	}
}

func inTurn[C any](t *testing.T, cases map[string]C, run func(*testing.T, C)) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { run(t, c) })
	}
}
