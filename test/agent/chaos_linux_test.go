package agent

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// chaosSpec has steps in a row and side by side, with and without retries. Its
// last step exits with the given status.
func chaosSpec(lastStatus int) string {
	traced := func(name string) string {
		return fmt.Sprintf(`name: %[1]s, run: "echo start >>%[1]s; sleep 0.01; echo end >>%[1]s`, name)
	}
	return signalsWeb + fmt.Sprintf(`
steps:
  - {%s", retries: 3}
  - {%s", retries: 3, needs: [a]}
  - {%s", needs: [a]}
  - {%s; exit %d"}
checks: [{command: "true"}]
`, traced("a"), traced("b"), traced("c"), traced("d"), lastStatus)
}

func TestKilledAtRandomMoments(t *testing.T) {
	guesttest.Slow(t)
	const seed, moments = 4, 200
	// An undisturbed run, after one that warms the caches, sets the span of the moments.
	trialOf(t, chaosSpec(0)).want(report.Success)
	undisturbed, started := trialOf(t, chaosSpec(0)), time.Now()
	undisturbed.must(undisturbed.start().Wait())
	wholeRun := time.Since(started)

	random := rand.New(rand.NewPCG(seed, seed))
	landed := map[string]int{}
	for run := range moments {
		share, powerCut, broken := random.Float64(), random.IntN(2) == 0, random.IntN(4) == 0
		t.Run(fmt.Sprint(run), func(t *testing.T) {
			r := trialOf(t, chaosSpec(map[bool]int{true: 3}[broken]))
			agent := r.start()
			time.Sleep(time.Duration(share * float64(wholeRun)))
			kill(agent)
			if powerCut {
				r.reboot()
			}
			before, traces := r.status(), map[string]string{}
			for _, entry := range before.Timeline {
				if entry.Kind == report.Step && entry.State == report.Done {
					traces[entry.Name] = r.read(entry.Name)
				}
			}
			after := r.run()
			landed[fmt.Sprintf("%s, then %s", before.Verdict, after.Verdict)]++
			r.checkRecovery(before, after, traces, broken)
		})
	}
	t.Logf("the verdict at the kill and at the end: %v", landed)
	if landed["PENDING, then SUCCESS"] == 0 || landed["PENDING, then FAILURE"] == 0 {
		t.Error("the kills missed the work")
	}
}

// checkRecovery takes the traces of the steps that had finished before the kill.
func (r *trial) checkRecovery(before, after report.Report, traces map[string]string, broken bool) {
	r.t.Helper()
	accepted := 0
	for _, signal := range r.stack.Signals() {
		if signal.Status != string(after.Verdict) {
			r.t.Errorf("the stack got %s for %s", signal.Status, after.Verdict)
		} else if signal.Refusal == "" {
			accepted++
		}
	}
	if accepted != 1 || (before.Verdict != report.Pending && before.Verdict != after.Verdict) {
		r.t.Errorf("%d signals counted; %s became\n%s", accepted, before.Verdict, after.Text())
	}
	for name, trace := range traces {
		r.wantFile(name, trace)
	}
	for _, name := range []string{"a", "b", "c", "d"} {
		trace := r.read(name)
		if after.Verdict == report.Success && (broken || !strings.HasSuffix(trace, "end\n")) {
			r.t.Errorf("a wrong SUCCESS: step %s left %q", name, trace)
		}
		if name >= "c" && strings.Count(trace, "start") > 1 {
			r.t.Errorf("step %s has no retries, and left %q", name, trace)
		}
	}
	if after.Verdict == report.Failure && !broken && !regexp.MustCompile(`^step [cd] was interrupted`).MatchString(after.Cause) {
		r.t.Errorf("a needless FAILURE:\n%s", after.Text())
	}
}
