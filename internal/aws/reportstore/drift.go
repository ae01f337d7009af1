package reportstore

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
)

const (
	// driftSuffix follows the instance's id, as hooksSuffix does.
	driftSuffix = ".drift"
	// maxDriftSize is far below a store's limit, since a whole fleet sends results all day.
	maxDriftSize = 32 << 10
	// maxDetailLength keeps one item from crowding out the rest.
	maxDetailLength = 1000
)

var errNoDrift = errors.New("it is not a result of liftoff verify")

// StoredDrift is an instance's result from liftoff verify, and when the store got it.
type StoredDrift struct {
	report.Drift

	StoredAt time.Time `json:"stored_at,omitzero"`
}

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
	for i, item := range d.Items {
		item.Detail, item.Differences = clip(item.Detail), slices.Clone(item.Differences)
		for j, difference := range item.Differences {
			item.Differences[j].Expected, item.Differences[j].Actual = clip(difference.Expected), clip(difference.Actual)
		}
		d.Items[i] = item
	}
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

func clip(text string) string { return wording.Cut(text, maxDetailLength, "…") }

// decodeDrift trusts as little as decode does.
func decodeDrift(document []byte) (report.Drift, error) {
	var head struct {
		Version int             `json:"version"`
		Status  json.RawMessage `json:"drift_status"`
	}
	if len(document) > maxReportSize || json.Unmarshal(document, &head) != nil || head.Version < 1 || head.Status == nil {
		return report.Drift{}, errNoDrift
	}
	if head.Version > report.DriftVersion {
		return report.Drift{}, newerFormat(head.Version, report.DriftVersion)
	}
	var d report.Drift
	if json.Unmarshal(document, &d) != nil || d.Instance == "" ||
		!slices.Contains([]report.DriftStatus{report.InSync, report.Drifted, report.NotChecked}, d.Status) ||
		d.Status == report.InSync && (d.Counts.Drifted() != 0 || len(d.DriftedItems()) > 0) {
		return report.Drift{}, errDamaged
	}
	return d, nil
}
