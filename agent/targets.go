//go:build linux

package agent

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"golang.org/x/net/http/httpproxy"

	"github.com/liftoff/liftoff/internal/awsapi"
	"github.com/liftoff/liftoff/internal/pace"
	"github.com/liftoff/liftoff/internal/report"
	"github.com/liftoff/liftoff/signal"
)

// The kinds of target, as a report names them.
const (
	toStack  = "stack"
	toHandle = "handle"
	toHook   = "lifecycle-hook"
	// toServiceHook is the same hook, when the instance leaves a warm pool.
	toServiceHook = "lifecycle-hook-in-service"
	toHealth      = "instance-health"
)

// connect makes the clients. They have the identity from the first contact, so
// they work on even if IMDS is blocked later.
func (a *agent) connect() {
	a.proxy = http.ProxyFromEnvironment
	if a.plan.Proxy.IsSet() {
		var settings httpproxy.Config
		settings.HTTPSProxy, settings.HTTPProxy, settings.NoProxy = a.plan.Proxy.Settings()
		choose := settings.ProxyFunc()
		a.proxy = func(request *http.Request) (*url.URL, error) { return choose(request.URL) }
	}
	client := &http.Client{Transport: awsapi.Transport{Proxy: a.proxy}}
	a.aws = awsapi.New(awsapi.Config{
		Endpoint:         a.options.Endpoint,
		MetadataEndpoint: a.options.MetadataEndpoint,
		Credentials:      a.metadata.Credentials(),
		Identity:         a.journal.Identity,
		HTTPClient:       client,
		Logger:           a.log,
	})
	a.sender = signal.New(signal.Options{
		Endpoint:          a.options.Endpoint,
		MetadataEndpoint:  a.options.MetadataEndpoint,
		Role:              a.metadata.Credentials(),
		IdentityDocument:  a.journal.Identity.Document,
		IdentitySignature: a.journal.Identity.Signature,
		HTTPClient:        client,
		Logger:            a.log,
	})
}

// prepareDelivery keeps a hook waiting and reads the tags while work goes on.
func (a *agent) prepareDelivery(ctx context.Context) (stop func()) {
	return alongside(ctx, a.heartbeat, func(ctx context.Context) {
		for known := a.noticeWarmPool(ctx, a.targetInMetadata); !known && pace.Sleep(ctx, lifecycleInterval); {
			known = a.noticeWarmPool(ctx, a.targetInMetadata)
		}
	}, func(ctx context.Context) {
		if a.plan.Signal.Discover {
			// Delivery asks again, and reports the error.
			_, _ = a.sender.Discover(ctx)
		}
	})
}

func (a *agent) heartbeat(ctx context.Context) {
	// A refusal may pass: the role or a CA certificate may be yet to come.
	for a.plan.Signal.LifecycleHook.IsSet() {
		if err := a.sender.Heartbeat(ctx, a.hook()); err != nil {
			a.log.Warn("no heartbeat", "cause", err)
		}
		if !pace.Sleep(ctx, 3*roundPause) {
			return
		}
	}
}

func (a *agent) hook() signal.LifecycleHook {
	return signal.LifecycleHook{Name: a.plan.Signal.LifecycleHook.Text}
}

func (a *agent) deliveriesOwed(r report.Report) []report.Delivery {
	var owed []report.Delivery
	owe := func(wanted bool, kind, target string) {
		if wanted {
			owed = append(owed, report.Delivery{Kind: kind, Target: target, Outcome: report.Undelivered})
		}
	}
	wanted := a.plan.Signal
	owe(wanted.Handle.IsSet(), toHandle, signal.Handle{}.String())
	owe(wanted.Stack.IsSet() || wanted.Discover, toStack, a.stack().String())
	for i := range owed {
		// A hook is still completed: the script knows nothing of it.
		if a.userData.signalsItself && r.Verdict == report.Success {
			owed[i].Outcome, owed[i].Detail = report.Withheld, "the user data signals for itself"
		}
	}
	owe(wanted.MarkUnhealthy && r.Verdict == report.Failure, toHealth, signal.InstanceHealth{}.String())
	owe(wanted.LifecycleHook.IsSet(), toHook, a.hook().String())
	return owed
}

func (a *agent) target(kind string) (signal.Target, error) {
	switch kind {
	case toStack:
		return a.stack(), nil
	case toHook, toServiceHook:
		return a.hook(), nil
	case toHealth:
		return signal.InstanceHealth{}, nil
	}
	handle, err := signal.ParseHandle(a.plan.Signal.Handle.Text)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", signal.ErrRefused, err)
	}
	return handle, nil
}

// stack may use the role only for a stack that the plan names. An image's
// defaults follow it into other stacks, whose instances must not speak for this one.
func (a *agent) stack() signal.Stack {
	return signal.Stack{Name: a.plan.Signal.Stack.Text, Resource: a.plan.Signal.Resource.Text, OwnStackOnly: !a.userData.namesStack}
}
