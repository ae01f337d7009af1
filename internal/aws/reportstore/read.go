package reportstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/format/report"
)

// Past these limits a read fails, since the part left unread could hold a FAILURE.
const (
	maxReports   = 5000
	maxTotalSize = 256 << 20
	maxPages     = 1000
)

var errTooMuch = fmt.Errorf("there is too much to read (the limits are %d reports, %d MiB and %d pages): narrow it with --since or --instance",
	maxReports, maxTotalSize>>20, maxPages)

// Stored is a report and when the store got it.
type Stored struct {
	report.Report

	StoredAt time.Time `json:"stored_at,omitzero"`
}

// Reader reads one store, and can do so again and again. It is not safe for concurrent use.
type Reader struct {
	Client *awsapi.Client
	From   Location
	// Instance, if set, leaves out every other.
	Instance string
	// Since leaves out what was stored earlier.
	Since time.Time
	// Keep, if set, chooses among the instances by the origin in their latest report.
	Keep func(report.Origin) bool
	// Drift reads the results of liftoff verify in place of all else.
	Drift bool

	// known spares a second download of an object that has not changed.
	known map[awsapi.ListedObject]item
}

// item is an object or an event: a report, cfn-hup's results, a drift result, or the reason why it is none.
type item struct {
	Stored

	hooks   []report.Hook
	drift   *report.Drift
	name    string
	skipped error
}

// Contents is what a store holds.
type Contents struct {
	// Reports has the latest of each instance, oldest first.
	Reports []Stored
	// Hooks has the latest of each instance on which a hook has failed.
	Hooks []StoredHooks
	// Drifts has the latest of each instance, by id. Only a Reader with Drift fills it.
	Drifts []StoredDrift
	// Others counts the instances that Reader.Keep refused.
	Others int
	// Notes say what was left out.
	Notes []string
}

// Read retries by cause until ctx ends.
func (r *Reader) Read(ctx context.Context) (Contents, error) {
	read := r.readObjects
	if r.From.IsLogGroup() {
		read = r.readEvents
	}
	items, notes, err := read(ctx)
	if err != nil {
		return Contents{}, about(r.From.String(), err)
	}
	latest, drifts := map[string]Stored{}, map[string]StoredDrift{}
	var skipped []string
	var hooks []StoredHooks
	for _, item := range items {
		switch {
		case item.skipped != nil:
			skipped = append(skipped, fmt.Sprintf("skipped %s: %v", item.name, item.skipped))
		case r.Instance != "" && item.Instance != r.Instance:
		case item.drift != nil:
			if !item.StoredAt.Before(drifts[item.Instance].StoredAt) {
				drifts[item.Instance] = StoredDrift{Drift: *item.drift, StoredAt: item.StoredAt}
			}
		case item.hooks != nil:
			hooks = append(hooks, StoredHooks{Instance: item.Instance, Hooks: item.hooks, StoredAt: item.StoredAt})
		case !item.StoredAt.Before(latest[item.Instance].StoredAt):
			latest[item.Instance] = item.Stored
		}
	}
	found := len(latest)
	maps.DeleteFunc(latest, func(_ string, s Stored) bool { return r.Keep != nil && !r.Keep(s.Origin) })
	reports := slices.SortedFunc(maps.Values(latest), func(a, b Stored) int {
		return cmp.Or(a.StoredAt.Compare(b.StoredAt), cmp.Compare(a.Instance, b.Instance))
	})
	byID := slices.SortedFunc(maps.Values(drifts), func(a, b StoredDrift) int { return cmp.Compare(a.Instance, b.Instance) })
	return Contents{Reports: reports, Hooks: latestHooks(hooks), Drifts: byID, Others: found - len(latest), Notes: append(notes, firstFew(skipped)...)}, nil
}

func firstFew(skipped []string) []string {
	const shown = 10
	slices.Sort(skipped)
	if skipped = slices.Compact(skipped); len(skipped) > shown {
		return append(skipped[:shown], fmt.Sprintf("skipped %d more", len(skipped)-shown))
	}
	return skipped
}

// wants goes by the name of a stream or an object. Drift results come all day, and so
// must not count towards the limits of a read of boots.
func (r *Reader) wants(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(name, reportSuffix), driftSuffix) == r.Drift
}

func (r *Reader) newItem(name string, at time.Time, document []byte) item {
	if r.Drift {
		return newDriftItem(name, at, document)
	}
	boot, err := decode(document)
	if errors.Is(err, errForeign) {
		if found, ok := decodeHooks(document); ok {
			return item{Stored: Stored{Report: report.Report{Instance: found.Instance}, StoredAt: at.UTC()}, name: name, hooks: found.Hooks}
		}
	}
	return item{Stored: Stored{Report: boot, StoredAt: at.UTC()}, name: name, skipped: err}
}

func retry(ctx context.Context, attempt func() error) error {
	return awsapi.Retry(ctx, awsapi.APIBackoff, func() error {
		// At a desk, a key that AWS does not know is wrong rather than new.
		err := attempt()
		if api, answered := errors.AsType[*awsapi.APIError](err); answered && api.UnknownKey() {
			return awsapi.Final(err)
		}
		return err
	})
}
