package reportstore

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
)

const (
	// driftSuffix follows the instance's id, as hooksSuffix does.
	driftSuffix = ".drift"
	// maxDriftSize lets a read take as many results as it takes reports, within maxTotalSize.
	maxDriftSize = 32 << 10
)

// PublishDrift is Publish for the result of liftoff verify, which leaves the boot's report
// alone. Items that are in sync are only counted, and so are those that do not fit.
func PublishDrift(ctx context.Context, client *awsapi.Client, where plan.Report, drift report.Drift) []error {
	if drift.Instance == "" {
		return []error{errors.New("the result cannot be stored, since the instance's id is not known")}
	}
	drift, message, err := shorten(drift)
	if err != nil {
		return []error{err}
	}
	return publish(ctx, client, where, drift.Instance+driftSuffix, drift, func() (string, error) { return string(message), nil })
}

// shorten gives up what was not checked before what has drifted, and the notes last.
func shorten(d report.Drift) (report.Drift, []byte, error) {
	d.Items = slices.DeleteFunc(append([]report.DriftItem{}, d.Items...), func(item report.DriftItem) bool { return item.Status == report.InSync })
	rank := map[report.DriftStatus]int{report.NotChecked: 1}
	slices.SortStableFunc(d.Items, func(a, b report.DriftItem) int { return cmp.Compare(rank[a.Status], rank[b.Status]) })
	for {
		message, err := json.Marshal(d)
		switch {
		case err != nil || len(message) <= maxDriftSize:
			return d, message, err
		case len(d.Items) > 0:
			d.Items = d.Items[:len(d.Items)*3/4]
		case len(d.Notes) > 0:
			d.Notes = d.Notes[:len(d.Notes)/2]
		default:
			return d, nil, fmt.Errorf("the result's %d bytes are too many to store", len(message))
		}
	}
}
