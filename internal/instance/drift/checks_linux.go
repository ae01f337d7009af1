package drift

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/user"
	"sync"
	"time"

	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/instance/check"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/kube"
	"github.com/liftoff/liftoff/internal/instance/settings"
)

const (
	// A check that fails is tried again for checkPatience, and for startPatience
	// while the machine or the check's unit is starting.
	checkPatience = time.Second
	startPatience = 30 * time.Second
	checkInterval = 500 * time.Millisecond
)

func (v verification) runChecks(ctx context.Context) []report.DriftItem {
	items := make([]report.DriftItem, len(v.plan.Checks))
	var running sync.WaitGroup
	for i, c := range v.plan.Checks {
		running.Go(func() { items[i] = v.runCheck(ctx, c, i+1) })
	}
	running.Wait()
	return items
}

func (v verification) runCheck(ctx context.Context, c plan.Check, number int) report.DriftItem {
	item := report.DriftItem{Kind: kindCheck, Name: checkName(c, number), Status: report.NotChecked}
	switch {
	case !v.host.IsLive():
		item.Detail = notRunning
	case v.journal.Report.Verdict != report.Success && v.journal.Report.Entry(report.Stage, "checks").State != report.Done:
		item.Detail = "the boot failed before the checks held"
	case v.journal.InWarmPool:
		item.Detail = "the instance is in a warm pool"
	default:
		switch err := v.await(ctx, c); {
		case err == nil:
			item.Status = report.InSync
		case isFinal(err):
			item.Detail = redact.URLs(err.Error())
		default:
			item.Status = report.Modified
			item.Differences = []report.Difference{{Property: "result", Expected: "it holds", Actual: redact.URLs(err.Error())}}
		}
	}
	return item
}

// isFinal is for a question that was refused, which says nothing of the machine.
func isFinal(err error) bool { return kube.Final(err) || errors.Is(err, check.ErrFinal) }

func (v verification) await(ctx context.Context, c plan.Check) error {
	for began := time.Now(); ; {
		err := v.try(ctx, c)
		spent := time.Since(began)
		if err == nil || isFinal(err) || spent >= startPatience || spent >= checkPatience && !v.isStarting(ctx, c) || !wait.Sleep(ctx, checkInterval) {
			return err
		}
	}
}

// isStarting takes an active unit to be, since its check fails only until it has stayed up.
func (v verification) isStarting(ctx context.Context, c plan.Check) bool {
	activity := func(unit string) host.Activity {
		found, _ := v.host.Systemd.Activity(ctx, unit) // With no answer there is nothing to wait for.
		return found
	}
	if c.Unit != "" {
		if own := activity(check.UnitName(c.Unit)); own.Busy() || own.State == "active" {
			return true
		}
	}
	return activity("multi-user.target").Busy() || activity("cloud-final.service").Busy()
}

func (v verification) try(ctx context.Context, c plan.Check) error {
	if c.Command != "" {
		return v.tryCommand(ctx, c)
	}
	return check.Prober{Host: v.host, Transport: settings.Transport(v.plan.Proxy), AWS: v.aws, Instance: v.journal.Report.Instance}.Try(ctx, c)
}

// tryCommand keeps no log, unlike the agent, and shows no output, which may hold a secret.
func (v verification) tryCommand(ctx context.Context, c plan.Check) error {
	limit := cmp.Or(time.Duration(c.Timeout), check.CommandLimit)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	env := append(v.plan.Proxy.Environment(), "INSTANCE_ID="+v.journal.Report.Instance)
	if account, err := user.Current(); err == nil {
		env = append(env, "HOME="+account.HomeDir, "USER="+account.Username, "LOGNAME="+account.Username)
	}
	// sudo and cron each bring a PATH of their own.
	env = append(env, "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL=")
	for name, value := range v.plan.Env {
		env = append(env, name+"="+value.Text)
	}
	_, err := v.host.Run(ctx, host.Tool{Args: []string{"/bin/bash", "-o", "errexit", "-o", "pipefail", "-c", c.Command}, Env: env})
	switch failure, failed := errors.AsType[*host.ToolError](err); {
	case failed && ctx.Err() != nil:
		return fmt.Errorf("it timed out after %s", limit)
	case failed && failure.Status > 0:
		return fmt.Errorf("it exited with status %d", failure.Status)
	}
	return err
}

func checkName(c plan.Check, number int) string {
	switch {
	case c.Unit != "":
		return "unit " + c.Unit
	case c.HTTP.IsSet():
		return "http " + redact.URLs(c.HTTP.Text)
	case c.TCP.IsSet():
		return "tcp " + c.TCP.Text
	case c.TargetGroup.IsSet():
		return "target_group " + c.TargetGroup.Text
	case c.NodeReady:
		return "node_ready"
	case c.NodeRegistered:
		return "node_registered"
	}
	if program := shell.FirstProgram(c.Command); program != "" {
		return fmt.Sprintf("%d (%s)", number, logtail.Shorten(program, 60))
	}
	return fmt.Sprintf("%d (command)", number)
}
