//go:build linux

package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/format/verdict"
	"github.com/liftoff/liftoff/internal/instance/check"
	"github.com/liftoff/liftoff/internal/instance/kube"
	"github.com/liftoff/liftoff/internal/instance/supervise"
)

var checkBackoff = wait.Growing(100*time.Millisecond, 1.5, 2*time.Second)

// probe is one of the plan's checks, in the hands of the agent.
type probe struct {
	*agent
	plan.Check

	// number counts from 1. seen is why it did not hold when it was last tried.
	number int
	seen   error
	// asked is when it was last tried.
	asked time.Time
}

func (a *agent) runChecks(ctx context.Context) error {
	if len(a.plan.Checks) == 0 {
		return nil
	}
	// Build refuses the pair, unless one of them comes from the image's defaults.
	if a.plan.Signal.LifecycleHook.IsSet() && slices.ContainsFunc(a.plan.Checks, func(c plan.Check) bool { return c.TargetGroup.IsSet() }) {
		return verdict.Failf(rule.CheckFailed, "the check target_group cannot hold: Auto Scaling registers the instance only once its launch hook is completed")
	}
	return a.journal.AsStage("checks", func() error { return a.awaitChecks(ctx) })
}

// awaitChecks tries every check in each round: they must all hold at once.
func (a *agent) awaitChecks(ctx context.Context) error {
	a.announce("waiting for the checks")
	started := time.Now()
	var probes []*probe
	for i, c := range a.plan.Checks {
		probes = append(probes, &probe{agent: a, Check: c, number: i + 1})
	}
	for retry := 1; ; retry++ {
		tryAll(ctx, probes)
		var waiting *probe
		for _, p := range slices.Backward(probes) {
			if p.seen == nil {
				continue
			}
			if kube.Final(p.seen) || errors.Is(p.seen, check.ErrFinal) {
				return verdict.Failf(rule.CheckFailed, "%s", p.sentence("cannot hold"))
			}
			if waiting = p; p.Timeout > 0 && time.Since(started) >= time.Duration(p.Timeout) {
				cause := verdict.Failf(rule.CheckFailed, "%s", p.sentence("did not hold within "+p.Timeout.String()))
				cause.LogTail = p.tail(ctx)
				return cause
			}
		}
		if waiting == nil {
			return nil
		}
		if !wait.Sleep(ctx, checkBackoff(retry)) {
			return a.cutShort(ctx, waiting.sentence("did not hold"), waiting.tail(ctx))
		}
	}
}

// tryAll keeps what was seen before where ctx cuts a try short, as it says more.
func tryAll(ctx context.Context, probes []*probe) {
	var trying sync.WaitGroup
	for _, p := range probes {
		trying.Go(func() {
			if err := p.try(ctx); ctx.Err() == nil || p.seen == nil {
				p.seen = err
			}
		})
	}
	trying.Wait()
}

func (p *probe) try(ctx context.Context) error {
	// A whole fleet shares the API's rate limit, so the last answer is mostly repeated.
	const askInterval = 3 * time.Second
	switch {
	case p.Command != "":
		return p.tryCommand(ctx)
	case p.TargetGroup.IsSet() && time.Since(p.asked) < askInterval:
		return p.seen
	}
	p.asked = time.Now()
	return check.Prober{Host: p.host, Transport: p.transport, AWS: p.aws, Instance: p.journal.Report.Instance}.Try(ctx, p.Check)
}

func (p *probe) tryCommand(ctx context.Context) error {
	job, err := p.job(p.name(), "", nil)
	if job.Interpreter, job.Timeout = strictShell, cmp.Or(time.Duration(p.Timeout), check.CommandLimit); err == nil {
		err = writeProgram(job.Program, p.Command)
	}
	if err == nil {
		err = supervise.Run(ctx, job)
	}
	if err != nil {
		return fmt.Errorf("it %w", err)
	}
	return nil
}

// name cannot be a step's name, with which it shares folders.
func (p *probe) name() string { return "check@" + strconv.Itoa(p.number) }

func (p *probe) sentence(how string) string {
	return p.describe() + " " + how + ": " + p.jobs.mask(p.seen.Error())
}

func (p *probe) describe() string {
	switch {
	case p.Unit != "":
		return "the check of unit " + p.Unit
	case p.TargetGroup.IsSet():
		return "the check of target group " + p.TargetGroup.Text
	case p.NodeReady:
		return "the check node_ready"
	case p.NodeRegistered:
		return "the check node_registered"
	case p.Command != "":
		if program := shell.FirstProgram(p.Command); program != "" {
			return fmt.Sprintf("check %d (%s)", p.number, logtail.Shorten(program, 60))
		}
		return fmt.Sprintf("check %d", p.number)
	}
	return "the check of " + redact.URLs(p.HTTP.Text+p.TCP.Text)
}

// tail is a command's output, or the end of a unit's journal.
func (p *probe) tail(ctx context.Context) []string {
	unit := p.Unit
	if p.NodeReady || p.NodeRegistered {
		unit = kubelet
	}
	if unit == "" || !p.host.IsLive() {
		return p.jobs.tail(p.name())
	}
	return p.journalTail(ctx, "--unit="+check.UnitName(unit))
}
