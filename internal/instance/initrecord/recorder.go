package initrecord

import (
	"cmp"
	"context"
	"os"
	"path"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/host"
)

const (
	// maxRuns keeps a hook that fails at every poll from filling /run.
	maxRuns         = 100
	maxReasonLength = 500
)

// Recorder writes down one run of cfn-init. What it cannot write, as for a user
// other than root, it drops. It is not safe for concurrent use.
type Recorder struct {
	host     host.Host
	run      Run
	declared []DeclaredConfig
}

// Begin starts the record. Call it before fetching the metadata, since that can fail too.
func Begin(h host.Host, call Call) *Recorder {
	earlier := runFiles(h)
	for _, name := range earlier[:max(len(earlier)-maxRuns+1, 0)] {
		_ = h.Remove(path.Join(runsDir, name))
	}
	r := &Recorder{host: h, run: Run{Call: call, Version: Version, Origin: startedBy(h), PID: os.Getpid(), Start: Uptime(), State: report.Running}}
	r.save()
	return r
}

// startedBy knows a hook by the variables that either cfn-hup, ours or AWS's, gives an action.
func startedBy(h host.Host) Origin {
	for _, side := range []string{"CFN_OLD_", "CFN_NEW_"} {
		for _, value := range []string{"METADATA", "PHYSICAL_RESOURCE_ID", "LAST_UPDATED"} {
			if _, set := os.LookupEnv(side + value); set {
				return FromHook
			}
		}
	}
	if inLoginSession(h) {
		return FromLogin
	}
	return FromBoot
}

func (r *Recorder) save() { _ = store(r.host, r.run.file(), r.run) }

// BeginConfig starts a config, and ends the one before it.
func (r *Recorder) BeginConfig(name string) {
	r.endSpans(report.Done)
	r.run.Spans = append(r.run.Spans, Span{Config: name, State: report.Running, Start: Uptime()})
	r.declared = append(r.declared, DeclaredConfig{Source: r.run.Source(), Config: name})
	r.save()
}

// Declare adds to what the running config has put on the machine.
func (r *Recorder) Declare(more Declared) {
	if len(r.declared) > 0 {
		r.declared[len(r.declared)-1].add(more)
	}
}

// BeginCommand starts a command of the running config. Its test is part of it.
func (r *Recorder) BeginCommand(name string) {
	r.EndCommand(Ran)
	config, _ := r.run.Running()
	r.run.Spans = append(r.run.Spans, Span{Config: config, Command: name, State: report.Running, Start: Uptime()})
	r.save()
}

// Outcome is how a command ended without ending the run.
type Outcome int

// The outcomes.
const (
	Ran Outcome = iota
	// Skipped means that the command's test failed.
	Skipped
	// Ignored means that the command failed, and has ignoreErrors.
	Ignored
)

// EndCommand ends the running command. For one that fails the run, call [Recorder.Fail] instead.
func (r *Recorder) EndCommand(outcome Outcome) {
	if len(r.run.Spans) == 0 {
		return
	}
	last := &r.run.Spans[len(r.run.Spans)-1]
	if last.Command == "" || last.State != report.Running {
		return
	}
	if last.State, last.End, last.Ignored = report.Done, Uptime(), outcome == Ignored; outcome == Skipped {
		last.State = report.Skipped
	}
	r.save()
}

// Succeed ends the record of a run that exits 0.
func (r *Recorder) Succeed() { r.end(report.Done) }

// Fail ends the record of a run that exits 1.
func (r *Recorder) Fail(failure Failure) {
	config, entry := r.run.Running()
	r.run.Failure = Failure{
		Config: cmp.Or(failure.Config, config),
		Entry:  redact.URLs(cmp.Or(failure.Entry, entry)),
		Reason: logtail.Shorten(redact.URLs(strings.TrimSpace(failure.Reason)), maxReasonLength),
		Output: lastOutput(failure.Output),
	}
	// A shutdown kills commands and takes the network away, which is no fault of the metadata's.
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if heading, _ := r.host.Systemd.Shutdown(ctx); heading != host.StayingUp {
		r.end(report.Stopped)
		return
	}
	r.end(report.Failed)
}

// lastOutput leaves lines whole, so that the agent can still mask a step's secrets in them.
func lastOutput(output string) string {
	output = redact.URLs(output)
	if cut := len(output) - logtail.Window; cut > 0 {
		output = output[cut:]
		if _, rest, _ := strings.Cut(output, "\n"); strings.TrimSpace(rest) != "" {
			return rest
		}
	}
	return output
}

func (r *Recorder) end(state report.State) {
	r.endSpans(state)
	r.run.State = state
	r.save()
	_ = keepDeclared(r.host, r.declared)
}

func (r *Recorder) endSpans(state report.State) {
	for i := range r.run.Spans {
		if span := &r.run.Spans[i]; span.State == report.Running {
			span.State, span.End = state, Uptime()
		}
	}
}
