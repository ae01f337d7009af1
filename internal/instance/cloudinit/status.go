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
