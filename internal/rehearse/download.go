package rehearse

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/author/agentfile"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/s3url"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/install"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

const (
	mirrorPort = 8171
	// mirrorURL stands for an https URL of the agent, which a guest with no network cannot reach.
	mirrorURL = "http://127.0.0.1:8171/liftoff"
)

// Baking says whether the image gets this program as its agent before the boot.
type Baking int

// The choices.
const (
	// BakeUnlessDownloaded leaves the agent out if the user data says where to get it.
	BakeUnlessDownloaded Baking = iota
	Bake
	NeverBake
)

// download is how the guest comes by its agent, if the image has none.
type download struct {
	wanted bool
	// mirrored is what mirrorURL serves.
	mirrored []byte
	notes    []string
}

// adaptDownload puts the agent where the boothook will look for it.
func (r *Rehearsal) adaptDownload() error {
	switch baking := r.config.Baking; {
	case baking == NeverBake && r.plan.Version == 0:
		return errors.New("--without-agent is for user data that liftoff has built for the agent, and this has no plan")
	case baking == NeverBake && r.config.Standalone:
		return errors.New("without cloud-init nothing downloads the agent, so --standalone cannot go with --without-agent")
	case baking == Bake, baking == BakeUnlessDownloaded && (r.plan.Agent == plan.Agent{} || r.config.Standalone):
		return nil
	}
	wanted := r.plan.Agent.For(runtime.GOARCH)
	if r.config.Published != nil && r.config.Baking != NeverBake && !wanted.URL.IsSet() {
		r.notes = append(r.notes, "the app has no agent for "+runtime.GOARCH+", which this machine is, so this liftoff was baked in and the download was not tried")
		return nil
	}
	r.download.wanted = true
	object, err := s3url.Parse(wanted.URL.Text)
	inS3 := err == nil
	// Nothing stands in for an agent that the deployment is to upload: if it is missing, so it would be there.
	if _, given := r.config.Objects[object]; r.isPublishedTo(object.Bucket) || !wanted.URL.IsSet() || given || !inS3 && r.config.Online && strings.HasPrefix(wanted.URL.Text, "https:") {
		return nil
	}
	file, err := r.agentFile(wanted)
	if err != nil {
		return err
	}
	if inS3 {
		r.config.Objects[object] = file
		return nil
	}
	r.download.notes = append(r.download.notes, "a stand-in served the agent, so its URL was not tried; --online tries an https one")
	url := mirrorURL
	if wanted.IsPacked() {
		url += plan.PackedSuffix
	}
	r.download.mirrored, wanted.URL = file, plan.Value{Text: url}
	return nil
}

// agentFile is the file with the wanted digest or else, with the digest changed, this program.
func (r *Rehearsal) agentFile(wanted *plan.Download) ([]byte, error) {
	served := func(program *agentfile.Program) []byte {
		if !wanted.IsPacked() {
			return program.Data
		}
		return program.Pack(func() { fmt.Fprintln(r.config.Progress, "packing", program.Path) })
	}
	if program, err := agentfile.Find(r.config.Agents, runtime.GOARCH); err == nil {
		if file := served(program); strings.EqualFold(plan.Digest(file), wanted.SHA256.Text) {
			return file, nil
		}
	} else if r.config.Agents != "" {
		return nil, fmt.Errorf("--agents: %w", err)
	}
	self, err := agentfile.Self()
	if err != nil {
		return nil, err
	}
	file := served(self)
	if digest := plan.Digest(file); !strings.EqualFold(digest, wanted.SHA256.Text) {
		r.download.notes = append(r.download.notes, fmt.Sprintf("the agent that the user data names (sha256 %.12s) is not to be had here, so this liftoff took its place; "+
			"--agents DIR or --s3 URL=FILE gives the real one", wanted.SHA256.Text))
		wanted.SHA256 = plan.Value{Text: digest}
	}
	return file, nil
}

func (r *Rehearsal) serveMirror(w http.ResponseWriter, _ *http.Request) {
	_, _ = w.Write(r.download.mirrored) // A client that has left is its own concern.
}

// hurryDenial spares the minute for which a boothook waits for a right that may be late. Here it cannot be.
func (r *Rehearsal) hurryDenial(boothook []byte) []byte {
	object, err := s3url.Parse(r.plan.Agent.For(runtime.GOARCH).URL.Text)
	if err != nil || !r.download.wanted || r.role().Allows("s3:GetObject", fakeaws.ObjectARN(partition, object.Bucket, object.Key)) {
		return boothook
	}
	r.download.notes = append(r.download.notes, "an instance would try the download for a minute before it gives up")
	return regexp.MustCompile(`(?m)^pauses=.*$`).ReplaceAll(boothook, []byte("pauses=1"))
}

// checkImage gives up the download, unless it was asked for, on an image where none would happen.
func (r *Rehearsal) checkImage(disk host.Host) (err error) {
	if !r.download.wanted {
		return nil
	}
	switch {
	case r.config.Standalone:
		err = errors.New("--without-agent: this image has no cloud-init, so nothing would download the agent")
	case disk.Exists(install.Binary):
		err = errors.New("--without-agent: this image has " + install.Binary)
	}
	if err != nil && r.config.Baking != NeverBake {
		r.download = download{}
		return nil
	}
	return err
}

// boothookVerdict is the report that the boothook's own FAILURE amounts to, once it has told whom it could.
func (r *Rehearsal) boothookVerdict(began time.Time) (boot report.Report, reached bool) {
	cause, err := r.Guest.ReadFile(journal.BoothookFailure(r.instance.ID()))
	if err != nil || len(cause) == 0 {
		return boot, false
	}
	if r.boothookFailedAt.IsZero() {
		r.boothookFailedAt = time.Now()
	}
	boot = report.Report{Version: report.Version, Instance: r.instance.ID(), Elapsed: report.InSeconds(r.boothookFailedAt.Sub(began))}
	boot.Fail(report.Finding{Rule: rule.BoothookFailed.ID, Summary: strings.TrimSpace(string(cause))})
	// A target that refuses would be tried for minutes.
	return boot, !r.isWaiting() || len(r.refusals()) > 0 || r.cloudInitHasEnded() || time.Since(r.boothookFailedAt) > startLimit
}

func (r *Rehearsal) cloudInitHasEnded() bool {
	_, err := r.Guest.ReadFile("/run/cloud-init/result.json")
	return err == nil
}

// agentIsOverdue allows for a download, which ends only with the boothook.
func (r *Rehearsal) agentIsOverdue(waited time.Duration) bool {
	if !r.download.wanted {
		return waited > startLimit
	}
	return r.boothookFailedAt.IsZero() && waited > startLimit && (r.cloudInitHasEnded() || waited > r.deadline()+overtime)
}
