//go:build linux

package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/verdict"
	"github.com/liftoff/liftoff/internal/instance/cloudinit"
	"github.com/liftoff/liftoff/internal/instance/delivery"
	"github.com/liftoff/liftoff/internal/instance/files"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/install"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

// holdLimit is how long sshd waits for an agent that cannot reach IMDS, or that is
// held up in a later boot.
const holdLimit = time.Minute

// Options adjust [Run]. Each may be left out.
type Options struct {
	// Root is a folder that stands for /, for trials. The agent keeps its files
	// there and starts steps there, but it is no sandbox: steps run on this machine.
	Root string
	// MetadataEndpoint and Endpoint replace the URLs of IMDS and of every AWS API.
	MetadataEndpoint, Endpoint string
	// Logger gets the agent's progress.
	Logger *slog.Logger
}

// Run does whatever is left to do for this instance. A broken boot is a verdict,
// not an error: Run fails only if it could not identify the instance.
//
// Ending ctx means that the agent is being stopped. Run then records where it
// was, and takes up to half a minute to send a verdict that is already certain.
// On a running system it also has systemd resume whatever is still owed.
//
// An instance that has a launch hook may be taken into a warm pool at any time. On
// a running system, Run watches for that after SUCCESS, until ctx ends.
//
// Each step runs under a second copy of the calling program, which importing
// this package diverts before its main function starts.
func Run(ctx context.Context, options Options) error {
	h, err := host.At(options.Root)
	if err != nil {
		return err
	}
	return newAgent(h, options).run(ctx)
}

type agent struct {
	options Options
	host    host.Host
	log     *slog.Logger
	// metadata is only for IMDS, which the plan's proxy does not concern.
	metadata *awsapi.Client

	clock   wait.Clock
	started time.Time

	// plan includes the image's defaults.
	plan     plan.Plan
	userData userData
	jobs     jobs

	fileSecrets fileSecrets

	// These go through the plan's proxy.
	transport awsapi.Transport
	aws       *awsapi.Client
	courier   *delivery.Courier

	// stages is set once the user data has been read, where there is no cloud-init.
	stages *stages
	// released is whether the agent has said that it is ready, and restarted whether
	// it has run before in this boot. Either has let other units start.
	released  atomic.Bool
	restarted bool

	// journal is set once the instance is known.
	journal *journal.Recorder
	// damage is why an earlier journal could not be read.
	damage error
	// baseline is being recorded from the verdict on.
	baseline sync.WaitGroup
}

func newAgent(h host.Host, options Options) *agent {
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	return &agent{
		options:  options,
		host:     h,
		log:      options.Logger,
		metadata: awsapi.New(awsapi.Config{MetadataEndpoint: options.MetadataEndpoint, Logger: options.Logger}),
		clock:    wait.System{},
	}
}

func (a *agent) run(ctx context.Context) error {
	defer a.ready()
	journal.RestoreMarks(a.host)
	if cloudinit.Active(ctx, a.host) {
		a.ready()
	}
	if !install.SitOutPause(ctx, a.host) {
		return nil
	}
	unlock, alone := awaitOtherAgent(ctx, a.host, a.ready)
	defer unlock()
	if !alone {
		return nil
	}
	a.started = time.Now()
	impatience := time.AfterFunc(holdLimit, a.ready)
	defer impatience.Stop()
	a.announce("waiting for the instance metadata")
	if err := a.identify(ctx); err != nil {
		if ctx.Err() != nil {
			a.arrangeReturn(ctx)
			return nil
		}
		return err
	}
	journal.ForgetOtherGates(a.host, a.journal.Report.Instance)
	if a.journal.Report.Adopted {
		a.rest()
		a.announce(a.journal.Report.Summary)
		return nil
	}

	unreadable, later := a.takePlan(), a.journal.IsSettled() && !a.restarted
	if !a.journal.IsSettled() {
		// The deadline bounds the work.
		impatience.Stop()
		a.reachVerdict(ctx, unreadable)
	}
	if a.journal.IsSettled() {
		a.deliver(ctx, later)
	}
	a.leave(ctx)
	return nil
}

// reachVerdict returns without one only if the agent is being stopped.
func (a *agent) reachVerdict(ctx context.Context, unreadable error) {
	err := a.work(ctx, unreadable)
	for errors.Is(err, errNewPlan) {
		err = a.work(ctx, a.takePlan())
	}
	if !errors.Is(err, verdict.ErrPaused) {
		a.courier.NoticePool(ctx)
		a.beginBaseline(ctx)
		a.conclude(err)
	}
}

// deliver does all that follows the verdict. later is whether an earlier boot reached it.
func (a *agent) deliver(ctx context.Context, later bool) {
	files.EndHolds(a.host)
	owed := a.courier.Owes()
	if a.isStandalone(ctx) {
		a.tellAndKeepUp(ctx)
	} else {
		a.ready()
		a.courier.Tell(ctx)
	}
	a.baseline.Wait()
	if later && !owed {
		a.courier.NoticeReuse(ctx)
	}
	if ctx.Err() == nil && !a.courier.Owes() {
		a.rest()
	}
	a.courier.ServePool(ctx, a.host.IsLive(), func(ctx context.Context) error {
		return guarded(a.log, func() error { return a.checkForService(ctx) })
	})
}

// rest says that the agent has no work in hand, so that liftoff clean may go ahead.
func (a *agent) rest() {
	if a.journal.Running {
		// The journal then only counts one crash too many.
		_ = a.journal.Record(func(j *journal.Journal) { j.Running = false })
	}
	_ = install.CancelResumption(a.host) // One more start would find nothing to do.
}

func (a *agent) leave(ctx context.Context) {
	a.rest()
	if !a.journal.IsSettled() || ctx.Err() != nil && a.courier.Owes() {
		a.arrangeReturn(ctx)
	}
	if a.journal.IsSettled() {
		a.announce(headline(a.journal.Report))
	} else {
		a.announce("stopped before a verdict; the next start resumes")
	}
}

// ready lets the units start that are ordered after the agent's, sshd among them.
// Without cloud-init they wait for the network stage.
func (a *agent) ready() {
	if !a.released.Swap(true) {
		// Errors mean only that systemd is not listening.
		_, _ = daemon.SdNotify(false, daemon.SdNotifyReady)
	}
}

// announce says what the agent is doing, in its log and in systemctl status.
func (a *agent) announce(doing string) {
	a.log.Info(doing)
	_, _ = daemon.SdNotify(false, "STATUS="+printable.Line(doing))
}

func headline(r report.Report) string {
	text := strings.TrimSuffix(fmt.Sprintf("%s: %s", r.Verdict, r.Summary), ": ")
	if r.Unheard() {
		text += " (not every signal was delivered; see liftoff status)"
	}
	return text
}
