//go:build linux

package cloudinit

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// Whatever an earlier boot left, and whichever writes the agent misses, it sees
// only what this boot wrote. Times are drawn at random, since the clock may be set.
func TestSieveKeepsOnlyThisBoot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		accumulates := rapid.Bool().Draw(t, "24.2 or later")
		moment := rapid.Float64Range(2e9, 3e9)
		if accumulates {
			moment = rapid.Float64Range(1, 20)
		}
		failures := func(boot string) []string {
			return slices.Repeat([]string{boot}, rapid.IntRange(0, 2).Draw(t, "errors"))
		}
		var file, own status
		for _, stage := range allStages[1:] {
			file.stages[stage] = stageStatus{moment.Draw(t, "start"), moment.Draw(t, "end"), failures("earlier")}
		}
		var sieve statusSieve
		look := func(must, hasResult bool) {
			if !must && rapid.Bool().Draw(t, "missed") {
				return
			}
			seen := sieve.sift(file, loggedBoot{skipped: perStage[bool]{localStage: true}}, hasResult)
			for _, stage := range allStages {
				got, want := fmt.Sprint(seen.stages[stage]), fmt.Sprint(own.stages[stage])
				if notYet := reflect.ValueOf(seen.stages[stage]).IsZero() && !hasResult; got != want && !notYet {
					t.Fatalf("the %s stage is %s, want %s", stage, got, want)
				}
			}
		}
		for _, stage := range allStages[1:] {
			entry := &file.stages[stage]
			file.running, entry.Start = stage, moment.Draw(t, "start")
			own.stages[stage].Start = entry.Start
			// The agent is there by the time of the boothooks.
			look(stage == networkStage, false)

			own.stages[stage].Finished, own.stages[stage].Errors = moment.Draw(t, "end"), failures("now")
			if !accumulates {
				entry.Errors = nil
			}
			file.running, entry.Finished, entry.Errors = noStage, own.stages[stage].Finished, append(entry.Errors, own.stages[stage].Errors...)
			look(false, false)
		}
		look(true, true)
	})
}

func FuzzStatus(f *testing.F) {
	f.Add(`{"v1": {"stage": "init", "init": {"start": 3, "finished": 2, "errors": ["a"]}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		file, _ := parseStatus([]byte(text))
		if own := new(statusSieve).sift(file, loggedBoot{}, false); own.hasFinished(finalStage) {
			t.Error("the final stage has finished, though nothing shows that it began")
		}
	})
}
