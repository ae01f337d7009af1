//go:build linux

package cloudinit

import (
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// history is what the log says that cloud-init did for one instance, over all
// its boots. The status files cannot say that: the boot after an interrupted
// one reports success.
type history struct {
	instanceID string

	// stage, module and script are what is running now.
	stage, module, script string
	// boot counts the boots in the log, and previous is its latest message.
	boot     int
	previous string
	// consuming is whether this boot has stored the user data and begun on its parts.
	consuming bool
	// lastScript is the latest to have started in this stage, running or not.
	lastScript string
	// unwinding is whether the module has ended by an exception, not yet caught.
	unwinding bool
	// completed is whether any boot has reached the end of the final stage, and
	// completedEarlier whether one before this has.
	completed, completedEarlier bool
	// packageReboot is whether cloud-init itself is about to reboot in mid-stage,
	// and rebootedForPackages whether it has ever done so.
	packageReboot, rebootedForPackages bool
	power                              powerRequest

	// ran has the path of each script that was started.
	ran map[string]bool
	// witnessed has each module whose whole run is in the log.
	witnessed map[string]bool
	gapInLog  bool

	events []event
}

// powerRequest is what power_state has asked for in this boot.
type powerRequest struct {
	asked, reboot bool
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
	// stage, module and script are where it happened.
	stage, module, script string
	boot                  int
	// file logged text, straight after the message previous.
	file, text, previous string
}

type logPatterns struct {
	instance, stageStart, moduleStart, finish, running, failedCommand, moduleError, signalled, power, forked, consuming, packageReboot, deprecation *regexp.Regexp
}

var patterns = sync.OnceValue(func() logPatterns {
	return logPatterns{
		instance:      regexp.MustCompile(`^(?:\[\w+\] )?\w+ will now be targeting instance id: (.+)\. new=`),
		stageStart:    regexp.MustCompile(`^Cloud-init v\. \S+ running '([\w:-]+)'`),
		moduleStart:   regexp.MustCompile(`^start: [\w-]+/config-([\w-]+): `),
		finish:        regexp.MustCompile(`^finish: ([\w-]+)(/[\w/-]+)?: (.*)`),
		running:       regexp.MustCompile(`^Running command \['(/[^']*/(?:scripts|boothooks)/[^']+)'\]`),
		failedCommand: regexp.MustCompile(`(?m)^Command: \['(/[^']*/(?:scripts|boothooks)/[^']+)'\]\nExit code: `),
		moduleError:   regexp.MustCompile(`^Running module ([\w-]+) \(.*\) failed`),
		// 25.1 writes the stack over the start of its own message.
		signalled:     regexp.MustCompile(`^(?:Cloud-init \S+ received SIG|Received signal \d+ resulting in exit| +Filename: .*\n +Function: )`),
		power:         regexp.MustCompile(`^After pid \d+ ends, will execute: (.*)`),
		consuming:     regexp.MustCompile(`^start: init-\w+/consume-user-data: `),
		packageReboot: regexp.MustCompile(`^(?:\*+WARNING\*+ )?Rebooting after upgrade or install`),
		deprecation:   regexp.MustCompile(`^(?i:deprecat)`),
		forked:        regexp.MustCompile(`^Forked child (\d+) who will run callback run_after_pid_gone`),
	}
})

// stageName translates the names in the log's banners and in its finish events.
func stageName(logged string) string {
	switch logged {
	case "init-local":
		return "local"
	case "init", "init-network":
		return "network"
	case "modules:config", "modules-config":
		return "config"
	case "modules:final", "modules-final":
		return "final"
	}
	return ""
}

// moduleName evens out the dashes that module names had before 23.3.
func moduleName(logged string) string { return strings.ReplaceAll(logged, "-", "_") }

func (h *history) add(r record) {
	defer func() { h.previous = r.message }()
	if h.trackPosition(r.message) || h.trackPower(r.message) {
		return
	}
	p := patterns()
	switch failedModule := p.moduleError.FindStringSubmatch(r.message); {
	case failedModule != nil:
		h.module, h.script, h.unwinding = "", "", false
		// The warning comes first, and the traceback in a record of its own.
		if r.level == "DEBUG" {
			h.events = append(h.events, event{kind: moduleFailed, stage: h.stage, module: moduleName(failedModule[1]), text: r.message})
		}
	case p.signalled.MatchString(r.message):
		h.interrupt()
	case r.level == "DEBUG":
		if command := p.failedCommand.FindStringSubmatch(r.message); command != nil {
			h.script = command[1]
			h.note(scriptFailed, r)
			h.script = ""
		}
	case r.level == "DEPRECATED" || p.deprecation.MatchString(r.message):
		h.note(deprecated, r)
	case r.level != "INFO":
		h.note(warned, r)
	}
}

func (h *history) trackPosition(message string) (matched bool) {
	p := patterns()
	if m := p.instance.FindStringSubmatch(message); m != nil {
		if m[1] != h.instanceID {
			*h = history{instanceID: m[1], stage: h.stage}
		}
	} else if m := p.stageStart.FindStringSubmatch(message); m != nil {
		h.beginStage(stageName(m[1]))
	} else if m := p.moduleStart.FindStringSubmatch(message); m != nil {
		h.module, h.script, h.gapInLog, h.unwinding = moduleName(m[1]), "", false, false
	} else if m := p.finish.FindStringSubmatch(message); m != nil {
		h.finish(stageName(m[1]), m[2], m[3])
	} else if m := p.running.FindStringSubmatch(message); m != nil {
		h.script, h.lastScript = m[1], m[1]
		mark(&h.ran, scriptKey(m[1]))
	} else if p.consuming.MatchString(message) {
		h.consuming = true
	} else {
		return false
	}
	return true
}

func (h *history) beginStage(stage string) {
	if stage == "local" {
		h.interrupt()
		h.packageReboot, h.power, h.completedEarlier = false, powerRequest{}, h.completed
		h.boot, h.consuming = h.boot+1, false
	}
	if stage != "" {
		h.stage, h.module, h.script, h.lastScript = stage, "", "", ""
	}
}

func (h *history) finish(stage, child, outcome string) {
	if stage == "" {
		return
	}
	if h.module != "" && child != "" && !h.gapInLog && !strings.HasSuffix(outcome, "previously ran") {
		mark(&h.witnessed, h.module)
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
		h.completed = h.completed || (stage == "final" && h.stage == stage && !h.packageReboot)
		h.stage = ""
	}
}

// interrupt ends the open stage before its time. The local stage runs nothing of
// the user's, and after one whole pass nothing is left that runs only once.
func (h *history) interrupt() {
	if h.stage != "" && h.stage != "local" && !h.completed && !h.packageReboot {
		h.note(interrupted, record{})
	}
	h.stage, h.module, h.script, h.unwinding = "", "", "", false
}

func (h *history) trackPower(message string) (matched bool) {
	p := patterns()
	if m := p.power.FindStringSubmatch(message); m != nil {
		h.power = powerRequest{asked: true, reboot: strings.HasPrefix(m[1], "shutdown -r ") || strings.HasPrefix(m[1], "reboot")}
	} else if m := p.forked.FindStringSubmatch(message); m != nil {
		h.power.helper, _ = strconv.Atoi(m[1])
	} else if p.packageReboot.MatchString(message) {
		h.packageReboot, h.rebootedForPackages = true, true
	} else {
		return false
	}
	return true
}

func (h *history) note(kind eventKind, r record) {
	h.events = append(h.events, event{
		kind: kind, stage: h.stage, module: h.module, script: h.script, boot: h.boot,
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
