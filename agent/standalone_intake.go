//go:build linux

package agent

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/format/ccsubset"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/verdict"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/internal/instance/cloudinit"
	"github.com/liftoff/liftoff/internal/instance/fetch"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/instance/standalone"
	"github.com/liftoff/liftoff/mime"
)

const (
	includeLimit = time.Minute
	hostnameItem = "local-hostname"
)

// readStages gathers all that the stages need, and changes nothing but the agent's own files.
func (a *agent) readStages(ctx context.Context) (*stages, error) {
	s := &stages{agent: a}
	instance, launchIndex, err := s.describeInstance(ctx)
	image, findings := cloudinit.ImageConfig(a.host)
	if err == nil {
		work, problems := ccsubset.ReadUserData(a.journal.UserData, yamlx.InFile("user data"), ccsubset.Instance{
			Fetch: func(url string) ([]byte, error) { return s.include(ctx, url) }, LaunchIndex: launchIndex, Image: image})
		s.parts, findings = work, append(findings, problems...)
	}
	s.machine = &standalone.Machine{
		Toolbox:  host.Toolbox{Host: a.host, Env: a.plan.Proxy.Environment(), Waiting: func(what string) { s.waitingFor.Store(&what) }},
		Instance: instance, Settings: s.parts.Settings, Console: console{a.host},
		SSHDReleased: func() bool { return a.restarted || a.released.Load() },
	}
	// Boothooks and bootcmd come before the disks, and may block IMDS.
	for _, item := range s.machine.MappedDevices() {
		if err == nil {
			_, err = s.optionalMetadata(ctx, item)
		}
	}
	if ctx.Err() != nil {
		return nil, a.cutShort(ctx, "the metadata and includes were being fetched", nil)
	} else if err != nil {
		return nil, verdict.Failf(rule.UserDataUnread, "%v", err)
	}
	s.list, s.findings = s.machine.Stages(s.parts.Programs), cloudinit.FromDiags(findings)
	return s, nil
}

func (s *stages) describeInstance(ctx context.Context) (_ standalone.Instance, launchIndex string, err error) {
	instance := standalone.Instance{ID: s.journal.Report.Instance, Metadata: s.optionalMetadata}
	read := func(item string) (value string) {
		if err == nil {
			value, err = s.optionalMetadata(ctx, item)
		}
		return value
	}
	// A VPC with several domain names lists the name under each.
	instance.Hostname, _, _ = strings.Cut(read(hostnameItem), " ")
	for line := range strings.Lines(read("public-keys/")) {
		index, _, _ := strings.Cut(line, "=")
		for key := range strings.Lines(read("public-keys/" + index + "/openssh-key")) {
			instance.Keys = append(instance.Keys, strings.TrimSpace(key))
		}
	}
	launchIndex = read("ami-launch-index")
	return instance, launchIndex, err
}

// optionalMetadata asks IMDS for an item once for each instance.
func (s *stages) optionalMetadata(ctx context.Context, item string) (string, error) {
	value, known := "", false
	s.journal.Amend(func(j *journal.Journal) { value, known = j.Metadata[item] })
	if known {
		return value, nil
	}
	value, err := s.metadata.Metadata(ctx, item)
	if err != nil && !errors.Is(err, awsapi.ErrNoMetadata) {
		return "", err
	}
	s.journal.Amend(func(j *journal.Journal) {
		if j.Metadata == nil {
			j.Metadata = map[string]string{}
		}
		j.Metadata[item] = value
	})
	return value, nil
}

// include fetches a URL once for each instance, so that every boot has the same parts.
func (s *stages) include(ctx context.Context, url string) ([]byte, error) {
	stored := fmt.Sprintf("%s/includes/%x", journal.InstanceDir(s.journal.Report.Instance), sha256.Sum256([]byte(url)))
	data, err := s.host.ReadFile(stored)
	if err == nil {
		return data, nil
	}
	if path, local := strings.CutPrefix(url, "file://"); local || strings.HasPrefix(url, "/") {
		data, err = s.host.ReadGuarded(path)
	} else {
		ctx, cancel := context.WithTimeout(ctx, includeLimit)
		defer cancel()
		err = fetch.Read(ctx, s.aws, url, func(body io.Reader) (err error) {
			// One byte more lets the reader of the parts refuse it.
			data, err = io.ReadAll(io.LimitReader(body, mime.MaxInput+1))
			return err
		})
	}
	if err != nil {
		return nil, errors.New(redact.URLs(url + ": " + err.Error()))
	}
	return data, s.host.WriteFile(stored, data, 0o600)
}
