//go:build linux

package check

import (
	"context"
	"errors"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/kube"
)

// CommandLimit ends one try of a command check, so that the next can come.
const CommandLimit = time.Minute

// Prober tries a plan's checks on one instance, for the agent and for liftoff verify.
type Prober struct {
	Host      host.Host
	Transport awsapi.Transport
	AWS       *awsapi.Client
	Instance  string
}

// Try takes every kind of check but a command, which each caller runs in its own way.
func (p Prober) Try(ctx context.Context, c plan.Check) error {
	switch {
	case c.Unit != "":
		return Unit(ctx, p.Host.Systemd, c.Unit)
	case c.HTTP.IsSet():
		return HTTP(ctx, p.Transport, c.HTTP.Text)
	case c.TCP.IsSet():
		return TCP(ctx, c.TCP.Text)
	case c.TargetGroup.IsSet():
		return TargetGroup(ctx, p.AWS, c.TargetGroup.Text, p.Instance)
	case c.NodeReady:
		return kube.Ready(ctx, p.Host, p.Transport.Proxy)
	case c.NodeRegistered:
		return kube.Registered(ctx, p.Host, p.Transport.Proxy)
	}
	return finalError{errors.New("it is of no known kind")}
}
