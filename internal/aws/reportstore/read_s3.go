package reportstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/s3url"
)

const concurrentReads = 16

func (r *Reader) readObjects(ctx context.Context) (items []item, notes []string, err error) {
	// Its own URL is enough to read a report: no permission to list is needed.
	if r.From.IsOneReport() && r.Since.IsZero() {
		items, err = r.download(ctx, []awsapi.ListedObject{{Key: r.From.object.Key}})
		r.known = nil
		return items, nil, err
	}
	listed, notes, err := r.list(ctx)
	if err == nil {
		items, err = r.download(ctx, listed)
	}
	return items, notes, err
}

func (r *Reader) list(ctx context.Context) (wanted []awsapi.ListedObject, notes []string, err error) {
	prefix := r.From.object
	if !r.From.IsOneReport() {
		if prefix.Key = prefix.Folder(); r.Instance != "" {
			prefix.Key += r.Instance + "." // Its report, its hooks and its drift.
		}
	}
	// S3 keeps whole seconds.
	since := r.Since.Truncate(time.Second)
	var listing awsapi.Listing
	var size int64
	var older int
	for range maxPages {
		page := listing.Next
		if err := retry(ctx, func() (err error) { listing, err = r.Client.ListObjects(ctx, prefix, page); return err }); err != nil {
			return nil, nil, err
		}
		for _, object := range listing.Objects {
			switch {
			case strings.HasSuffix(object.Key, "/"): // The console's mark for a folder.
			case !r.wants(object.Key):
			case object.LastModified.Before(since):
				older++
			default:
				wanted, size = append(wanted, object), size+min(object.Size, maxReportSize)
			}
		}
		if len(wanted) > maxReports || size > maxTotalSize {
			break
		}
		if listing.Next == "" {
			if older > 0 {
				notes = append(notes, fmt.Sprintf("%s left out as older", wording.Count(older, "object")))
			}
			return wanted, notes, nil
		}
	}
	return nil, nil, errTooMuch
}

func (r *Reader) download(ctx context.Context, listed []awsapi.ListedObject) ([]item, error) {
	found := make([]*item, len(listed))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentReads)
	for i, object := range listed {
		group.Go(func() (err error) {
			found[i], err = r.readObject(ctx, object)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var items []item
	r.known = map[awsapi.ListedObject]item{}
	for i, item := range found {
		if item != nil {
			items, r.known[listed[i]] = append(items, *item), *item
		}
	}
	return items, nil
}

// readObject returns no item for an object that does not exist.
func (r *Reader) readObject(ctx context.Context, listed awsapi.ListedObject) (found *item, err error) {
	if known, ok := r.known[listed]; ok {
		return &known, nil
	}
	if !strings.HasSuffix(listed.Key, reportSuffix) || listed.Size > maxReportSize {
		return &item{name: listed.Key, skipped: errForeign}, nil
	}
	err = retry(ctx, func() error {
		body, err := r.Client.OpenObject(ctx, s3url.Object{Bucket: r.From.object.Bucket, Key: listed.Key}.String())
		if err != nil {
			return err
		}
		defer body.Close()
		document, err := io.ReadAll(io.LimitReader(body, maxReportSize+1))
		found = new(r.newItem(listed.Key, listed.LastModified, document))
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
