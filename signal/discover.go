package signal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
)

const (
	stackIDTag   = "aws:cloudformation:stack-id"
	stackNameTag = "aws:cloudformation:stack-name"
	logicalIDTag = "aws:cloudformation:logical-id"
	groupTag     = "aws:autoscaling:groupName"

	tagsPath = "tags/instance"
	// tagDelay allows for tags that appear only after the instance has started.
	tagDelay = 30 * time.Second
	// quickWait is how long IMDS gets where an API can answer instead.
	quickWait = 3 * time.Second
)

// Discover finds the stack and resource that launched this instance, from the
// tags that CloudFormation gives it. It reads them from IMDS if the launch
// template sets InstanceMetadataTags, and otherwise needs a role with
// ec2:DescribeTags. If they name no stack within 30 seconds, the error is
// [ErrNoStack]; if they may not be read, it matches [ErrRefused]. If ctx ends
// first, it matches ctx's error too. A sender remembers the stack that it has found.
func (s *Sender) Discover(ctx context.Context) (Stack, error) {
	if known := s.knownStack.Load(); known != nil {
		return *known, nil
	}
	ctx, cancel := bounded(ctx)
	defer cancel()
	if _, err := s.aws.Instance(ctx); err != nil {
		return Stack{}, cutShort(ctx, err, err)
	}
	var found Stack
	started := time.Now()
	err := awsapi.Retry(ctx, awsapi.APIBackoff, func() error {
		tags, err := s.stackTags(ctx)
		found = Stack{Name: cmp.Or(tags[stackIDTag], tags[stackNameTag]), Resource: tags[logicalIDTag]}
		switch {
		case err != nil || found.Name != "" && found.Resource != "":
			return err
		case time.Since(started) < tagDelay:
			return awsapi.Again(ErrNoStack)
		}
		return ErrNoStack
	})
	switch {
	case err == nil:
		s.knownStack.Store(&found)
		return found, nil
	case errors.Is(err, ErrNoStack):
		return Stack{}, cutShort(ctx, err, ErrNoStack)
	case awsapi.Denied(err) || errors.Is(err, awsapi.ErrNoRole):
		return Stack{}, cutShort(ctx, err, &unreadableTagsError{err})
	}
	return Stack{}, cutShort(ctx, err, fmt.Errorf("cannot read this instance's tags: %w", err))
}

type unreadableTagsError struct{ cause error }

func (e *unreadableTagsError) Error() string {
	return fmt.Sprintf("cannot read this instance's tags: %v (give its role ec2:DescribeTags or, if no tag's key has a slash or a space, set MetadataOptions.InstanceMetadataTags to enabled)", e.cause)
}

func (e *unreadableTagsError) Unwrap() error { return e.cause }

func (e *unreadableTagsError) Is(target error) bool {
	return target == ErrRefused && !awsapi.Transient(e.cause)
}

func (s *Sender) stackTags(ctx context.Context) (map[string]string, error) {
	tags := map[string]string{}
	for _, key := range []string{logicalIDTag, stackIDTag, stackNameTag} {
		value, err := s.quickMetadata(ctx, tagsPath+"/"+key)
		if err != nil && !errors.Is(err, awsapi.ErrNoMetadata) {
			return s.describeTags(ctx)
		}
		tags[key] = value
	}
	if tags[logicalIDTag] == "" {
		// The listing tells tags that are absent from tags that IMDS does not serve.
		if _, err := s.quickMetadata(ctx, tagsPath); err != nil {
			return s.describeTags(ctx)
		}
	}
	return tags, nil
}

func (s *Sender) quickMetadata(ctx context.Context, path string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, quickWait)
	defer cancel()
	return s.aws.Metadata(ctx, path)
}

func (s *Sender) describeTags(ctx context.Context) (map[string]string, error) {
	instance, err := s.aws.Instance(ctx)
	if err != nil {
		return nil, err
	}
	return s.aws.Tags(ctx, instance.ID)
}
