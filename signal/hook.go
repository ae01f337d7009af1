package signal

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/base/wait"
)

const (
	// heartbeatInterval is half the shortest timeout that a hook can have.
	heartbeatInterval = 15 * time.Second
	// recheckLimit is how long "no active action" may still mean "not yet" after a
	// reply was lost, where the instance's state cannot be read.
	recheckLimit = 10 * time.Second

	noActiveAction = "No active Lifecycle Action"
)

// LifecycleHook is an Auto Scaling launch hook. SUCCESS completes it with
// CONTINUE, and FAILURE with ABANDON, which terminates the instance. The caller's
// role needs autoscaling:CompleteLifecycleAction.
type LifecycleHook struct {
	Name string
	// Group is the Auto Scaling group. Left empty, it comes from the tags in IMDS
	// or else from autoscaling:DescribeAutoScalingInstances.
	Group string
}

func (t LifecycleHook) String() string { return "lifecycle hook " + t.Name }

func (LifecycleHook) turnOnFailure() turn { return abandoning }

func (t LifecycleHook) deliver(ctx context.Context, s *Sender, signal Signal) error {
	params, err := t.params(ctx, s)
	if err != nil {
		return err
	}
	params.Set("LifecycleActionResult", map[Status]string{Success: "CONTINUE", Failure: "ABANDON"}[signal.Status])
	tries := s.newTries(t)
	var lostAt time.Time
	err = tries.repeat(ctx, func() error {
		err := s.aws.Query(ctx, awsapi.AutoScaling, "CompleteLifecycleAction", params, nil)
		switch {
		case awsapi.MayHaveArrived(err):
			lostAt = time.Now()
		case !says(err, noActiveAction):
		case !lostAt.IsZero() && s.hasLeftHook(ctx, params.Get("InstanceId"), lostAt):
			return nil
		default:
			return tries.tooEarly(err)
		}
		return err
	})
	if says(err, noActiveAction) {
		return &Error{Err: err, Hint: "the hook has another name, was added after this instance was launched, or has ended: heartbeats hold it for 100 times its timeout at most"}
	}
	return needing("autoscaling:CompleteLifecycleAction", err)
}

// hasLeftHook tells a lost call that completed the action from one that came too early.
func (s *Sender) hasLeftHook(ctx context.Context, instanceID string, lostAt time.Time) bool {
	member, err := s.aws.Membership(ctx, instanceID)
	if err != nil || member.State == "" {
		return time.Since(lostAt) >= min(recheckLimit, timeLeft(ctx))
	}
	return !strings.HasSuffix(member.State, "Pending") && !strings.HasSuffix(member.State, "Pending:Wait")
}

// Heartbeat keeps a hook from timing out while work goes on, which AWS allows for
// 100 times the hook's timeout and 48 hours at most. It returns nil when ctx ends,
// or an [*Error] as soon as AWS refuses for good. The caller's role needs
// autoscaling:RecordLifecycleActionHeartbeat.
func (s *Sender) Heartbeat(ctx context.Context, hook LifecycleHook) error {
	params, err := hook.params(ctx, s)
	for err == nil && ctx.Err() == nil {
		err = awsapi.Retry(ctx, awsapi.APIBackoff, func() error {
			return s.aws.Query(ctx, awsapi.AutoScaling, "RecordLifecycleActionHeartbeat", params, nil)
		})
		if err = needing("autoscaling:RecordLifecycleActionHeartbeat", err); err == nil || says(err, noActiveAction) {
			err = nil
			wait.Sleep(ctx, heartbeatInterval)
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return explain(ctx, hook, err)
}

func (t LifecycleHook) params(ctx context.Context, s *Sender) (url.Values, error) {
	instance, err := s.aws.Instance(ctx)
	if err == nil && t.Group == "" {
		t.Group, err = s.group(ctx, t, instance.ID)
	}
	return url.Values{"AutoScalingGroupName": {t.Group}, "LifecycleHookName": {t.Name}, "InstanceId": {instance.ID}}, err
}

// group finds the instance's Auto Scaling group, once.
func (s *Sender) group(ctx context.Context, hook LifecycleHook, instanceID string) (string, error) {
	if known := s.knownGroup.Load(); known != nil {
		return *known, nil
	}
	name, err := s.quickMetadata(ctx, tagsPath+"/"+groupTag)
	if err != nil {
		name, err = s.describeGroup(ctx, hook, instanceID)
	}
	if awsapi.Denied(err) {
		// A role made for other signalling tools often may read tags instead.
		if tags, _ := s.describeTags(ctx); tags[groupTag] != "" {
			name, err = tags[groupTag], nil
		}
	}
	if errors.Is(err, awsapi.ErrNoRole) {
		return "", needing("autoscaling:CompleteLifecycleAction and autoscaling:DescribeAutoScalingInstances", err)
	} else if err != nil {
		return "", needing("autoscaling:DescribeAutoScalingInstances", err)
	}
	s.knownGroup.Store(&name)
	return name, nil
}

func (s *Sender) describeGroup(ctx context.Context, hook LifecycleHook, instanceID string) (string, error) {
	var result awsapi.Membership
	tries := s.newTries(hook)
	err := tries.repeat(ctx, func() (err error) {
		result, err = s.aws.Membership(ctx, instanceID)
		if err == nil && result.Group == "" {
			return tries.tooEarly(errNoGroup)
		}
		return err
	})
	if errors.Is(err, errNoGroup) {
		return "", &Error{Err: err, kind: ErrRefused}
	}
	return result.Group, err
}

var errNoGroup = errors.New("this instance is in no Auto Scaling group")
