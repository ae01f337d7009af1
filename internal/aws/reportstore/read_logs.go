package reportstore

import (
	"context"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
)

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
	kept := keptEvents{foreign: map[string]bool{}, drifts: map[string]keptDrift{}}
	for page := 0; page < maxPages && len(kept.items) <= maxReports && kept.size <= maxTotalSize; page++ {
		var answer filterAnswer
		if err := retry(ctx, func() error { return r.Client.JSON(ctx, awsapi.Logs, "FilterLogEvents", request, &answer) }); err != nil {
			return nil, nil, err
		}
		for _, event := range answer.Events {
			if r.wants(event.Stream) {
				kept.add(event.Stream, len(event.Message), r.newItem("an event in "+event.Stream, time.UnixMilli(event.Timestamp), []byte(event.Message)))
			}
		}
		if request.Page = answer.Next; request.Page == "" {
			return kept.items, nil, nil
		}
	}
	return nil, nil, errTooMuch
}

// keptEvents is what counts towards the limits of a read.
type keptEvents struct {
	items   []item
	size    int
	foreign map[string]bool      // by stream
	drifts  map[string]keptDrift // by instance
}

type keptDrift struct{ index, size int }

func (k *keptEvents) add(stream string, size int, found item) {
	switch earlier, again := k.drifts[found.Instance]; {
	case found.skipped != nil:
		// A stream of someone else's is worth one note, however long it is.
		if !k.foreign[stream] {
			k.items, k.foreign[stream] = append(k.items, found), true
		}
	case !again:
		if found.drift != nil {
			k.drifts[found.Instance] = keptDrift{len(k.items), size}
		}
		k.items = append(k.items, found)
	case found.StoredAt.Before(k.items[earlier.index].StoredAt):
		return
	default:
		k.items[earlier.index], k.drifts[found.Instance] = found, keptDrift{earlier.index, size}
		k.size -= earlier.size
	}
	k.size += size
}
