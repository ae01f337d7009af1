package reportstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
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

	// known spares a second download of an object that has not changed.
	known map[awsapi.ListedObject]item
}

// item is an object or an event: a report, cfn-hup's results, or the reason why it is neither.
type item struct {
	Stored

	hooks   []report.Hook
	name    string
	skipped error
}

// Contents is what a store holds.
type Contents struct {
	// Reports has the latest of each instance, oldest first.
	Reports []Stored
	// Hooks has the latest of each instance on which a hook has failed.
	Hooks []StoredHooks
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
	latest := map[string]Stored{}
	var skipped []string
	var hooks []StoredHooks
	for _, item := range items {
		switch {
		case item.skipped != nil:
			skipped = append(skipped, fmt.Sprintf("skipped %s: %v", item.name, item.skipped))
		case r.Instance != "" && item.Instance != r.Instance:
		case item.hooks != nil:
			hooks = append(hooks, StoredHooks{Instance: item.Instance, Hooks: item.hooks, StoredAt: item.StoredAt})
		case !item.StoredAt.Before(latest[item.Instance].StoredAt):
			latest[item.Instance] = item.Stored
		}
	}
	reports := slices.SortedFunc(maps.Values(latest), func(a, b Stored) int {
		return cmp.Or(a.StoredAt.Compare(b.StoredAt), cmp.Compare(a.Instance, b.Instance))
	})
	return Contents{Reports: reports, Hooks: latestHooks(hooks), Notes: append(notes, firstFew(skipped)...)}, nil
}

func firstFew(skipped []string) []string {
	const shown = 10
	slices.Sort(skipped)
	if skipped = slices.Compact(skipped); len(skipped) > shown {
		return append(skipped[:shown], fmt.Sprintf("skipped %d more", len(skipped)-shown))
	}
	return skipped
}

func newItem(name string, at time.Time, document []byte) item {
	r, err := decode(document)
	if errors.Is(err, errForeign) {
		if found, ok := decodeHooks(document); ok {
			return item{Stored: Stored{Report: report.Report{Instance: found.Instance}, StoredAt: at.UTC()}, name: name, hooks: found.Hooks}
		}
	}
	return item{Stored: Stored{Report: r, StoredAt: at.UTC()}, name: name, skipped: err}
}

type filterRequest struct {
	Group        string `json:"logGroupName"`
	StreamPrefix string `json:"logStreamNamePrefix,omitempty"`
	StartTime    int64  `json:"startTime,omitempty"`
	Page         string `json:"nextToken,omitempty"`
}

type filterAnswer struct {
	Events []struct {
		logEvent

		Stream string `json:"logStreamName"`
	} `json:"events"`
	Next string `json:"nextToken"`
}

func (r *Reader) readEvents(ctx context.Context) (items []item, notes []string, err error) {
	request := filterRequest{Group: r.From.logGroup, StreamPrefix: r.Instance, StartTime: max(r.Since.UnixMilli(), 0)}
	size, foreign := 0, map[string]bool{}
	for page := 0; page < maxPages && len(items) <= maxReports && size <= maxTotalSize; page++ {
		var answer filterAnswer
		if err := retry(ctx, func() error { return r.Client.JSON(ctx, awsapi.Logs, "FilterLogEvents", request, &answer) }); err != nil {
			return nil, nil, err
		}
		for _, event := range answer.Events {
			size += len(event.Message)
			// A stream of someone else's is worth one note, however long it is.
			if item := newItem("an event in "+event.Stream, time.UnixMilli(event.Timestamp), []byte(event.Message)); item.skipped == nil || !foreign[event.Stream] {
				items, foreign[event.Stream] = append(items, item), foreign[event.Stream] || item.skipped != nil
			}
		}
		if request.Page = answer.Next; request.Page == "" {
			return items, nil, nil
		}
	}
	return nil, nil, errTooMuch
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
