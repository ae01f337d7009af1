package reportstore

import (
	"context"
	"errors"
	"io"
	"path"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/format/s3url"
)

// concurrentReads stays below S3's 5,500 reads a second for one prefix, if each takes 12 ms or more.
const concurrentReads = 64

func (r *reading) readObjects(ctx context.Context) error {
	// Its own URL is enough to read a report: no permission to list is needed.
	if r.From.IsOneReport() && r.Since.IsZero() && r.Until.IsZero() {
		r.known = nil
		return r.download(ctx, []awsapi.ListedObject{{Key: r.From.object.Key}})
	}
	listed, err := r.list(ctx)
	if err != nil {
		return err
	}
	return r.download(ctx, listed)
}

func (r *reading) list(ctx context.Context) (wanted []awsapi.ListedObject, err error) {
	prefix := r.From.object
	if !r.From.IsOneReport() {
		if prefix.Key = prefix.Folder(); r.Instance != "" {
			prefix.Key += r.Instance + "." // Its report, its hooks and its drift.
		}
	}
	since := r.Since.Truncate(time.Second)
	var listing awsapi.Listing
	var older, newer int
	for range r.limits.pages {
		page := listing.Next
		err := retry(ctx, func(ctx context.Context) (err error) {
			listing, err = r.pooled.ListObjects(ctx, prefix, page)
			return err
		})
		if err != nil {
			return nil, err
		}
		for _, object := range listing.Objects {
			instance, _, _ := strings.Cut(path.Base(object.Key), ".")
			switch {
			case strings.HasSuffix(object.Key, "/"): // The console's mark for a folder.
			case !r.wants(object.Key):
			case object.LastModified.Before(since) && (!r.OldMembers || !r.roll.members[instance]):
				older++
			case !r.Until.IsZero() && object.LastModified.After(r.Until):
				newer++
			default:
				wanted = append(wanted, object)
			}
		}
		if r.progress(0, len(wanted)); len(wanted) > r.limits.items {
			break
		}
		if listing.Next == "" {
			r.noteCount(older, "object", "left out as older")
			r.noteCount(newer, "object", "left out as newer")
			return wanted, nil
		}
	}
	return nil, r.limits.exceeded()
}

func (r *reading) download(ctx context.Context, listed []awsapi.ListedObject) error {
	found := make([]*item, len(listed))
	var counting sync.Mutex
	var done int
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(concurrentReads)
	for i, object := range listed {
		if running.Err() != nil {
			break
		}
		group.Go(func() (err error) {
			if found[i], err = r.readObject(running, object); err == nil && found[i] != nil {
				err = r.memory.admit(found[i], r.chooses(found[i]))
			}
			counting.Lock()
			defer counting.Unlock()
			done++
			r.progress(done, len(listed))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	// A read that was cut short must not pass for a whole one.
	if done < len(listed) {
		return ctx.Err()
	}
	r.known = make(map[awsapi.ListedObject]*item, len(listed))
	for i, item := range found {
		if item != nil {
			r.known[listed[i]] = item
			r.latest.add(item)
		}
	}
	return nil
}

// readObject returns no item for an object that does not exist.
func (r *reading) readObject(ctx context.Context, listed awsapi.ListedObject) (found *item, err error) {
	if known, ok := r.known[listed]; ok {
		return known, nil
	}
	if !strings.HasSuffix(listed.Key, reportSuffix) || listed.Size > maxReportSize {
		return &item{name: listed.Key, skipped: errForeign}, nil
	}
	err = retry(ctx, func(ctx context.Context) error {
		body, err := r.pooled.OpenObject(ctx, s3url.Object{Bucket: r.From.object.Bucket, Key: listed.Key}.String())
		if err != nil {
			return err
		}
		defer body.Close()
		document, err := io.ReadAll(io.LimitReader(body, maxReportSize+1))
		found = r.newItem(listed.Key, listed.LastModified, document)
		return err
	})
	switch {
	case awsapi.HasCode(err, "NoSuchKey"):
		err = nil
	case awsapi.HasCode(err, "InvalidObjectState"):
		found, err = &item{name: listed.Key, skipped: errors.New("it has been archived")}, nil
	}
	return found, err
}
