package rehearse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/instance/install"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

const (
	pollInterval = 20 * time.Millisecond
	// startLimit is how long the agent gets to write its first journal.
	startLimit = time.Minute
	// afterthought is for a signal that a script has left to the background.
	afterthought = 500 * time.Millisecond
	// encore is how long a boot may go on once the stack has its answer.
	encore = 5 * time.Second
	// overtime is how long past the deadline a rehearsal may last.
	overtime = time.Minute
)

// Watch follows the boot to its end. Its error means that the rehearsal itself broke.
func (r *Rehearsal) Watch(ctx context.Context, display *Display) (Result, error) {
	display.makeRoomFor(r.stepNames(), r.initCommands())
	defer display.Close()
	began, boots := time.Now(), 1
	seen := &journal.Journal{}
	var quietSince time.Time
	// The boothook tries an agent that it has downloaded.
	lastUnanswered, agentTried := began, r.download.wanted
	for {
		// The stack first: what made it change is then in the journal too.
		off, waiting := r.isOff(), r.isWaiting()
		seen = cmp.Or(r.readJournal(), seen)
		if !r.isAnswered() || seen.Report.Verdict != report.Pending {
			lastUnanswered = time.Now()
		}
		if now := r.Guest.Boots(); now > boots {
			boots = now
			display.Say(fmt.Sprintf("boot %d", boots))
		}
		display.Update(seen.Report.Timeline)
		failure, failed := r.boothookVerdict(began)

		switch ended := r.hasEnded(seen, waiting); {
		case failed:
			return r.result(failure), nil
		case off && seen.Boot == 0, seen.Boot == 0 && r.agentIsOverdue(time.Since(began)):
			return Result{}, fmt.Errorf("the agent never started in this image. The console ends:\n%s", strings.Join(logtail.Lines(r.Guest.Console()), "\n"))
		case seen.Boot == 0 && !agentTried && time.Since(began) > patience:
			agentTried = true
			if err := r.tryAgent(ctx); err != nil {
				return Result{}, err
			}
		case off, ended && !waiting, time.Since(lastUnanswered) > encore, time.Since(began) > r.deadline()+overtime:
			return r.result(seen.Report), nil
		case ended && quietSince.IsZero():
			quietSince = time.Now()
		case ended && time.Since(quietSince) > afterthought:
			return r.result(seen.Report), nil
		case r.hold != nil && seen.Report.Entry(report.Step, r.stepToInterrupt()).Attempts > 0:
			display.Say(map[bool]string{true: "reboot", false: "power cut"}[r.config.RebootDuring != ""] + " during step " + r.stepToInterrupt())
			if err := r.interrupt(ctx); err != nil {
				return Result{}, errors.Join(ctx.Err(), err)
			}
		}
		if !wait.Sleep(ctx, pollInterval) {
			return Result{}, ctx.Err()
		}
	}
}

// readJournal prefers the copy in memory, which a full disk cannot hold back.
func (r *Rehearsal) readJournal() *journal.Journal {
	for _, name := range []string{journal.RunDir + "/journal.json", journal.StoredAt(r.instance.ID())} {
		data, _ := r.Guest.ReadFile(name) // absent at first
		if read, err := journal.Parse(data); err == nil && read.Report.Instance == r.instance.ID() {
			return read
		}
	}
	return nil
}

// tryAgent finds out whether the image has the libraries that this program was linked to.
func (r *Rehearsal) tryAgent(ctx context.Context) error {
	result, err := r.Guest.Exec(ctx, install.Binary, "version")
	if err != nil || result.ExitCode <= 0 || strings.HasPrefix(result.Stderr, "nsenter:") {
		return nil //nolint:nilerr // The guest went down, which says nothing of the program.
	}
	return fmt.Errorf("this liftoff does not run in the image; build it with CGO_ENABLED=0: %s", logtail.Last(logtail.Lines(result.Stderr)))
}

func (r *Rehearsal) isOff() bool {
	select {
	case <-r.Guest.Off():
		return true
	default:
		return false
	}
}

func (r *Rehearsal) isWaiting() bool { return r.stack.Status() == fakeaws.CreateInProgress }

// isAnswered reports whether a signal has ended the stack's wait.
func (r *Rehearsal) isAnswered() bool {
	return r.waiter != "" && !r.config.StackComplete && !r.isWaiting()
}

// hasEnded reports whether nothing more is to be expected of the boot.
func (r *Rehearsal) hasEnded(seen *journal.Journal, waiting bool) bool {
	switch {
	case seen.Report.Verdict == report.Pending || seen.Boot == 0:
		return false
	case !seen.Published:
		// The agent would try a wrong name for minutes.
		return waiting && len(r.refusals()) > 0
	case !waiting || r.config.Standalone || seen.Report.Rule == rule.DeadlinePassed.ID:
		return true
	}
	// The agent stops at the first fault, and a later script may yet signal.
	return r.cloudInitHasEnded()
}

func (r *Rehearsal) refusals() (refusals []string) {
	for _, signal := range r.stack.Signals() {
		if signal.Refusal != "" && !slices.Contains(refusals, signal.Refusal) {
			refusals = append(refusals, signal.Refusal)
		}
	}
	return refusals
}
