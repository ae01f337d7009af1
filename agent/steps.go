//go:build linux

package agent

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/journal"
	"github.com/liftoff/liftoff/internal/logtail"
	"github.com/liftoff/liftoff/internal/plan"
	"github.com/liftoff/liftoff/internal/report"
	"github.com/liftoff/liftoff/internal/step"
)

func (a *agent) runSteps(ctx context.Context) error {
	for _, s := range a.plan.Steps {
		switch a.entry(report.Step, s.Name).State {
		case report.Done:
		case "":
			if err := a.runStep(ctx, s); err != nil {
				return err
			}
		default:
			return failf(ruleStep, "step %s was interrupted", s.Name)
		}
	}
	return nil
}

func (a *agent) runStep(ctx context.Context, s plan.Step) error {
	a.announce("running step " + s.Name)
	program := journal.InstanceDir(a.journal.Report.Instance) + "/steps/" + s.Name
	job := step.Job{Program: a.host.Path(program), Dir: a.host.Root, Log: a.host.Path("/var/log/liftoff/" + s.Name + ".log")}
	if s.Run != "" {
		job.Interpreter = []string{"/bin/bash", "-o", "errexit", "-o", "pipefail"}
	}
	job.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "NOTIFY_SOCKET=") })
	for _, name := range slices.Sorted(maps.Keys(a.plan.Env)) {
		job.Env = append(job.Env, name+"="+a.plan.Env[name].Text)
	}
	if err := a.host.WriteFile(program, []byte(s.Run+s.Script), 0o400); err != nil {
		return err
	}
	if err := a.begin(report.Step, s.Name); err != nil {
		return err
	}
	err := step.Run(ctx, job)
	if err == nil {
		return a.end(report.Step, s.Name, report.Done)
	}
	tail := step.Tail(job.Log)
	if ctx.Err() != nil {
		return a.cutShort(ctx, "step "+s.Name+" was running", tail)
	}
	cause := failf(ruleStep, "step %s %v", s.Name, err)
	cause.LogTail, cause.LastOutput = tail, logtail.Last(tail)
	return cause
}
