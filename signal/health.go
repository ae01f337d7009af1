package signal

import (
	"context"
	"net/url"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
)

// InstanceHealth marks the instance unhealthy on FAILURE, so that its group
// replaces it, and does nothing on SUCCESS. The caller's role needs
// autoscaling:SetInstanceHealth.
type InstanceHealth struct{}

func (InstanceHealth) String() string { return "the instance's health in Auto Scaling" }

func (InstanceHealth) turnOnFailure() turn { return markingUnhealthy }

func (t InstanceHealth) deliver(ctx context.Context, s *Sender, signal Signal) error {
	if signal.Status == Success {
		return nil
	}
	instance, err := s.aws.Instance(ctx)
	if err != nil {
		return err
	}
	// A booting instance is still in its grace period.
	params := url.Values{"InstanceId": {instance.ID}, "HealthStatus": {"Unhealthy"}, "ShouldRespectGracePeriod": {"false"}}
	return needing("autoscaling:SetInstanceHealth", s.newTries(t).repeat(ctx, func() error {
		return s.aws.Query(ctx, awsapi.AutoScaling, "SetInstanceHealth", params, nil)
	}))
}
