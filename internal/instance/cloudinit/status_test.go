//go:build linux

package cloudinit

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// Whatever an earlier boot left, whatever user data puts back, and whichever writes the
// agent misses, it sees only what this boot wrote. Times are drawn at random, since the
// clock may be set.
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
		ofAnotherBoot := func() (file status) {
			for _, stage := range allStages[1:] {
				file.stages[stage] = stageStatus{moment.Draw(t, "start"), moment.Draw(t, "end"), failures("earlier")}
			}
			return file
		}
		file, own := ofAnotherBoot(), status{}
		var sieve statusSieve
		look := func(file status, must bool) (looked bool) {
			if !must && rapid.Bool().Draw(t, "missed") {
				return false
			}
			sieve.sift(file, loggedBoot{skipped: perStage[bool]{localStage: true}})
			for _, stage := range allStages {
				got, want := sieve.own.stages[stage], own.stages[stage]
				if notYet := got.Finished == 0 && len(got.Errors) == 0 && sieve.ended < finalStage; !notYet && fmt.Sprint(got) != fmt.Sprint(want) {
					t.Fatalf("the %s stage is %v, want %v", stage, got, want)
				}
			}
			return true
		}
		for _, stage := range allStages[1:] {
			entry := &file.stages[stage]
			file.running, entry.Start = stage, moment.Draw(t, "start")
			own.stages[stage].Start = entry.Start
			sieve.begin(stage)
			// The agent is there by the time of the boothooks.
			looked := look(file, stage == networkStage)

			backup := ofAnotherBoot()
			backup.running = rapid.SampledFrom(append(allStages[:], noStage)).Draw(t, "backed up during")
			// A backup from the same stage can be told only from what was seen before it.
			if looked || backup.running != stage {
				look(backup, false)
			}

			own.stages[stage].Finished, own.stages[stage].Errors = moment.Draw(t, "end"), failures("now")
			if !accumulates {
				entry.Errors = nil
			}
			file.running, entry.Finished, entry.Errors = noStage, own.stages[stage].Finished, append(entry.Errors, own.stages[stage].Errors...)
			sieve.end(stage)
			look(file, stage == finalStage)
		}
	})
}

func FuzzStatus(f *testing.F) {
	f.Add(`{"v1": {"stage": "init", "init": {"start": 3, "finished": 2, "errors": ["a"]}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		file, _ := parseStatus([]byte(text))
		var sieve statusSieve
		if sieve.sift(file, loggedBoot{}); sieve.own.hasFinished(networkStage) || sieve.own.hasBegun(finalStage) {
			t.Errorf("the file alone was believed: %+v", sieve.own)
		}
	})
}
