//go:build linux

package agent

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/liftoff/liftoff/internal/aws/secrets"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/verdict"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

// errSiblingFailed stops the steps that are running when another has failed.
var errSiblingFailed = errors.New("another step failed")

// runSteps starts each step as soon as those that it needs are done.
func (a *agent) runSteps(outer context.Context) error {
	ctx, stopRest := context.WithCancelCause(outer)
	defer stopRest(nil)
	ended := make(chan error)
	started, running := map[string]bool{}, 0
	var result error
	for {
		for i, s := range a.plan.Steps {
			if result == nil && !started[s.Name] && !a.rebootDue() && !a.isDone(s.Name) && a.isDone(a.plan.Needs(i)...) {
				started[s.Name] = true
				running++
				go func() { ended <- guarded(a.log, func() error { return step{a, s}.complete(ctx) }) }()
			}
		}
		if running == 0 {
			break
		}
		err := <-ended
		running--
		if err != nil && (result == nil || errors.Is(result, verdict.ErrPaused)) && !errors.Is(err, errSiblingFailed) {
			result = err
			stopRest(errSiblingFailed)
		}
	}
	if result == nil && a.rebootDue() {
		return a.reboot(outer)
	}
	return result
}

func (a *agent) isDone(steps ...string) bool {
	return !slices.ContainsFunc(steps, func(name string) bool { return a.journal.Entry(report.Step, name).State != report.Done })
}

// rebootDue holds from the end of a step with reboot: true until the next boot,
// even if the agent is restarted in between.
func (a *agent) rebootDue() (due bool) {
	a.journal.Amend(func(j *journal.Journal) { due = j.RebootEnds == j.Boot })
	return due
}

func (a *agent) reboot(ctx context.Context) error {
	a.announce("rebooting, as the user data has asked")
	if err := a.host.Systemd.Reboot(ctx); err != nil && ctx.Err() == nil && a.shutdown(ctx) == host.StayingUp {
		return verdict.Failf(rule.StepFailed, "cannot reboot: %v", err)
	}
	<-ctx.Done()
	return a.cutShort(ctx, "the reboot that was asked for was pending", nil)
}

// fetchSecrets holds each secret that a step names, in memory only. Those of
// finished steps are fetched too, so that later output is still masked.
func (a *agent) fetchSecrets(ctx context.Context) error {
	needed := map[string]bool{}
	for _, s := range a.plan.Steps {
		for _, name := range s.Secrets {
			needed[name] = needed[name] || !a.isDone(s.Name)
		}
	}
	a.jobs.secrets = a.fileSecrets.all()
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		value, err := secrets.Fetch(ctx, a.aws, a.plan.Secrets[name])
		switch {
		case err == nil:
			a.jobs.secrets[name] = value
		case ctx.Err() != nil:
			return a.cutShort(ctx, "secret "+name+" was being fetched: "+err.Error(), nil)
		case needed[name]:
			return verdict.Failf(rule.SecretUnavailable, "cannot fetch secret %s: %v", name, err)
		}
	}
	return nil
}
