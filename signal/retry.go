package signal

import (
	"context"
	"errors"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
)

// earlyLimit bounds the wait for a target that may not have begun to wait. AWS
// gives the same answer for a wrong name, which must not take all day to show.
const earlyLimit = 3 * time.Minute

// tries is the series of attempts to reach one target.
type tries struct {
	sender  *Sender
	target  Target
	started time.Time
	// replyLost is whether some attempt may have arrived though it seemed to fail.
	replyLost   bool
	asCFNSignal awsapi.HelperTries
}

func (s *Sender) newTries(target Target) *tries {
	_, toHandle := target.(Handle)
	return &tries{sender: s, target: target, started: time.Now(), asCFNSignal: awsapi.HelperTries{ToHandle: toHandle}}
}

func (t *tries) repeat(ctx context.Context, attempt func() error) error {
	backoff := awsapi.APIBackoff
	if t.sender.options.LikeCFNSignal {
		backoff = awsapi.HelperBackoff
	}
	var lastCause string
	return awsapi.Retry(ctx, backoff, func() error {
		err := attempt()
		if err == nil {
			return nil
		}
		t.replyLost = t.replyLost || awsapi.MayHaveArrived(err)
		if t.sender.options.LikeCFNSignal {
			err = t.asCFNSignal.Judge(err)
		} else if api, answered := errors.AsType[*awsapi.APIError](err); answered && api.UnknownKey() && t.sender.options.Credentials != nil {
			// Only the keys of an instance's role are so new that waiting could help.
			err = awsapi.Final(&Error{Err: err, Hint: "check the access key", kind: ErrRefused})
		}
		if awsapi.Transient(err) && ctx.Err() == nil && err.Error() != lastCause {
			lastCause = err.Error()
			t.sender.aws.Logger().Info("trying again", "target", t.target.String(), "cause", lastCause)
		}
		return err
	})
}

// tooEarly marks an answer that a target gives before it has begun to wait.
func (t *tries) tooEarly(err error) error {
	if time.Since(t.started) < earlyLimit && !t.sender.options.LikeCFNSignal {
		return awsapi.Again(err)
	}
	return err
}
