//go:build linux

package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/cloudinit"
	"github.com/liftoff/liftoff/internal/instance/install"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

const (
	// contactLimit ends the wait for IMDS. Without it nobody can be told anything.
	contactLimit = time.Hour
	// contactRound is how long IMDS gets before other ways to know the instance.
	contactRound = 3 * time.Second
	// networkWait is how long it gets where nothing shows that the network is up.
	networkWait = 15 * time.Second

	// assetTag is where Nitro's firmware names the instance.
	assetTag = "/sys/class/dmi/id/board_asset_tag"
)

// ErrNotEC2 means that the instance metadata service never answered.
var ErrNotEC2 = errors.New("this does not seem to be an EC2 instance")

// identify finds out which instance this is, and opens its journal.
func (a *agent) identify(ctx context.Context) error {
	// A damaged copy is no loss: the stored journal is read instead.
	if j, _ := journal.ThisBoot(a.host); j != nil {
		// The stack's clock has run on during a pause.
		a.keep(j, install.PausedFor(a.host))
		a.restarted = true
		_ = a.journal.Record(func(j *journal.Journal) {
			if j.Running {
				j.Crashes++
			}
			j.Running = true
		})
		return nil
	}
	for {
		round, cancel := context.WithTimeout(ctx, contactRound)
		j, err := a.contact(round)
		if err == nil {
			cancel()
			return a.beginBoot(j)
		}
		<-round.Done()
		cancel()
		if _, unreachable := errors.AsType[*awsapi.MetadataError](err); !unreachable || ctx.Err() != nil {
			return err
		}
		// The user data may have blocked IMDS for good in an earlier boot.
		if j := a.journalWithoutIMDS(); j != nil {
			return a.beginBoot(j)
		}
		if time.Since(a.started) > contactLimit {
			return fmt.Errorf("%w: %w", ErrNotEC2, err)
		}
		a.log.Debug("no contact yet", "error", err)
	}
}

// journalWithoutIMDS never goes by the disk alone, which may be a clone's.
func (a *agent) journalWithoutIMDS() *journal.Journal {
	id := cloudinit.InstanceID(a.host)
	if id == cloudinit.FallbackID || id == "" && time.Since(a.started) >= networkWait {
		tag, _ := a.host.ReadFile(assetTag)
		id = strings.TrimSpace(string(tag))
	}
	if id == "" {
		return nil
	}
	if j, _ := journal.Load(a.host, id); j != nil && (!j.Abridged || j.IsSettled()) {
		return j
	}
	return nil
}

// contact returns the journal of the instance that IMDS names.
func (a *agent) contact(ctx context.Context) (*journal.Journal, error) {
	instance, err := a.metadata.Instance(ctx)
	if err != nil {
		return nil, err
	}
	userData, err := a.metadata.UserData(ctx)
	if err != nil {
		return nil, err
	}
	j, damaged := journal.Load(a.host, instance.ID)
	switch {
	case errors.Is(damaged, journal.ErrTooNew):
		return nil, damaged
	case j == nil:
		j = journal.New(instance.ID)
		j.UserData = userData
		if a.damage = damaged; damaged == nil && cloudinit.SetUpEarlier(a.host, instance.ID) {
			j.Adopt("cloud-init set this instance up in an earlier boot, of which there is no journal")
		} else if journal.Settled.IsSet(a.host, instance.ID) {
			j.Adopt("one was reached in an earlier boot, and its journal has been cleaned away or lost")
		} else if inactive := damaged == nil && !cloudinit.Active(ctx, a.host); inactive && cloudinit.HasRunFor(a.host, instance.ID) {
			j.Adopt("cloud-init set this instance up before it was disabled")
		} else {
			// Under a trial root, the system's tools would change this machine.
			j.Standalone = inactive && a.host.IsLive()
		}
	case j.Abridged:
		j.UserData, j.Abridged = userData, false
		j.Report.Note("the user data has removed or hidden " + journal.InstancesDir + ", so the agent went by its spare journal")
	case !j.Report.Adopted && string(userData) != string(j.UserData):
		j.Report.Note(journal.EditedNote)
	}
	if _, known := j.Metadata[hostnameItem]; known {
		// It can be changed while the instance is stopped.
		if name, err := a.metadata.Metadata(ctx, hostnameItem); err == nil {
			j.Metadata[hostnameItem] = name
		}
	}
	// This caches the role's keys, in case the user data goes on to block IMDS.
	a.metadata.HasRole(ctx)
	// The documents are signed anew when a stopped instance starts.
	identity, err := a.metadata.Identity(ctx)
	j.Identity = journal.Identity(identity)
	// A report that has its verdict stays as it was sent.
	if err == nil && (!j.IsSettled() || j.Report.Adopted) {
		a.noteOrigin(ctx, j)
	}
	return j, err
}

// keep makes j the agent's journal. Its running time gains that of this start, and spent.
func (a *agent) keep(j *journal.Journal, spent time.Duration) {
	a.jobs = jobs{host: a.host, instance: j.Report.Instance}
	a.journal = journal.NewRecorder(j, spent+time.Since(a.started), a.host, a.clock, a.log)
}

func (a *agent) beginBoot(j *journal.Journal) error {
	a.keep(j, a.downloadTime())
	// If this fails so does the next change, which the verdict then reports.
	_ = a.journal.Record(func(j *journal.Journal) {
		j.Running = true
		if j.Boot++; j.Boot == 1 && !j.Report.Adopted {
			j.ReserveSpace(a.host)
			j.Report.Record(report.Entry{Kind: report.Stage, Name: "detect", State: report.Done, End: a.journal.Now()})
		}
	})
	_ = j.MarkCurrent(a.host)
	return nil
}

// downloadTime is what the boothook has spent of the deadline in this boot.
func (a *agent) downloadTime() time.Duration {
	// A baked agent has no such file.
	text, _ := a.host.ReadFile(journal.DownloadSeconds)
	spent, _ := time.ParseDuration(strings.TrimSpace(string(text)) + "s")
	return max(spent, 0)
}
