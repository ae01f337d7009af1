package signal

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
)

const (
	// earlyLimit bounds the wait for a target that may not have begun to wait. AWS
	// gives the same answer for a wrong name, which must not take all day to show.
	earlyLimit = 3 * time.Minute
	// cfnSignalAttempts is cfn-signal's limit for a network or server error.
	cfnSignalAttempts = 5
)

// tries is the series of attempts to reach one target.
type tries struct {
	sender  *Sender
	target  Target
	started time.Time
	// replyLost is whether some attempt may have arrived though it seemed to fail.
	replyLost bool
	// limited counts the attempts that cfn-signal would count.
	limited int
}

func (s *Sender) newTries(target Target) *tries {
	return &tries{sender: s, target: target, started: time.Now()}
}

func (t *tries) repeat(ctx context.Context, attempt func() error) error {
	backoff := awsapi.APIBackoff
	if t.sender.options.LikeCFNSignal {
		backoff = cfnSignalBackoff
	}
	var lastCause string
	return awsapi.Retry(ctx, backoff, func() error {
		err := attempt()
		if err == nil {
			return nil
		}
		t.replyLost = t.replyLost || awsapi.MayHaveArrived(err)
		if t.sender.options.LikeCFNSignal {
			err = t.asCFNSignal(err)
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

// asCFNSignal applies cfn-signal's rule: overload is retried without limit, the
// caller's own errors never, and everything else a few times.
func (t *tries) asCFNSignal(err error) error {
	_, toHandle := t.target.(Handle)
	api, answered := errors.AsType[*awsapi.APIError](err)
	switch {
	case errors.Is(err, awsapi.ErrNoRole):
		return err
	case !answered:
	case api.StatusCode == http.StatusServiceUnavailable:
		return awsapi.Again(err)
	case !toHandle && (api.Code == "Throttling" || api.UnknownKey()):
		return awsapi.Again(err)
	case api.StatusCode >= http.StatusInternalServerError:
	case toHandle && (api.StatusCode == http.StatusNotFound || api.StatusCode == http.StatusRequestTimeout):
	case toHandle || api.Code != "":
		return awsapi.Final(err)
	}
	if t.limited++; t.limited < cfnSignalAttempts {
		return awsapi.Again(err)
	}
	return awsapi.Final(err)
}

// cfnSignalBackoff is cfn-signal's own, which no policy of package wait gives.
func cfnSignalBackoff(retry int) time.Duration {
	const longest, enoughDoublings = 20 * time.Second, 5
	return rand.N(min(longest, (1<<min(retry, enoughDoublings)-1)*time.Second))
}
