//go:build linux

// Package cloudinit follows cloud-init through a boot and judges what it did.
// It combines four witnesses, since none tells the whole truth: the status
// files, the log, the systemd units and the user data itself.
//
// A disk keeps its earlier boots, and those of the machine that its image was made
// from, and user data may put back a backup of either. So nothing that cloud-init has
// left is read directly: the status comes through statusSieve, the log through
// ownHistory, the output through outputOf, and the stored parts through ownDir.
package cloudinit

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/ccdoc"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/mime"
)

const (
	// pollInterval paces all but the beginning and end of a stage, which are events.
	pollInterval = 250 * time.Millisecond
	// decisionInterval paces the wait for power_state's condition, which Amazon Linux has in every first boot.
	decisionInterval = 10 * time.Millisecond
	// doubtInterval doubles for as long as the status is ahead of the other witnesses.
	doubtInterval = time.Millisecond
	// logPatience is how many looks the log gets to catch up before systemd is asked.
	logPatience = 3
)

// Config is what a Watcher needs to know about the boot.
type Config struct {
	Host  host.Host
	Clock wait.Clock
	// UserData is what IMDS served in the first boot.
	UserData []byte
	// Sources is the plan's map of scripts to their authors' names for them.
	Sources map[string]string
	// Judged says that an earlier boot followed cloud-init to its end. What cloud-init
	// has kept of that boot then counts for nothing: it may be half a copy.
	Judged bool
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
	// logIsLive is whether cloud-init is known to have written to the log in this boot.
	logIsLive bool
	sieve     statusSieve
	// doubts counts the looks in a row at which the status did not fit the course.
	doubts   int
	ownState ownState
	// status has only this boot's entries.
	status      status
	user, image *ccdoc.Config
	// deciding is whether power_state's condition is being waited for.
	deciding bool
	// parts are those that cloud-init was given, with what includes fetched.
	parts       []mime.Part
	hasIncludes bool
	// configs are the cloud-config among them, and problems what was found in them.
	configs  []ccdoc.Config
	problems []mime.Problem
	// unparsedConfig is whether a cloud-config part is yet to be checked.
	unparsedConfig bool

	judgedInput    bool
	judgedModules  bool
	judgedEvidence bool
	// explained has each module whose failure has been reported.
	explained map[string]bool
}

// Watch starts to observe.
func Watch(ctx context.Context, config Config) *Watcher {
	w := &Watcher{Config: config, log: newFollower(config.Host.Path(logFile), config.Clock), explained: map[string]bool{}}
	// Without inotify, polling finds the same a little later.
	if changes, err := fsnotify.NewWatcher(); err == nil {
		_ = changes.Add(config.Host.Path(runDir))
		w.changes = changes
	}
	if config.Host.Exists(instanceIDFile) {
		// User data may have been at work already.
		w.doubts = logPatience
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
	pause := pollInterval
	if w.deciding {
		pause = decisionInterval
	} else if w.doubts > 0 {
		pause = min(pause, doubtInterval<<min(w.doubts-1, 8))
	}
	ctx, cancel := w.Clock.WithTimeout(ctx, pause)
	defer cancel()
	select {
	case <-events:
	case <-ctx.Done():
	}
}

// Observe reads the witnesses in the reverse of the order in which cloud-init
// writes them, so that each is at least as new as the one before.
func (w *Watcher) Observe(ctx context.Context) Observation {
	lost, linked := w.lostUnit.Load(), w.Host.Exists(resultFile)
	w.readLog()
	w.readCourse(ctx, lost != nil)
	hasResult := linked && w.sieve.ended == finalStage
	if fits := w.readStatus(); fits && hasResult == linked {
		w.doubts = 0
	} else {
		w.doubts++
	}
	w.readLog()
	w.noteOwnState()

	seen := Observation{Stages: w.progress(), Findings: w.judgeInput()}
	if w.hasIncludes {
		seen.Expanded = w.parts
	}
	seen.Findings = slices.Concat(seen.Findings, w.judgeMergedConfig(), w.judgeLog(ctx))
	logged := w.ownHistory().thisBoot
	if logged.packageReboot {
		// The scripts run in the next boot, and this one's result means nothing.
		seen.RebootPending = true
		return seen
	}
	seen.Findings = slices.Concat(seen.Findings, w.judgeStatus(), w.judgeModules())
	if logged.ranEveryModule && w.stateRemoved() {
		// Older versions then fail to write their result.
		hasResult, w.status.stages[finalStage].Finished = true, w.nowFor(w.status.stages[finalStage])
		seen.Stages, seen.Findings = w.progress(), append(seen.Findings, note(removedState+", so the next boot runs the user data again"))
	}
	if !hasResult {
		seen.Findings = append(seen.Findings, w.judgeUnits(lost)...)
		return seen
	}
	shutdown, _ := w.Host.Systemd.Shutdown(ctx)
	pending, cancelled := w.judgePower(ctx)
	seen.Findings = slices.Concat(seen.Findings, w.Interrupted(shutdown), w.judgeEvidence(), cancelled)
	seen.Finished, seen.RebootPending = true, pending
	return seen
}

// readCourse spares systemd where it can, which knows of an end only once Python has exited.
func (w *Watcher) readCourse(ctx context.Context, unitIsLost bool) {
	logged := w.ownHistory().thisBoot
	w.sieve.begin(logged.latest)
	w.sieve.end(logged.ended)
	if !unitIsLost && w.doubts < logPatience {
		return
	}
	w.sieve.askUnits(ctx, w.Host.Systemd)
	if !w.powerAsked() {
		return
	}
	// power_state acts once cloud-init has exited, and its shutdown stops or fails the unit.
	if shutdown, _ := w.Host.Systemd.Shutdown(ctx); shutdown != host.StayingUp {
		w.sieve.end(finalStage)
		w.sieve.unitFailed[finalStage] = false
	}
}

func (w *Watcher) readStatus() (fits bool) {
	data, _ := w.Host.ReadFile(statusFile)
	file, err := parseStatus(data)
	if err != nil {
		return true
	}
	fits = w.sieve.sift(file, w.ownHistory().thisBoot)
	if w.status = w.sieve.own; w.status.hasFinished(networkStage) {
		w.userConfig()
	}
	return fits
}

func (w *Watcher) readLog() {
	// Only then does the log have the start of this boot, and is its volume mounted.
	first := w.log.lastLook.IsZero()
	if first && !w.Host.Exists(instanceIDFile) {
		return
	}
	w.logIsLive = w.logIsLive || w.writtenInThisBoot(logFile)
	w.log.follow(func(r record) {
		w.history.add(r)
		// A log that grows is live even if the clock has been set back.
		w.logIsLive = w.logIsLive || !first
	}, w.history.noteGap)
	w.history.following = w.logIsLive
	if first && w.history.thisBoot.latest == noStage {
		// Without debug records, nothing says whose these are.
		w.history.events = nil
	}
}

// ownHistory is empty while the log's last boot is an earlier one, of this instance
// or of the one that the image was made from.
func (w *Watcher) ownHistory() *history {
	if !w.logIsLive || (w.history.instanceID != "" && w.history.instanceID != InstanceID(w.Host)) {
		return &history{}
	}
	return &w.history
}

// Doing says what cloud-init is busy with, to follow the word "while".
func (w *Watcher) Doing() string {
	if doing := w.describePlace(w.ownHistory().place); doing != "" {
		return doing + " was running"
	}
	for _, stage := range allStages {
		switch {
		case stage > w.sieve.begun:
			return fmt.Sprintf("cloud-init's %s stage was waiting for other units to start (see systemctl list-jobs)", stage)
		case w.status.hasBegun(stage) && !w.status.hasFinished(stage):
			return fmt.Sprintf("cloud-init's %s stage was running", stage)
		}
	}
	return "what power_state asked for was pending"
}
