//go:build linux

package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/format/verdict"
	"github.com/liftoff/liftoff/internal/instance/check"
	"github.com/liftoff/liftoff/internal/instance/kube"
	"github.com/liftoff/liftoff/internal/instance/supervise"
)

const (
	firstCheckPause = 100 * time.Millisecond
	maxCheckPause   = 2 * time.Second
	// commandLimit ends one try of a command check, so that the next can come.
	commandLimit = time.Minute
)

func (a *agent) runChecks(ctx context.Context) error {
	if len(a.plan.Checks) == 0 {
		return nil
	}
	return a.journal.AsStage("checks", func() error { return a.awaitChecks(ctx) })
}

// awaitChecks tries every check in each round: they must all hold at once.
func (a *agent) awaitChecks(ctx context.Context) error {
	a.announce("waiting for the checks")
	started := time.Now()
	seen := make([]error, len(a.plan.Checks))
	for pause := firstCheckPause; ; pause = min(pause*3/2, maxCheckPause) {
		a.tryChecks(ctx, seen)
		waiting := -1
		for i, c := range slices.Backward(a.plan.Checks) {
			if seen[i] == nil {
				continue
			}
			if kube.Final(seen[i]) {
				return verdict.Failf(verdict.RuleCheck, "%s cannot hold: %s", describeCheck(c, i), a.mask(seen[i].Error()))
			}
			if waiting = i; c.Timeout > 0 && time.Since(started) >= time.Duration(c.Timeout) {
				cause := verdict.Failf(verdict.RuleCheck, "%s did not hold within %s: %s", describeCheck(c, i), c.Timeout, a.mask(seen[i].Error()))
				cause.LogTail = a.checkTail(ctx, i)
				return cause
			}
		}
		if waiting < 0 {
			return nil
		}
		if !wait.Sleep(ctx, pause) {
			doing := fmt.Sprintf("%s did not hold: %s", describeCheck(a.plan.Checks[waiting], waiting), a.mask(seen[waiting].Error()))
			return a.cutShort(ctx, doing, a.checkTail(ctx, waiting))
		}
	}
}

// tryChecks keeps what was seen before where ctx cuts a try short, as it says more.
func (a *agent) tryChecks(ctx context.Context, seen []error) {
	var trying sync.WaitGroup
	for i := range a.plan.Checks {
		trying.Go(func() {
			if err := a.tryCheck(ctx, i); ctx.Err() == nil || seen[i] == nil {
				seen[i] = err
			}
		})
	}
	trying.Wait()
}

func (a *agent) tryCheck(ctx context.Context, i int) error {
	switch c := a.plan.Checks[i]; {
	case c.Unit != "":
		return check.Unit(ctx, a.host.Systemd, c.Unit)
	case c.HTTP.IsSet():
		return check.HTTP(ctx, a.proxy, c.HTTP.Text)
	case c.TCP.IsSet():
		return check.TCP(ctx, c.TCP.Text)
	case c.NodeReady:
		return kube.Ready(ctx, a.host, a.proxy)
	case c.NodeRegistered:
		return kube.Registered(ctx, a.host, a.proxy)
	default:
		job, err := a.job(checkName(i), "", nil)
		if job.Interpreter, job.Timeout = strictShell, cmp.Or(time.Duration(c.Timeout), commandLimit); err == nil {
			err = writeProgram(job.Program, c.Command)
		}
		if err == nil {
			err = supervise.Run(ctx, job)
		}
		if err != nil {
			return fmt.Errorf("it %w", err)
		}
		return nil
	}
}

// checkName cannot be a step's name, with which it shares folders.
func checkName(i int) string { return "check@" + strconv.Itoa(i+1) }

func describeCheck(c plan.Check, i int) string {
	switch {
	case c.Unit != "":
		return "the check of unit " + c.Unit
	case c.NodeReady:
		return "the check node_ready"
	case c.NodeRegistered:
		return "the check node_registered"
	case c.Command != "":
		if program := shell.FirstProgram(c.Command); program != "" {
			return fmt.Sprintf("check %d (%s)", i+1, logtail.Shorten(program, 60))
		}
		return fmt.Sprintf("check %d", i+1)
	}
	return "the check of " + redact.URLs(c.HTTP.Text+c.TCP.Text)
}

// checkTail is a command's output, or the end of a unit's journal.
func (a *agent) checkTail(ctx context.Context, i int) []string {
	c := a.plan.Checks[i]
	unit := c.Unit
	if c.NodeReady || c.NodeRegistered {
		unit = kubelet
	}
	if unit == "" || !a.host.IsLive() {
		return a.tail(checkName(i))
	}
	return a.journalTail(ctx, "--unit="+check.UnitName(unit))
}
