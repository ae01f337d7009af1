//go:build linux

package cfninit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/instance/cfnlog"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/initrecord"
)

// lastMetadata is in initrecord.MetadataDir.
const lastMetadata = "data/metadata.json"

// Build is one run of cfn-init.
type Build struct {
	Host host.Host
	// Metadata is the JSON text of a resource's whole Metadata.
	Metadata []byte
	Call     initrecord.Call
	// Record has been begun, and Run ends it.
	Record *initrecord.Recorder
	// AWS makes the downloads.
	AWS *awsapi.Client
	// Log says what is done, and CommandLog has the output of commands and tools.
	Log, CommandLog *cfnlog.Log
	// Stderr gets the warnings.
	Stderr io.Writer
}

// run is a Build under way.
type run struct {
	Build

	metadata *initmeta.Metadata
	tools    host.Toolbox
	umask    uint32
	secrets  []string
}

// Run checks the metadata and applies the config sets. It stops at the first failure
// and undoes nothing. Its error is fit to print: it has no secret and no output.
func (b Build) Run(ctx context.Context) error {
	r, toolLog := &run{Build: b, umask: currentUmask()}, b.CommandLog.Lines()
	defer toolLog.Close()
	r.tools = host.Toolbox{Host: b.Host, Log: toolLog, Note: r.warn, Waiting: func(what string) { b.Log.Debug("Waiting for " + what) }}
	b.Log.Info("-----------------------Starting build-----------------------")
	if err := r.build(ctx); err != nil {
		return r.fail(err)
	}
	b.Log.Info("-----------------------Build complete-----------------------")
	b.Record.Succeed()
	return nil
}

func (r *run) build(ctx context.Context) error {
	root, findings := initmeta.ParseJSON(cmp.Or(r.Call.File, r.Call.Resource), r.Metadata)
	r.hide(append(initmeta.Secrets(root), redact.InEnv(os.Environ())...))
	metadata, more := initmeta.Read(root)
	r.metadata = metadata
	if err := r.judge(append(findings, more...)); err != nil {
		return err
	}
	if !r.metadata.HasInit {
		r.warn("the metadata has nothing under " + initmeta.InitKey + ", so there is nothing to do")
		return nil
	}
	configs, findings := r.metadata.Expand(r.Call.ConfigSets)
	if err := r.judge(findings); err != nil {
		return err
	}
	if err := r.keepMetadata(); err != nil {
		r.Log.Warn("Cannot keep a copy of the metadata: " + err.Error())
	}
	r.Log.Info("Running configSets: " + strings.Join(r.Call.ConfigSets, ", "))
	for _, config := range configs {
		r.Log.Info("Running config " + config.Name)
		r.Record.BeginConfig(config.Name)
		if err := r.apply(ctx, config); err != nil {
			return err
		}
	}
	return nil
}

// judge gives the warnings, and returns the errors as one.
func (r *run) judge(findings diag.Findings) error {
	var errs []error
	for _, finding := range findings {
		text := finding.Message
		// CloudFormation's text is one line that nobody has written, so the entry's path has to do.
		if finding.Line > 0 && r.Call.File != "" {
			text = finding.Position.String() + ": " + text
		}
		if finding.Hint != "" {
			text += "\n  hint: " + finding.Hint
		}
		if finding.Severity == diag.Error {
			errs = append(errs, errors.New(text))
		} else {
			r.warn(text)
		}
	}
	return errors.Join(errs...)
}

// hide masks the secrets in both logs, and in what the run says of a failure.
func (r *run) hide(secrets []string) {
	slices.Sort(secrets)
	secrets = slices.Compact(secrets)
	r.secrets = append(r.secrets, secrets...)
	r.Log.Hide(secrets...)
	r.CommandLog.Hide(secrets...)
}

// masked is for a package's versions, which may be presigned URLs.
func (r *run) masked(texts []string) (safe []string) {
	for _, text := range texts {
		safe = append(safe, redact.Values(text, r.secrets))
	}
	return safe
}

func (r *run) warn(text string) {
	r.Log.Warn(text)
	fmt.Fprintln(r.Stderr, "Warning:", printable.Text(redact.Values(text, r.secrets)))
}

func (r *run) keepMetadata() error {
	if err := os.MkdirAll(r.Host.Path(path.Dir(initrecord.MetadataDir)), 0o755); err != nil {
		return err
	}
	if err := r.Host.PlaceFolder(initrecord.MetadataDir, 0o700, asMade); err != nil {
		return err
	}
	folder, err := r.Host.OpenFolder(initrecord.MetadataDir, asMade, asMade)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Place(host.File{Path: lastMetadata, Data: r.Metadata, Mode: 0o600, Owner: asMade})
}
