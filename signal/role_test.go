package signal_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/signal"
)

func TestLateRoleIsWaitedFor(t *testing.T) {
	for _, target := range []signal.Target{hook, signal.InstanceHealth{}, signal.Stack{}} {
		w := newWorld(t, false)
		w.Inject(fakeaws.Fault{Kind: fakeaws.NoRoleYet, Times: 3})
		if err := w.Send(t.Context(), failure, target); err != nil {
			t.Error(err)
		}
	}

	w := newWorld(t, false)
	w.Inject(fakeaws.Fault{Kind: fakeaws.NoRoleYet, Times: 3})
	named := awsapi.New(awsapi.Config{MetadataEndpoint: w.url}).RoleCredentials("node")
	dropIn := signal.New(signal.Options{Endpoint: w.url, MetadataEndpoint: w.url, Credentials: named, LikeCFNSignal: true})
	if err := dropIn.Send(t.Context(), success, group); err != nil || w.stack.Status() != fakeaws.CreateComplete {
		t.Errorf("like cfn-signal: %v", err)
	}
}

func TestRoleThatMayStillComeIsNoRefusal(t *testing.T) {
	t.Parallel()
	w := newWorld(t, false)
	w.Inject(fakeaws.Fault{Kind: fakeaws.NoRoleYet})
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if err := w.Send(ctx, success, hook, signal.Stack{}); !errors.Is(err, awsapi.ErrNoRole) || errors.Is(err, signal.ErrRefused) {
		t.Errorf("got %v", err)
	}
}

func TestOptionalRoleIsNotWaitedFor(t *testing.T) {
	w := newWorld(t, false)
	w.Inject(fakeaws.Fault{Kind: fakeaws.NoRoleYet})
	w.CreateStack(fakeaws.StackConfig{Name: "other", Resources: []fakeaws.Resource{{LogicalID: "Group"}}})
	if err := w.Send(t.Context(), success, group); err != nil {
		t.Error(err)
	}
	if err := w.Send(t.Context(), success, signal.Stack{Name: "other", Resource: "Group"}); !errors.Is(err, signal.ErrRefused) {
		t.Errorf("another stack: %v", err)
	}
	if asked := slices.DeleteFunc(w.Calls(), func(c fakeaws.Call) bool { return c.Fault != fakeaws.NoRoleYet }); len(asked) != 1 {
		t.Errorf("the role was asked for %d times", len(asked))
	}
}
