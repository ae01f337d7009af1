package delivery

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/liftoff/liftoff/internal/aws/reportstore"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

const (
	// reportHeadStart is all that a failing store may cost the signal.
	reportHeadStart = 3 * time.Second
	// reportLimit is how long a store is tried in all, beside the signal.
	reportLimit = 20 * time.Second
)

// Tell sends the report and then the signal, since the signal may end the instance.
func (c *Courier) Tell(ctx context.Context) {
	if c.Journal.Published {
		c.deliver(ctx)
		return
	}
	began, r := c.Journal.Now(), c.Journal.Report
	r.Signals, r.Timeline, r.Notes = nil, slices.Clone(r.Timeline), slices.Clone(r.Notes)
	var publishing sync.WaitGroup
	headStart, endHeadStart := c.Clock.WithTimeout(context.WithoutCancel(ctx), reportHeadStart)
	var failures []error
	publishing.Go(func() {
		defer endHeadStart()
		failures = c.publish(ctx, r)
	})
	<-headStart.Done()

	reported := c.Journal.Now()
	c.deliver(ctx)
	signalled := c.Journal.Now()
	publishing.Wait()
	_ = c.Journal.Record(func(j *journal.Journal) {
		for _, err := range failures {
			c.Log.Warn("the report was not stored", "cause", err)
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
func (c *Courier) publish(ctx context.Context, r report.Report) []error {
	// systemd can forward the journal to the console, so the two get the same text.
	text := c.forConsole(r).Text()
	if r.Verdict == report.Failure {
		c.Log.Error(text)
	} else {
		c.Log.Info(text)
	}
	var console sync.WaitGroup
	defer console.Wait()
	console.Go(func() { c.Console(text) })

	ctx, cancel := c.Clock.WithTimeout(context.WithoutCancel(ctx), reportLimit)
	defer cancel()
	return reportstore.Publish(ctx, c.AWS, c.Report, r)
}

// forConsole drops the output unless the spec allows it there: the agent cannot
// mask a secret that a script fetched itself.
func (c *Courier) forConsole(r report.Report) report.Report {
	if allowed := c.Report.LogTail; allowed == nil || !*allowed {
		r.Cause, r.LogTail = r.Summary, nil
	}
	return r
}
