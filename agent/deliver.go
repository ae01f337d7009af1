//go:build linux

package agent

import (
	"context"
	"errors"
	"time"

	"github.com/liftoff/liftoff/internal/journal"
	"github.com/liftoff/liftoff/internal/report"
	"github.com/liftoff/liftoff/signal"
)

func (a *agent) deliveriesOwed(report.Verdict) []report.Delivery {
	if !a.plan.Signal.HasTarget() {
		return nil
	}
	return []report.Delivery{{Target: a.stack().String(), Outcome: report.Undelivered}}
}

func (a *agent) stack() signal.Stack {
	return signal.Stack{Name: a.plan.Signal.Stack.Text, Resource: a.plan.Signal.Resource.Text}
}

func (a *agent) deliver(ctx context.Context) {
	if len(a.journal.Report.Signals) == 0 || a.journal.Report.Signals[0].Outcome != report.Undelivered {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	err := signal.New(signal.Options{
		Endpoint:          a.options.Endpoint,
		MetadataEndpoint:  a.options.MetadataEndpoint,
		IdentityDocument:  a.journal.Identity.Document,
		IdentitySignature: a.journal.Identity.Signature,
		Logger:            a.log,
	}).Send(ctx, signal.Signal{Status: signal.Status(a.journal.Report.Verdict)}, a.stack())
	_ = a.record(func(j *journal.Journal) {
		switch delivery := &j.Report.Signals[0]; {
		case err == nil:
			delivery.Outcome = report.Delivered
		case errors.Is(err, signal.ErrNotWaiting):
			delivery.Outcome = report.NotWaiting
		default:
			delivery.Detail = err.Error()
		}
	})
}
