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
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/report"
)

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
	// Since and Until leave out what was stored earlier and later. S3 keeps whole
	// seconds, so there Since is rounded down.
	Since, Until time.Time
	// Where and Keep, if set, choose among the instances by the origin in their latest report.
	// Keep is called from several goroutines.
	Where Filter
	Keep  func(report.Origin) bool
	// Group names an Auto Scaling group in the client's region, and leaves out the instances of others.
	Group string
	// OldMembers exempts the present members of Group from Since.
	OldMembers bool
	// Drift reads the results of liftoff verify in place of all else.
	Drift bool
	// Brief lets a large read drop the timeline, notes and output of reports whose cause it has already seen.
	Brief bool
	// Progress, if set, is told how many objects or events have been read, and of how many if
	// that is known. Its calls do not overlap.
	Progress func(done, total int)

	// limits are usualLimits if zero.
	limits limits
	// pooled is Client, with connections that last from one read to the next.
	pooled *awsapi.Client
	// known spares a second download of an object that has not changed.
	known map[awsapi.ListedObject]*item
	// earlier has the events from before Since of each member that was looked up.
	earlier map[string][]*item
}

// Contents is what a store holds.
type Contents struct {
	// Reports has the latest of each instance, oldest first.
	Reports []Stored
	// Hooks has the latest of each instance on which a hook has failed.
	Hooks []StoredHooks
	// Drifts has the latest of each instance, by id. Only a Reader with Drift fills it.
	Drifts []StoredDrift
	// Others counts the instances that were left out for their origin or their group.
	Others int
	// Awaited is empty without Reader.Group.
	Awaited Awaited
	// Notes say what was left out.
	Notes []string
}

// reading is the state of one Read.
type reading struct {
	*Reader

	roll   roll
	memory memory
	latest latest
	notes  []string
	events int
}

// Read retries each request by cause, for up to two minutes or until ctx ends.
func (r *Reader) Read(ctx context.Context) (Contents, error) {
	if r.pooled == nil {
		r.pooled = r.Client.KeepingConnections(concurrentReads)
	}
	r.limits = cmp.Or(r.limits, usualLimits)
	now := &reading{Reader: r, latest: latest{}, memory: memory{limits: r.limits, brief: r.Brief}}
	if err := now.callRoll(ctx); err != nil {
		return Contents{}, about("Auto Scaling group "+r.Group, err)
	}
	read := now.readObjects
	if r.From.IsLogGroup() {
		read = now.readEvents
	}
	if err := read(ctx); err != nil {
		return Contents{}, about(r.From.String(), err)
	}
	return now.contents(), nil
}

func (r *reading) contents() Contents {
	found := Contents{Awaited: r.awaited()}
	var boots []*item
	var skipped []string
	var unplaced, hidden int
	refused := map[string]int{} // by reason
	for _, item := range r.latest {
		switch {
		case item.skipped != nil:
			skipped = append(skipped, fmt.Sprintf("skipped %s: %v", item.name, item.skipped))
		case r.Instance != "" && item.Instance != r.Instance:
		case item.kind == hooksKind:
			if r.chooses(item) {
				found.Hooks = append(found.Hooks, StoredHooks{Instance: item.Instance, Hooks: item.hooks, StoredAt: item.StoredAt})
			}
		case !r.chooses(item):
			found.Others++
			refused[r.whyRefused(item)]++
			if r.mayBeWantedFailure(item) {
				hidden++
			}
		case item.kind == driftKind:
			found.Drifts = append(found.Drifts, StoredDrift{Drift: *item.drift, StoredAt: item.StoredAt})
		default:
			if boots = append(boots, item); r.mayHaveLeft(item) {
				unplaced++
			}
		}
	}
	slices.SortFunc(boots, func(a, b *item) int {
		return cmp.Or(a.StoredAt.Compare(b.StoredAt), cmp.Compare(a.Instance, b.Instance))
	})
	found.Reports = slices.Grow(found.Reports, len(boots))
	for _, boot := range boots {
		found.Reports = append(found.Reports, boot.Stored)
	}
	slices.SortFunc(found.Hooks, func(a, b StoredHooks) int { return cmp.Compare(a.Instance, b.Instance) })
	slices.SortFunc(found.Drifts, func(a, b StoredDrift) int { return cmp.Compare(a.Instance, b.Instance) })

	for _, reason := range slices.Sorted(maps.Keys(refused)) {
		r.noteCount(refused[reason], "instance", "left out "+reason)
	}
	r.noteCount(hidden, "FAILURE report", "left out that may be among those you asked for: read the store without a filter to see the cause")
	r.noteCount(unplaced, "failed instance", "counted without being in the group now: a report names its group only if the instance's tags are in its metadata")
	found.Notes = slices.Concat(r.notes, firstFew(skipped))
	return found
}

func (r *reading) chooses(found *item) bool {
	return r.inGroup(found) && r.Where.matches(found.Origin) && (r.Keep == nil || r.Keep(found.Origin))
}

// mayBeWantedFailure is true of a refused failure that says nothing against the filter.
func (r *reading) mayBeWantedFailure(found *item) bool {
	if found.Verdict != report.Failure || !r.inGroup(found) {
		return false
	}
	return r.Where.statedBy(found.Origin).matches(found.Origin) && (r.Keep == nil || found.Origin.UserDataSHA256 == "" || r.Keep(found.Origin))
}

// whyRefused tells a report that differs from one that does not say, which may be the one that was wanted.
func (r *reading) whyRefused(found *item) string {
	switch lacking := r.Where.lacking(found.Origin); {
	case !r.inGroup(found):
		return "as not in the group"
	case saysNothing(found.Origin):
		return "for lack of an origin, which older agents do not report"
	case lacking != "":
		return "for lack of " + lacking + " in the report"
	}
	return "as not matching"
}

func (r *reading) noteCount(count int, noun, what string) {
	if count > 0 {
		r.notes = append(r.notes, wording.Count(count, noun)+" "+what)
	}
}

func (r *reading) progress(done, total int) {
	if r.Progress != nil {
		r.Progress(done, total)
	}
}

func firstFew(skipped []string) []string {
	const shown = 10
	if slices.Sort(skipped); len(skipped) > shown {
		return append(skipped[:shown], fmt.Sprintf("skipped %d more", len(skipped)-shown))
	}
	return skipped
}

// wants goes by the name of a stream or an object. Drift results come all day, and so
// must not count towards the limits of a read of boots.
func (r *Reader) wants(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(name, reportSuffix), driftSuffix) == r.Drift
}

// retry limits each request rather than the read, whose length depends on the store's size.
func retry(ctx context.Context, attempt func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	return awsapi.Retry(ctx, awsapi.APIBackoff, func() error {
		// At a desk, a key that AWS does not know is wrong rather than new.
		err := attempt(ctx)
		if api, answered := errors.AsType[*awsapi.APIError](err); answered && api.UnknownKey() {
			return awsapi.Final(err)
		}
		return err
	})
}
