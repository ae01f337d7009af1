// Package reportstore keeps boot reports where they outlive the instance, in S3 and
// CloudWatch Logs, and reads them back.
package reportstore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/s3url"
)

const (
	reportSuffix = ".json"
	// hooksSuffix follows the instance's id, so the policy that admits its report admits this too.
	hooksSuffix = ".cfn-hup"
	// maxEventSize is what every region takes for one log event, less its overhead.
	maxEventSize = 256<<10 - 26
)

// Publish sends the report to each store that is named, side by side, retrying
// until ctx ends. It returns one error for each store that did not get it.
// Publishing again replaces the instance's report.
func Publish(ctx context.Context, client *awsapi.Client, where plan.Report, r report.Report) []error {
	return publish(ctx, client, where, r.Instance, r, func() (string, error) { return eventMessage(r) })
}

// PublishHooks is Publish for the results of cfn-hup's hooks, which leave the boot's report alone.
func PublishHooks(ctx context.Context, client *awsapi.Client, where plan.Report, hooks report.Hooks) []error {
	return publish(ctx, client, where, hooks.Instance+hooksSuffix, hooks, func() (string, error) {
		message, err := json.Marshal(hooks)
		return string(message), err
	})
}

func publish(ctx context.Context, client *awsapi.Client, where plan.Report, name string, document any, event func() (string, error)) []error {
	var group sync.WaitGroup
	var toS3, toLogs error
	if prefix := where.S3.Text; prefix != "" {
		group.Go(func() { toS3 = about(prefix, publishObject(ctx, client, prefix, name, document)) })
	}
	if logGroup := where.LogGroup.Text; logGroup != "" {
		group.Go(func() { toLogs = about("log group "+logGroup, publishEvent(ctx, client, logGroup, name, event)) })
	}
	group.Wait()
	return slices.DeleteFunc([]error{toS3, toLogs}, func(err error) bool { return err == nil })
}

func about(store string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", store, err)
}

func publishObject(ctx context.Context, client *awsapi.Client, prefix, name string, content any) error {
	object, err := s3url.Parse(prefix)
	if err != nil {
		return err
	}
	object.Key = object.Folder() + name + reportSuffix
	document, err := json.MarshalIndent(content, "", "  ")
	if err != nil {
		return err
	}
	return awsapi.Retry(ctx, awsapi.APIBackoff, func() error { return client.PutObject(ctx, object, append(document, '\n')) })
}

type logEvent struct {
	Timestamp int64  `json:"timestamp"`
	Message   string `json:"message"`
}

type streamRequest struct {
	Group  string     `json:"logGroupName"`
	Stream string     `json:"logStreamName"`
	Events []logEvent `json:"logEvents,omitempty"`
}

func publishEvent(ctx context.Context, client *awsapi.Client, group, stream string, event func() (string, error)) error {
	message, err := event()
	if err != nil {
		return err
	}
	request := streamRequest{Group: group, Stream: stream}
	err = awsapi.Retry(ctx, awsapi.APIBackoff, func() error { return client.JSON(ctx, awsapi.Logs, "CreateLogStream", request, nil) })
	if err != nil && !awsapi.HasCode(err, "ResourceAlreadyExistsException") {
		return err
	}
	request.Events = []logEvent{{Timestamp: time.Now().UnixMilli(), Message: message}}
	var answer struct {
		Rejected *struct{} `json:"rejectedLogEventsInfo"`
	}
	err = awsapi.Retry(ctx, awsapi.APIBackoff, func() error { return client.JSON(ctx, awsapi.Logs, "PutLogEvents", request, &answer) })
	if err == nil && answer.Rejected != nil {
		return errors.New("the event was rejected for its time; this machine's clock is wrong")
	}
	return err
}

// eventMessage gives up the oldest output, then the last notes, until the report fits one event.
func eventMessage(r report.Report) (string, error) {
	for {
		message, err := json.Marshal(r)
		switch {
		case err != nil || len(message) <= maxEventSize:
			return string(message), err
		case len(r.LogTail) > 0:
			r.LogTail = r.LogTail[(len(r.LogTail)+1)/2:]
		case len(r.Notes) > 0:
			r.Notes = r.Notes[:len(r.Notes)/2]
		default:
			return "", fmt.Errorf("the report's %d bytes are too many for a log event", len(message))
		}
	}
}
