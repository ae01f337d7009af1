//go:build linux

package cloudinit

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/format/report"
)

// These paths belong to this boot, but the files that they link to need not. Only
// the local stage deletes those, and Amazon Linux does not run it.
const (
	runDir         = "/run/cloud-init"
	statusFile     = runDir + "/status.json"
	instanceIDFile = runDir + "/.instance-id"
	resultFile     = runDir + "/result.json"
)

// status is what cloud-init's status file says.
type status struct {
	datasource string
	running    stage
	stages     perStage[stageStatus]
}

type stageStatus struct {
	Start    float64  `json:"start"`
	Finished float64  `json:"finished"`
	Errors   []string `json:"errors"`
}

// inUptime tells the format of 24.2 and later, which has seconds of uptime in place
// of Unix time, and adds a stage's errors to those that the file already has.
func (s stageStatus) inUptime() bool {
	const longerThanAnyUptime = 1e9
	return s.Start < longerThanAnyUptime
}

func parseStatus(data []byte) (status, error) {
	var file struct {
		V1 struct {
			Datasource string      `json:"datasource"`
			Stage      string      `json:"stage"`
			Local      stageStatus `json:"init-local"`
			Network    stageStatus `json:"init"`
			Config     stageStatus `json:"modules-config"`
			Final      stageStatus `json:"modules-final"`
		} `json:"v1"`
	}
	err := json.Unmarshal(data, &file)
	v1 := file.V1
	return status{v1.Datasource, stageNamed(v1.Stage), perStage[stageStatus]{{}, v1.Local, v1.Network, v1.Config, v1.Final}}, err
}

// statusSieve keeps what this boot has written to the status file, in which a stage
// leaves an earlier boot's entries alone until it gets to them. It goes by the order
// of the stages and never by their times, since user data may set the clock.
type statusSieve struct {
	// reached is the furthest stage that is known to have begun.
	reached stage
	// oldErrors counts the errors that the stages yet to end had at the first look.
	oldErrors perStage[int]
	hasLooked bool
	// Once a script has run a stage again, only the start of a later stage and the result
	// are news. Until then, last stands.
	last      status
	reentered bool
}

// sift takes what the log has of this boot, and whether there is a result. Both
// must have been read before the file, so that neither is ahead of it.
func (s *statusSieve) sift(file status, logged loggedBoot, hasResult bool) status {
	s.reentered = s.reentered || logged.reentered || file.running != noStage && file.running < s.reached
	if s.reentered && file.running <= s.reached && !hasResult {
		return s.last
	}
	if s.reached = max(s.reached, file.running, logged.latest); hasResult {
		s.reached = finalStage
	}
	own := status{running: file.running}
	inherited := !s.hasLooked && (logged.skipped[localStage] || !file.hasBegun(localStage))
	s.hasLooked = true
	for _, stage := range allStages {
		entry := file.stages[stage]
		if inherited && (stage > s.reached || stage == file.running) {
			s.oldErrors[stage] = len(entry.Errors)
		}
		switch {
		case stage > s.reached, logged.skipped[stage]:
		case stage == file.running, logged.cutOff[stage]:
			own.stages[stage].Start = entry.Start
		default:
			if entry.inUptime() {
				entry.Errors = entry.Errors[min(s.oldErrors[stage], len(entry.Errors)):]
			}
			own.stages[stage] = entry
		}
	}
	if own.stages[networkStage].Finished != 0 || own.stages[localStage].Finished != 0 {
		own.datasource = file.datasource
	}
	s.last = own
	return own
}

func (s status) hasBegun(stage stage) bool    { return s.stages[stage].Start != 0 }
func (s status) hasFinished(stage stage) bool { return s.stages[stage].Finished != 0 }

// Stage is one of cloud-init's stages that has begun in this boot.
type Stage struct {
	Name       string
	StartedAgo time.Duration
	// Took is set once the stage has Finished.
	Took     time.Duration
	Finished bool
}

func (w *Watcher) progress() []Stage {
	var begun []Stage
	for _, stage := range allStages {
		if entry := w.status.stages[stage]; entry.Start != 0 {
			begun = append(begun, Stage{
				Name:       stage.String(),
				StartedAgo: max(report.Seconds(w.nowFor(entry)-entry.Start).Duration(), 0),
				Took:       max(report.Seconds(entry.Finished-entry.Start).Duration(), 0),
				Finished:   entry.Finished != 0,
			})
		}
	}
	return begun
}

// nowFor reads the clock that an entry's times came from.
func (w *Watcher) nowFor(entry stageStatus) float64 {
	if !entry.inUptime() {
		return float64(w.Clock.Now().UnixMilli()) / 1000
	}
	uptime, _ := w.Host.ReadFile("/proc/uptime")
	first, _, _ := strings.Cut(string(uptime), " ")
	now, _ := strconv.ParseFloat(first, 64)
	return now
}
