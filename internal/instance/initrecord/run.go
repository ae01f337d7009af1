package initrecord

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

const runsDir = journal.RunDir + "/cfn-init"

// Call is what cfn-init was asked to do.
type Call struct {
	// Resource is the logical id, and File is where the metadata came from instead.
	Resource   string   `json:"resource,omitempty"`
	File       string   `json:"file,omitempty"`
	ConfigSets []string `json:"config_sets,omitempty"`
}

// Source tells one body of metadata from another.
func (c Call) Source() string { return cmp.Or(c.Resource, c.File) }

// Origin is who started a run.
type Origin string

// The origins. Only the boot's runs bear on the verdict.
const (
	FromBoot  Origin = "boot"
	FromHook  Origin = "hook"
	FromLogin Origin = "login"
)

// Run is one run of cfn-init in this boot. Its times are those of [Uptime].
type Run struct {
	Call

	Version int           `json:"version"`
	Origin  Origin        `json:"origin"`
	PID     int           `json:"pid"`
	Start   time.Duration `json:"start_ns"`
	// State is Stopped if the machine was going down when the run failed.
	State   report.State `json:"state"`
	Spans   []Span       `json:"spans,omitempty"`
	Failure Failure      `json:"failure,omitzero"`
	// Killed marks a run that is still Running on record, and whose process is gone.
	Killed bool `json:"-"`
}

// Span is a config, or one of its commands.
type Span struct {
	Config  string        `json:"config"`
	Command string        `json:"command,omitempty"`
	State   report.State  `json:"state"`
	Ignored bool          `json:"ignored,omitempty"`
	Start   time.Duration `json:"start_ns"`
	End     time.Duration `json:"end_ns,omitempty"`
}

// Failure is why a run ended. The caller masks the secrets that it knows of.
type Failure struct {
	// Config is filled in from the config that was running, if any.
	Config string `json:"config,omitempty"`
	// Entry is such as "command 01_migrate" or "file /etc/app.conf". It is filled in
	// from the command that was running, if any.
	Entry string `json:"entry,omitempty"`
	// Reason is such as "exited with status 3". It may reach the console and a
	// stack's events, so it must quote no output and no content.
	Reason string `json:"reason"`
	// Output is what the entry wrote, of which the end is kept.
	Output string `json:"output,omitempty"`
}

// Summary names the config and the entry, and quotes no output.
func (f Failure) Summary() string {
	return "cfn-init failed" + place(f.Config, f.Entry) + ": " + f.Reason
}

// place completes a sentence about cfn-init.
func place(config, entry string) (text string) {
	if config != "" {
		text = " in config " + config
	}
	if entry != "" {
		text += " at " + entry
	}
	return text
}

// ID is unique within a boot, and sorts as the runs began.
func (r Run) ID() string { return fmt.Sprintf("%020d-%d", r.Start, r.PID) }

func (r Run) file() string { return path.Join(runsDir, r.ID()+".json") }

// Running returns the config and the entry that have begun and not ended.
func (r Run) Running() (config, entry string) {
	for _, span := range r.Spans {
		if span.State != report.Running {
			continue
		}
		if config = span.Config; span.Command != "" {
			entry = "command " + span.Command
		}
	}
	return config, entry
}

func runFiles(h host.Host) []string {
	return slices.DeleteFunc(h.List(runsDir), func(name string) bool { return !strings.HasSuffix(name, ".json") })
}

// Runs returns the latest runs of this boot, oldest first, less any that cannot be read.
func Runs(h host.Host) (runs []Run) {
	read := func(name string) (run Run, ok bool) {
		err := load(h, path.Join(runsDir, name), &run)
		return run, err == nil && run.Version > 0
	}
	for _, name := range runFiles(h) {
		run, ok := read(name)
		if ok && run.State == report.Running && !isAlive(run.PID) {
			// It may have ended since it was read.
			run, ok = read(name)
			run.Killed = run.State == report.Running
		}
		if ok {
			runs = append(runs, run)
		}
	}
	return runs
}
