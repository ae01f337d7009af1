//go:build linux

package install

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/instance/files"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

const (
	// EnvFile is the plan's proxy and env, for scripts to source.
	EnvFile = "/etc/liftoff/env"

	startWait     = 20 * time.Second
	startAttempts = 3
	contactWait   = 10 * time.Second
	contactPoll   = 5 * time.Millisecond
)

// FromBoothook does the boothook's work on an instance that has the binary: it
// writes EnvFile before any script needs it, and sees that the agent runs.
func FromBoothook(ctx context.Context, h host.Host, instanceID string, boothook []byte) error {
	if j, _ := journal.Load(h, instanceID); j != nil && (j.Standalone || j.IsSettled()) {
		return nil
	}
	// A plan that cannot be read is the agent's to report.
	if p, err := plan.FromBoothook(boothook); err == nil && !p.IsStub() {
		if err := prepareForScripts(ctx, h, instanceID, p); err != nil {
			return err
		}
	}
	if !h.Exists(unitFile) || !h.Exists(Binary) {
		if err := Agent(h); err != nil {
			return err
		}
		if err := h.Systemd.Reload(ctx); err != nil {
			return err
		}
	}
	// An agent whose unit has been masked resumes under another.
	if err := startAgent(ctx, h.Systemd); err != nil && !h.Exists(resumeFile) {
		return err
	}
	awaitFirstContact(ctx, h)
	return awaitAssets(ctx, h, instanceID, boothook)
}

// prepareForScripts sees to it that they find the plan's env and its files.
func prepareForScripts(ctx context.Context, h host.Host, instanceID string, p plan.Plan) error {
	if err := WriteEnv(h, instanceID, p); err != nil {
		return err
	}
	return files.SetHolds(ctx, h, instanceID, p)
}

// awaitFirstContact holds back later boothooks, one of which may block IMDS.
func awaitFirstContact(ctx context.Context, h host.Host) {
	ctx, cancel := context.WithTimeout(ctx, contactWait)
	defer cancel()
	_ = wait.Poll(ctx, wait.Steady(contactPoll), func() bool {
		j, err := journal.ThisBoot(h)
		return j != nil || err != nil
	})
}

func startAgent(ctx context.Context, systemd host.Systemd) (err error) {
	for range startAttempts {
		attempt, cancel := context.WithTimeout(ctx, startWait)
		err = systemd.Start(attempt, Unit)
		cancel()
		// A start that is queued behind the network will come.
		if err == nil || errors.Is(err, context.DeadlineExceeded) {
			return nil
		}
	}
	return err
}

// WriteEnv leaves the file alone once it is this instance's: the first plan holds.
func WriteEnv(h host.Host, instanceID string, p plan.Plan) error {
	text := fmt.Sprintf("# The env of the plan for %q. Written by liftoff.\n", instanceID)
	if old, _ := h.ReadFile(EnvFile); strings.HasPrefix(string(old), text) {
		return nil
	}
	for _, variable := range p.Proxy.Environment() {
		name, value, _ := strings.Cut(variable, "=")
		text += "export " + name + "=" + shell.Quote(value) + "\n"
	}
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		text += "export " + name + "=" + shell.Quote(p.Env[name].Text) + "\n"
	}
	return h.WriteFile(EnvFile, []byte(text), 0o644)
}
