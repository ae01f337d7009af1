//go:build linux

package agent

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/liftoff/liftoff/internal/journal"
	"github.com/liftoff/liftoff/internal/report"
	"github.com/liftoff/liftoff/internal/store"
)

const (
	// reportHeadStart is all that a failing store may cost the signal.
	reportHeadStart = 3 * time.Second
	// reportLimit is how long a store is tried in all, beside the signal.
	reportLimit = 20 * time.Second
)

// tell sends the report and then the signal, since the signal may end the instance.
func (a *agent) tell(ctx context.Context) {
	if a.journal.Published {
		a.deliver(ctx)
		return
	}
	began, r := a.now(), a.journal.Report
	r.Signals, r.Timeline, r.Notes = nil, slices.Clone(r.Timeline), slices.Clone(r.Notes)
	published := make(chan struct{})
	var failures []error
	go func() {
		defer close(published)
		failures = a.publish(ctx, r)
	}()
	select {
	case <-published:
	case <-time.After(reportHeadStart):
	}

	reported := a.now()
	a.deliver(ctx)
	signalled := a.now()
	<-published
	_ = a.record(func(j *journal.Journal) {
		for _, err := range failures {
			a.log.Warn("the report was not stored", "cause", err)
			j.Report.Note("the report was not stored: " + err.Error())
		}
		j.Published = true
		if j.Report.Entry(report.Stage, "report").State == "" {
			j.Report.Record(report.Entry{Kind: report.Stage, Name: "report", State: stateIf(len(failures) == 0), Start: began, End: reported})
			if len(j.Report.Signals) > 0 {
				j.Report.Record(report.Entry{Kind: report.Stage, Name: "signal", State: stateIf(!j.Report.Unheard()), Start: reported, End: signalled})
			}
		}
	})
}

func stateIf(succeeded bool) report.State {
	if succeeded {
		return report.Done
	}
	return report.Failed
}

// publish returns an error for each store that does not have the report.
func (a *agent) publish(ctx context.Context, r report.Report) []error {
	// systemd can forward the journal to the console, so the two get the same text.
	text := a.forConsole(r).Text()
	if r.Verdict == report.Failure {
		a.log.Error(text)
	} else {
		a.log.Info(text)
	}
	var console sync.WaitGroup
	defer console.Wait()
	console.Go(func() { a.writeConsole(text) })

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reportLimit)
	defer cancel()
	return store.Publish(ctx, a.aws, a.plan.Report, r)
}
