//go:build linux

package cloudinit

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/host"
)

// Only the paths under /run belong to this boot: the files that they link to
// survive reboots and image baking.
const (
	runDir         = "/run/cloud-init"
	statusFile     = runDir + "/status.json"
	instanceIDFile = runDir + "/.instance-id"
	resultFile     = runDir + "/result.json"
)

type status struct {
	Datasource string      `json:"datasource"`
	Local      stageStatus `json:"init-local"`
	Network    stageStatus `json:"init"`
	Config     stageStatus `json:"modules-config"`
	Final      stageStatus `json:"modules-final"`
}

type stageStatus struct {
	Start    float64  `json:"start"`
	Finished float64  `json:"finished"`
	Errors   []string `json:"errors"`
}

func parseStatus(data []byte) (status, error) {
	var file struct {
		V1 status `json:"v1"`
	}
	err := json.Unmarshal(data, &file)
	return file.V1, err
}

type namedStage struct {
	name string
	stageStatus
}

func (s status) stages() []namedStage {
	return []namedStage{{"local", s.Local}, {"network", s.Network}, {"config", s.Config}, {"final", s.Final}}
}

// Stage is one of cloud-init's stages that has begun in this boot.
type Stage struct {
	Name       string
	StartedAgo time.Duration
	// Took is set once the stage has Finished.
	Took     time.Duration
	Finished bool
}

func (s status) progress(h host.Host) []Stage {
	var begun []Stage
	for _, stage := range s.stages() {
		if stage.Start == 0 {
			continue
		}
		begun = append(begun, Stage{
			Name:       stage.name,
			StartedAgo: max(seconds(clockOf(h, stage.Start)-stage.Start), 0),
			Took:       max(seconds(stage.Finished-stage.Start), 0),
			Finished:   stage.Finished != 0,
		})
	}
	return begun
}

// clockOf reads the clock that a time came from: cloud-init wrote Unix time
// until 24.1, and has written uptime since.
func clockOf(h host.Host, moment float64) float64 {
	const longerThanAnyUptime = 1e9
	if moment > longerThanAnyUptime {
		return float64(time.Now().UnixMilli()) / 1000
	}
	uptime, _ := h.ReadFile("/proc/uptime")
	first, _, _ := strings.Cut(string(uptime), " ")
	now, _ := strconv.ParseFloat(first, 64)
	return now
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
