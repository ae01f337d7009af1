package check

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
)

// ErrFinal marks an answer that asking again cannot change.
var ErrFinal = errors.New("final")

type finalError struct{ error }

func (finalError) Is(target error) bool { return target == ErrFinal }

// TargetGroup holds if the instance is in the group, and healthy on each port that it has there.
func TargetGroup(ctx context.Context, client *awsapi.Client, groupARN, instanceID string) error {
	ctx, cancel := context.WithTimeout(ctx, 3*attemptTimeout)
	defer cancel()
	targets, err := client.Targets(ctx, groupARN)
	if err != nil && ctx.Err() == nil && !awsapi.Transient(err) {
		return finalError{err}
	} else if err != nil {
		return err
	}
	seen := errors.New("the instance is not registered there")
	for _, target := range targets {
		if target.ID != instanceID {
			continue
		}
		if seen = nil; target.State == "healthy" {
			continue
		}
		seen = fmt.Errorf("the instance is %s on port %d (%s)", target.State, target.Port, strings.Trim(target.Reason+": "+target.Description, ": "))
		if target.Reason == "Target.HealthCheckDisabled" {
			return finalError{seen}
		}
		break
	}
	return seen
}
