//go:build linux

package agent

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/liftoff/liftoff/internal/aws/secrets"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/verdict"
	"github.com/liftoff/liftoff/internal/instance/drift"
	"github.com/liftoff/liftoff/internal/instance/files"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

const holdInterval = 50 * time.Millisecond

// fileSecrets are the values that files hold. They are fetched while cloud-init is followed.
type fileSecrets struct {
	lock   sync.Mutex
	values map[string]string
}

func (s *fileSecrets) all() map[string]string {
	s.lock.Lock()
	defer s.lock.Unlock()
	values := map[string]string{}
	maps.Copy(values, s.values)
	return values
}

func (s *fileSecrets) add(name, value string) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.values == nil {
		s.values = map[string]string{}
	}
	s.values[name] = value
}

// hideIn is for the output of a script that has read such a file.
func (s *fileSecrets) hideIn(finding *report.Finding) {
	values := slices.Collect(maps.Values(s.all()))
	if len(values) == 0 {
		return
	}
	finding.Summary, finding.LastOutput = redact.Values(finding.Summary, values), redact.Values(finding.LastOutput, values)
	for i, line := range finding.LogTail {
		finding.LogTail[i] = redact.Values(line, values)
	}
}

// followWithFiles follows cloud-init, and writes files whenever it waits for them.
func (a *agent) followWithFiles(ctx context.Context) error {
	if len(a.plan.Files) == 0 {
		return a.followCloudInit(ctx)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	served := make(chan error, 1)
	go func() {
		err := guarded(a.log, func() error { return a.serveHolds(ctx) })
		if served <- err; err != nil {
			stop()
		}
	}()
	followed := a.followCloudInit(ctx)
	stop()
	if err := <-served; err != nil && !errors.Is(err, verdict.ErrPaused) {
		return err
	}
	if followed == nil {
		files.ForgetScripts(a.host, a.journal.Report.Instance)
	}
	return followed
}

func (a *agent) serveHolds(ctx context.Context) error {
	for _, hold := range []files.Hold{files.BeforeConfig, files.BeforeScripts} {
		// An image whose units have other names passes the first hold by.
		reached := func() bool { return hold.IsReached(a.host) || files.BeforeScripts.IsReached(a.host) }
		if wait.Poll(ctx, wait.Steady(holdInterval), reached) != nil {
			return verdict.ErrPaused
		}
		if err := a.writeFiles(ctx, hold); err != nil {
			return err
		}
		if err := hold.Release(a.host); err != nil {
			return verdict.Failf(rule.FileFailed, "cannot tell cloud-init that the files are in place: %v", err)
		}
	}
	return nil
}

// writeFilesNow is writeFiles for when nothing else goes on, so that later jobs can mask the secrets.
func (a *agent) writeFilesNow(ctx context.Context, hold files.Hold) error {
	err := a.writeFiles(ctx, hold)
	a.jobs.secrets = a.fileSecrets.all()
	return err
}

// writeOtherFiles is for a boot in which nothing has asked for them.
func (a *agent) writeOtherFiles(ctx context.Context) error {
	if err := a.writeFilesNow(ctx, files.BeforeConfig); err != nil {
		return err
	}
	return a.writeFilesNow(ctx, files.BeforeScripts)
}

// writeFiles writes the batch that is due at a hold, once for each instance.
func (a *agent) writeFiles(ctx context.Context, hold files.Hold) error {
	stage := "files"
	batch, late := a.plan.FileBatches()
	if hold == files.BeforeScripts {
		stage, batch = "owned files", late
	}
	if done := a.journal.Entry(report.Stage, stage).State == report.Done; done || len(batch) == 0 {
		for _, file := range batch {
			_ = a.fetchSecretsOf(ctx, file) // They are needed only to mask later output.
		}
		return nil
	}
	writer := files.Writer{
		Toolbox: host.Toolbox{Host: a.host}, AWS: a.aws, Env: a.plan.Env,
		Staging: journal.InstanceDir(a.journal.Report.Instance) + "/download",
	}
	return a.journal.AsStage(stage, func() error {
		for _, file := range batch {
			if err := a.writeFile(ctx, writer, file); err != nil {
				return err
			}
		}
		return nil
	})
}

func (a *agent) writeFile(ctx context.Context, writer files.Writer, file plan.File) error {
	a.announce("writing " + file.Path)
	var unpacked files.Members
	writer.Unpacked = &unpacked
	err := a.fetchSecretsOf(ctx, file)
	if err == nil {
		if err = writer.Write(ctx, a.plan.Located(file), a.fileSecrets.all()); err != nil {
			err = verdict.Failf(rule.FileFailed, "file %s %v", file.Path, err)
		}
	}
	if err == nil && file.Extract {
		// Without them liftoff verify only looks at the folder.
		_ = drift.KeepMembers(a.host, a.journal.Report.Instance, file, unpacked.Files, unpacked.Links)
	}
	if err != nil && ctx.Err() != nil {
		return a.cutShort(ctx, "file "+file.Path+" was being fetched or written", nil)
	}
	return err
}

func (a *agent) fetchSecretsOf(ctx context.Context, file plan.File) error {
	for _, name := range file.SecretNames() {
		if _, fetched := a.fileSecrets.all()[name]; fetched {
			continue
		}
		value, err := secrets.FetchForFile(ctx, a.aws, a.plan.Secrets[name])
		if err != nil {
			return verdict.Failf(rule.SecretUnavailable, "cannot fetch secret %s for file %s: %v", name, file.Path, err)
		}
		a.fileSecrets.add(name, value)
	}
	return nil
}
