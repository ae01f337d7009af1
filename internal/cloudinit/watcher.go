//go:build linux

// Package cloudinit follows cloud-init through a boot and judges what it did.
// It combines four witnesses, since none tells the whole truth: the status
// files, the log, the systemd units and the user data itself.
package cloudinit

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/liftoff/liftoff/internal/host"
	"github.com/liftoff/liftoff/internal/report"
	"github.com/liftoff/liftoff/mime"
)

// pollInterval paces all but the end of the final stage, which is an event.
const pollInterval = 250 * time.Millisecond

// Config is what a Watcher needs to know about the boot.
type Config struct {
	Host host.Host
	// UserData is what IMDS served in the first boot.
	UserData []byte
	// Sources is the plan's map of scripts to their authors' names for them.
	Sources map[string]string
	// Unfinished says that an earlier boot ended while cloud-init was at work.
	Unfinished bool
	// SignalsItself says that there is no plan, and that a script calls cfn-signal.
	SignalsItself bool
}

// Observation is the state of cloud-init at one moment.
type Observation struct {
	Stages []Stage
	// Findings are those since the last observation.
	Findings []report.Finding
	// Expanded is every part, once cloud-init has fetched what the user data includes.
	Expanded []mime.Part
	// Finished is whether the final stage has ended in this boot.
	Finished bool
	// RebootPending is whether a reboot that the user data asked for is to come.
	RebootPending bool
}

// Watcher observes cloud-init. It must be closed.
type Watcher struct {
	Config
	changes   *fsnotify.Watcher
	stopUnits context.CancelFunc
	lostUnit  atomic.Pointer[lostUnit]

	log     follower
	history history
	status  status
	// parts are those that cloud-init was given, with what includes fetched.
	parts       []mime.Part
	hasIncludes bool
	// problems are those that were found in them.
	problems []mime.Problem
	// unparsedConfig is whether a cloud-config part is yet to be checked.
	unparsedConfig bool

	judgedEvents   int
	judgedInput    bool
	judgedEvidence bool
	// explained has each module whose failure has been reported.
	explained map[string]bool
}

// Watch starts to observe.
func Watch(ctx context.Context, config Config) *Watcher {
	w := &Watcher{Config: config, log: follower{path: config.Host.Path(logFile)}, explained: map[string]bool{}}
	// Without inotify, polling finds the same a little later.
	if changes, err := fsnotify.NewWatcher(); err == nil {
		_ = changes.Add(config.Host.Path(runDir))
		w.changes = changes
	}
	ctx, w.stopUnits = context.WithCancel(ctx)
	go w.watchUnits(ctx)
	return w
}

// Close releases the watcher's files.
func (w *Watcher) Close() {
	w.stopUnits()
	w.log.close()
	if w.changes != nil {
		w.changes.Close()
	}
}

// Wait returns when there may be something new to observe, or ctx has ended.
func (w *Watcher) Wait(ctx context.Context) {
	var events <-chan fsnotify.Event
	if w.changes != nil {
		events = w.changes.Events
	}
	select {
	case <-events:
	case <-time.After(pollInterval):
	case <-ctx.Done():
	}
}

// Observe reads the witnesses in the reverse of the order in which cloud-init
// writes them, so that each is at least as new as the one before.
func (w *Watcher) Observe(ctx context.Context) Observation {
	lost := w.lostUnit.Load()
	_, noResult := w.Host.ReadFile(resultFile)
	if data, err := w.Host.ReadFile(statusFile); err == nil {
		if current, err := parseStatus(data); err == nil {
			w.status = current
		}
	}
	w.readLog()

	seen := Observation{Stages: w.status.progress(w.Host), Findings: w.judgeInput()}
	if w.hasIncludes {
		seen.Expanded = w.parts
	}
	seen.Findings = append(seen.Findings, w.judgeMergedConfig()...)
	seen.Findings = append(seen.Findings, w.judgeLog(ctx)...)
	if w.ownHistory().packageReboot {
		// The scripts run in the next boot, and this one's result means nothing.
		seen.RebootPending = true
		return seen
	}
	seen.Findings = append(seen.Findings, w.judgeStatus()...)
	if noResult != nil {
		seen.Findings = append(seen.Findings, w.judgeUnits(lost)...)
		return seen
	}
	shutdown, _ := w.Host.Systemd.Shutdown(ctx)
	seen.Findings = append(seen.Findings, w.Interrupted(shutdown)...)
	seen.Findings = append(seen.Findings, w.judgeEvidence()...)
	seen.Finished, seen.RebootPending = true, w.rebootPending(ctx)
	return seen
}

func (w *Watcher) readLog() {
	w.log.follow(func(r record) {
		before := w.history.instanceID
		if w.history.add(r); w.history.instanceID != before {
			w.judgedEvents = 0
		}
	}, func() { w.history.gapInLog = true })
}

// ownHistory is empty while the log still speaks of the instance that the image
// was made from.
func (w *Watcher) ownHistory() *history {
	current := InstanceID(w.Host)
	if current == "" || (w.history.instanceID != "" && w.history.instanceID != current) {
		return &history{}
	}
	return &w.history
}

// rebootPending follows power_state, which acts only after a clean result: its
// helper lives until its condition is decided and the shutdown is under way.
func (w *Watcher) rebootPending(ctx context.Context) bool {
	power := w.ownHistory().power
	if !power.reboot {
		return false
	}
	if w.Host.Exists(fmt.Sprintf("/proc/%d", power.helper)) || w.Host.Exists("/run/systemd/shutdown/scheduled") {
		return true
	}
	shutdown, _ := w.Host.Systemd.Shutdown(ctx)
	return shutdown != host.StayingUp
}

// Doing says what cloud-init is busy with, to follow the word "while".
func (w *Watcher) Doing() string {
	h := w.ownHistory()
	if doing := w.describePlace(h.stage, h.module, h.script); doing != "" {
		return doing + " was running"
	}
	for _, stage := range w.status.stages() {
		if stage.Start == 0 {
			return "cloud-init's " + stage.name + " stage was waiting for other units to start (see systemctl list-jobs)"
		} else if stage.Finished == 0 {
			return "cloud-init's " + stage.name + " stage was running"
		}
	}
	return "the reboot that power_state asked for was pending"
}
