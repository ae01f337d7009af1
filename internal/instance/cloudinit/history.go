//go:build linux

package cloudinit

import (
	"path"
	"strconv"
	"strings"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
)

// history is what the log says that cloud-init did for one instance, over all
// its boots. The status files cannot say that: the boot after an interrupted
// one reports success.
type history struct {
	instanceID string

	// place is what is running now.
	place
	// boot counts the boots in the log, of which thisBoot is the last.
	boot     int
	thisBoot loggedBoot
	// following is whether thisBoot is known to be the present one. A stage that begins
	// again is then nested: a script runs it, and its records are passed over.
	following bool
	nested    stage
	// foreign is whether the nested stage has named another instance. Then it is the
	// start of a copied log, whose later stages are passed over too.
	foreign bool
	// previous is the latest message.
	previous string
	// lastScript is the latest to have started in this stage, running or not.
	lastScript string
	// unwinding is whether the module has ended by an exception, not yet caught.
	unwinding bool
	// completed is whether any boot has reached the end of the final stage, and
	// completedEarlier whether one before this has.
	completed, completedEarlier bool
	// rebootedForPackages is whether cloud-init has ever rebooted in mid-stage.
	rebootedForPackages bool

	// stored has the name of each user script that was written, and ran the
	// scriptKey of each script that was started.
	stored, ran map[string]bool
	// started has each module that began, and witnessed each whose whole run is in the log.
	started, witnessed map[string]bool
	gapInModule        bool

	events []event
	// judged counts the events that the watcher has dealt with.
	judged int
}

// place is a point in cloud-init's work.
type place struct {
	stage          stage
	module, script string
}

// loggedBoot is what holds for one boot only. A boot begins where the log goes back
// to an earlier stage, since not every image runs the first.
type loggedBoot struct {
	// latest is the last stage to begin, and ended the last whose end is logged.
	latest, ended stage
	// banners has the line with which each stage began, here and in the output.
	banners perStage[string]
	// skipped and cutOff are set only where the log is sure, having no gap.
	skipped, cutOff perStage[bool]
	hasGap          bool
	// lastPlace is where each stage was when its last record was written.
	lastPlace perStage[place]

	// consuming is whether cloud-init has stored the user data and begun on its parts.
	consuming bool
	// ranEveryModule is whether the final stage has got through its list.
	ranEveryModule bool
	// packageReboot is whether cloud-init itself is about to reboot in mid-stage.
	packageReboot bool
	power         powerRequest
}

// powerRequest is what power_state has asked for in this boot.
type powerRequest struct {
	asked, reboot, delayed bool
	// helper is the process that will act when cloud-init has exited.
	helper int
}

type eventKind int

const (
	scriptFailed eventKind = iota
	moduleFailed
	warned
	deprecated
	interrupted
)

// event is something in the log that may bear on the verdict.
type event struct {
	kind eventKind
	// place, boot and the banner of its stage are where it happened.
	place
	boot   int
	banner string
	// file logged text, straight after the message previous.
	file, text, previous string
}

var (
	instanceRecord      = lazyregexp.New(`^(?:\[\w+\] )?\w+ will now be targeting instance id: (.+)\. new=`)
	stageStartRecord    = lazyregexp.New(`^Cloud-init v\. \S+ running '([\w:-]+)'`)
	moduleStartRecord   = lazyregexp.New(`^start: [\w-]+/config-([\w-]+): `)
	finishRecord        = lazyregexp.New(`^finish: ([\w-]+)(/[\w/-]+)?: (.*)`)
	runningRecord       = lazyregexp.New(`^Running command \['(/[^']*/(?:scripts|boothooks)/[^']+)'\]`)
	storingRecord       = lazyregexp.New(`^Writing to /\S*/instances?/(?:[^/ ]+/)?scripts/([^/ ]+) - `)
	modulesRunRecord    = lazyregexp.New(`^Ran \d+ modules with \d+ failures`)
	failedCommandRecord = lazyregexp.New(`(?m)^Command: \['(/[^']*/(?:scripts|boothooks)/[^']+)'\]\nExit code: `)
	moduleErrorRecord   = lazyregexp.New(`^Running module ([\w-]+) \(.*\) failed`)
	// 25.1 writes the stack over the start of its own message.
	signalledRecord     = lazyregexp.New(`^(?:Cloud-init \S+ received SIG|Received signal \d+ resulting in exit| +Filename: .*\n +Function: )`)
	powerRecord         = lazyregexp.New(`^After pid \d+ ends, will execute: (.*)`)
	consumingRecord     = lazyregexp.New(`^start: init-\w+/consume-user-data: `)
	packageRebootRecord = lazyregexp.New(`^(?:\*+WARNING\*+ )?Rebooting after upgrade or install`)
	deprecationRecord   = lazyregexp.New(`^(?i:deprecat)`)
	forkedRecord        = lazyregexp.New(`^Forked child (\d+) who will run callback run_after_pid_gone`)
)

// moduleName evens out the dashes that module names had before 23.3.
func moduleName(logged string) string { return strings.ReplaceAll(logged, "-", "_") }

func (h *history) add(r record) {
	defer func() { h.previous = r.message }()
	if h.skipNested(r.message) || h.trackPosition(r.message) || h.trackPower(r.message) {
		return
	}
	switch failedModule := moduleErrorRecord().FindStringSubmatch(r.message); {
	case failedModule != nil:
		h.module, h.script, h.unwinding = "", "", false
		// The warning comes first, and the traceback in a record of its own.
		if r.level == "DEBUG" {
			h.events = append(h.events, event{kind: moduleFailed, place: place{stage: h.stage, module: moduleName(failedModule[1])},
				boot: h.boot, banner: h.thisBoot.banners[h.stage], text: r.message})
		}
	case signalledRecord().MatchString(r.message):
		h.interrupt()
	case r.level == "DEBUG":
		if command := failedCommandRecord().FindStringSubmatch(r.message); command != nil {
			h.script = command[1]
			h.note(scriptFailed, r)
			h.script = ""
		}
	case r.level == "DEPRECATED" || deprecationRecord().MatchString(r.message):
		h.note(deprecated, r)
	case r.level != "INFO":
		h.note(warned, r)
	}
}

func (h *history) skipNested(message string) (skipped bool) {
	if h.nested == noStage {
		return false
	}
	if m := instanceRecord().FindStringSubmatch(message); m != nil && h.instanceID != "" && m[1] != h.instanceID {
		h.nested, h.foreign = finalStage, true
		h.noteGap()
	}
	m := finishRecord().FindStringSubmatch(message)
	if m == nil {
		return true
	}
	// The module around it ends it too, should it have crashed.
	outer := stageNamed(m[1]) == h.stage && h.stage != h.nested && !h.foreign
	if outer || stageNamed(m[1]) == h.nested && m[2] == "" {
		h.nested, h.foreign = noStage, false
	}
	return !outer
}

func (h *history) trackPosition(message string) (matched bool) {
	if m := instanceRecord().FindStringSubmatch(message); m != nil {
		if m[1] != h.instanceID {
			h.startOver(m[1])
		}
	} else if m := stageStartRecord().FindStringSubmatch(message); m != nil {
		h.beginStage(stageNamed(m[1]), message)
	} else if m := moduleStartRecord().FindStringSubmatch(message); m != nil {
		h.module, h.script, h.gapInModule, h.unwinding = moduleName(m[1]), "", false, false
		mark(&h.started, h.module)
	} else if m := finishRecord().FindStringSubmatch(message); m != nil {
		h.finish(stageNamed(m[1]), m[2], m[3])
	} else if m := runningRecord().FindStringSubmatch(message); m != nil {
		h.script, h.lastScript = m[1], m[1]
		mark(&h.ran, scriptKey(m[1]))
	} else if m := storingRecord().FindStringSubmatch(message); m != nil {
		mark(&h.stored, m[1])
	} else if consumingRecord().MatchString(message) { //nolint:gocritic // The chain above binds matches, which a switch cannot.
		h.thisBoot.consuming = true
	} else if modulesRunRecord().MatchString(message) {
		h.thisBoot.ranEveryModule = h.stage == finalStage
	} else {
		return false
	}
	h.thisBoot.lastPlace[h.stage] = h.place
	return true
}

// startOver drops all but this boot's stages.
func (h *history) startOver(instanceID string) {
	*h = history{instanceID: instanceID, place: place{stage: h.stage}, thisBoot: h.thisBoot, following: h.following}
}

func (h *history) beginStage(next stage, banner string) {
	if next == noStage {
		return
	}
	if next <= h.thisBoot.latest && h.following {
		h.nested = next
		return
	} else if next <= h.thisBoot.latest {
		h.interrupt()
		h.boot, h.thisBoot, h.completedEarlier = h.boot+1, loggedBoot{}, h.completed
	}
	if next <= networkStage && h.instanceID == "" {
		// Nothing says whose the records before this boot are.
		h.startOver("")
	}
	b := &h.thisBoot
	if b.latest == noStage {
		// A log that begins later than the network stage has lost its start.
		b.skipped[localStage], b.hasGap = next == networkStage, next > networkStage
	} else if !b.hasGap {
		b.cutOff[b.latest] = h.stage == b.latest
		b.skipped[configStage] = next == finalStage && b.latest == networkStage
	}
	b.latest, b.banners[next] = next, banner
	h.place, h.lastScript = place{stage: next}, ""
}

// noteGap says that records may be missing here.
func (h *history) noteGap() { h.gapInModule, h.thisBoot.hasGap = true, true }

func (h *history) finish(stage stage, child, outcome string) {
	if stage == noStage {
		return
	}
	if h.module != "" && child != "" && !h.gapInModule && !strings.HasSuffix(outcome, "previously ran") {
		mark(&h.witnessed, h.module)
	}
	if child == "" && stage == h.thisBoot.latest {
		h.thisBoot.ended = stage
	}
	if child == "" && h.unwinding {
		// Only an exit gets past the handler for modules, and it may leave no error.
		h.interrupt()
	}
	if h.unwinding = h.module != "" && strings.HasPrefix(outcome, "FAIL"); h.unwinding {
		return
	}
	h.module, h.script = "", ""
	if child == "" {
		h.completed = h.completed || (stage == finalStage && h.stage == stage && !h.thisBoot.packageReboot)
		h.stage = noStage
	}
}

// interrupt ends the open stage before its time. The local stage runs nothing of
// the user's, and after one whole pass nothing is left that runs only once.
func (h *history) interrupt() {
	if h.stage > localStage && !h.completed && !h.thisBoot.packageReboot {
		h.note(interrupted, record{})
	}
	h.place, h.unwinding = place{}, false
}

func (h *history) trackPower(message string) (matched bool) {
	if m := powerRecord().FindStringSubmatch(message); m != nil {
		h.thisBoot.power = powerRequest{asked: true, reboot: strings.HasPrefix(m[1], "shutdown -r ") || strings.HasPrefix(m[1], "reboot"),
			delayed: !strings.Contains(m[1], " now")}
	} else if m := forkedRecord().FindStringSubmatch(message); m != nil {
		h.thisBoot.power.helper, _ = strconv.Atoi(m[1])
	} else if packageRebootRecord().MatchString(message) {
		h.thisBoot.packageReboot, h.rebootedForPackages = true, true
	} else {
		return false
	}
	return true
}

func (h *history) note(kind eventKind, r record) {
	h.events = append(h.events, event{
		kind: kind, place: h.place, boot: h.boot, banner: h.thisBoot.banners[h.stage],
		file: r.file, text: r.message, previous: h.previous,
	})
}

// scriptKey is the same by the instance link and by the instance's own folder.
func scriptKey(script string) string { return path.Base(path.Dir(script)) + "/" + path.Base(script) }

func mark(set *map[string]bool, key string) {
	if *set == nil {
		*set = map[string]bool{}
	}
	(*set)[key] = true
}
