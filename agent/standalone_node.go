//go:build linux

package agent

import (
	"context"
	"time"

	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/verdict"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/instance/standalone"
	"github.com/liftoff/liftoff/mime"
)

const (
	gateLimit = time.Minute

	// nodeadm-run waits while nodeadmHold exists. Both files go with the boot.
	nodeadmHold   = journal.RunDir + "/hold-nodeadm"
	nodeadmDropIn = "/run/systemd/system/" + nodeadmRun + ".d/liftoff-hold.conf"
)

// closeGate runs the plan's boothook, ahead of anything that could fail and so
// release nodeadm-run. Even that of a plan that cannot be read knows the gate.
func (a *agent) closeGate(ctx context.Context) error {
	if a.userData.boothook == nil {
		return nil
	}
	// Being stopped releases nodeadm-run too.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), gateLimit)
	defer cancel()
	gate := standalone.Task{Name: "gate", Frequency: standalone.PerBoot, Repeatable: true, Program: &mime.Part{Body: a.userData.boothook}}
	if err := (task{&stages{agent: a}, gate}).runProgram(ctx); err != nil {
		return verdict.Failf(rule.AgentNotStarted, "the boothook that keeps the node out of its cluster %v", err)
	}
	return nil
}

// holdNodeadm puts nodeadm-run after the final stage, as its unit does under
// cloud-init, on a node that has no gate.
func (a *agent) holdNodeadm(ctx context.Context) error {
	if !a.userData.hasNodeConfig || a.plan.Node || !a.userData.needsCloudInit {
		return nil
	}
	const dropIn = "[Service]\nTimeoutStartSec=0\nExecStartPre=/bin/sh -c 'while [ -e " + nodeadmHold + " ]; do sleep .1; done'\n"
	if err := a.host.WriteFile(nodeadmHold, nil, 0o644); err != nil {
		return err
	}
	if err := a.host.WriteFile(nodeadmDropIn, []byte(dropIn), 0o644); err != nil {
		return err
	}
	return a.host.Systemd.Reload(context.WithoutCancel(ctx))
}
