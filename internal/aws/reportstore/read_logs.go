package reportstore

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
)

type filterRequest struct {
	Group        string `json:"logGroupName"`
	StreamPrefix string `json:"logStreamNamePrefix,omitempty"`
	StartTime    int64  `json:"startTime,omitempty"`
	EndTime      int64  `json:"endTime,omitempty"`
	Page         string `json:"nextToken,omitempty"`
}

type filterAnswer struct {
	Events []struct {
		logEvent

		Stream string `json:"logStreamName"`
	} `json:"events"`
	Next string `json:"nextToken"`
}

// readEvents asks for one page at a time: each holds hundreds of reports, and an
// account may ask for only a few in a second.
func (r *reading) readEvents(ctx context.Context) error {
	if err := r.filter(ctx, r.Instance, r.Since, r.Until, r.latest); err != nil || !r.OldMembers || r.Since.IsZero() {
		return err
	}
	earlier := map[string][]*item{}
	for _, member := range r.awaited().Silent {
		items, asked := r.earlier[member.ID]
		if !asked {
			found := latest{}
			if err := r.filter(ctx, member.ID, time.Time{}, r.Since, found); err != nil {
				return err
			}
			items = slices.Collect(maps.Values(found))
		}
		earlier[member.ID] = items
		for _, item := range items {
			r.latest.add(item)
		}
	}
	r.earlier = earlier
	return nil
}

func (r *reading) filter(ctx context.Context, streamPrefix string, since, until time.Time, into latest) error {
	request := filterRequest{Group: r.From.logGroup, StreamPrefix: streamPrefix, StartTime: max(since.UnixMilli(), 0)}
	if !until.IsZero() {
		request.EndTime = max(until.UnixMilli(), 1)
	}
	for range r.limits.pages {
		var answer filterAnswer
		err := retry(ctx, func(ctx context.Context) error {
			return r.pooled.JSON(ctx, awsapi.Logs, "FilterLogEvents", request, &answer)
		})
		if err != nil {
			return err
		}
		for _, event := range answer.Events {
			if !r.wants(event.Stream) {
				continue
			}
			found := r.newItem("an event in "+event.Stream, time.UnixMilli(event.Timestamp), []byte(event.Message))
			if err := r.memory.admit(found, r.chooses(found)); err != nil {
				return err
			}
			if dropped := into.add(found); dropped != nil {
				r.memory.release(dropped)
			}
			r.events++
		}
		if r.progress(r.events, 0); len(into) > r.limits.items {
			break
		}
		if request.Page = answer.Next; request.Page == "" {
			return nil
		}
	}
	return r.limits.exceeded()
}
