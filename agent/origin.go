//go:build linux

package agent

import (
	"context"
	"errors"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/instance/origin"
)

const (
	// firstTagsLimit is all that the tags may cost the boot.
	firstTagsLimit = 200 * time.Millisecond
	// Tags may appear after the instance has started, so IMDS is asked again.
	lateTagsLimit    = 30 * time.Second
	lateTagsInterval = 3 * time.Second
)

// noteOrigin belongs to the first contact, since the user data may go on to block IMDS.
func (a *agent) noteOrigin(ctx context.Context, j *journal.Journal) {
	ctx, cancel := context.WithTimeout(ctx, firstTagsLimit)
	defer cancel()
	j.Report.Origin = origin.Of(j)
	tags, _ := origin.TagsInMetadata(ctx, a.metadata) // completeOrigin asks again.
	tags.AddTo(&j.Report.Origin)
}

// completeOrigin looks for the rest beside the work. The verdict does not wait for it.
func (a *agent) completeOrigin(ctx context.Context) (stop func()) {
	var hasGroup bool
	a.journal.Amend(func(j *journal.Journal) {
		// A stack in the image's defaults need not be this instance's.
		if j.Report.Origin.Stack == "" && a.userData.namesStack {
			j.Report.Origin.Stack = origin.StackName(a.plan.Signal.Stack.Text)
		}
		hasGroup = j.Report.Origin.Group != ""
	})
	if hasGroup || !a.plan.Report.S3.IsSet() && !a.plan.Report.LogGroup.IsSet() {
		return func() {}
	}
	return wait.Alongside(ctx, func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, lateTagsLimit)
		defer cancel()
		for {
			tags, err := origin.TagsInMetadata(ctx, a.metadata)
			if errors.Is(err, awsapi.ErrNoMetadata) {
				a.askForOrigin(ctx)
				return
			}
			a.journal.Amend(func(j *journal.Journal) { tags.AddTo(&j.Report.Origin) })
			if !wait.Sleep(ctx, lateTagsInterval) {
				return
			}
		}
	})
}

// askForOrigin makes only a call that the plan's signal needs too, so that no role is
// refused anything new. It makes it once, to leave the account's rate to the signals.
func (a *agent) askForOrigin(ctx context.Context) {
	switch instance := a.journal.Report.Instance; {
	case a.plan.Signal.Discover:
		if tags, err := a.aws.Tags(ctx, instance); err == nil {
			a.journal.Amend(func(j *journal.Journal) { origin.Tags(tags).AddTo(&j.Report.Origin) })
		}
	case a.plan.Signal.LifecycleHook.IsSet():
		if member, err := a.aws.Membership(ctx, instance); err == nil {
			a.journal.Amend(func(j *journal.Journal) { j.Report.Origin.Group = member.Group })
		}
	}
}
