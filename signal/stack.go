package signal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
)

// Stack is a CloudFormation resource that waits under a CreationPolicy or an
// UpdatePolicy. SignalResource has no field for a reason.
//
// If Name or Resource is empty it is found as by [Sender.Discover].
//
// Without [Options.Credentials] the instance proves who it is, which only its own
// stack accepts. If that is refused and the instance has a role, the role is used.
type Stack struct {
	// Name is the stack's name or ARN.
	Name string
	// Resource is the logical id of the resource that waits.
	Resource string
	// OwnStackOnly never falls back on the role, which could reach any stack.
	OwnStackOnly bool
}

func (t Stack) String() string {
	if t.Name == "" || t.Resource == "" {
		return "this instance's stack"
	}
	name := t.Name
	if parsed, err := arn.Parse(name); err == nil && strings.HasPrefix(parsed.Resource, "stack/") {
		name = strings.Split(parsed.Resource, "/")[1]
	}
	return fmt.Sprintf("resource %s of stack %s", t.Resource, name)
}

func (Stack) turnOnFailure() turn { return reporting }

func (t Stack) deliver(ctx context.Context, s *Sender, signal Signal) (err error) {
	if t.Name == "" || t.Resource == "" {
		found, err := s.Discover(ctx)
		if err != nil {
			return err
		}
		t.Name, t.Resource = cmp.Or(t.Name, found.Name), cmp.Or(t.Resource, found.Resource)
	}
	asInstance := s.options.Credentials == nil
	if signal.ID, err = s.uniqueID(ctx, signal, asInstance); err != nil {
		return err
	}
	client := s.aws
	if parsed, err := arn.Parse(t.Name); err == nil && !s.options.LikeCFNSignal {
		client = client.DefaultingTo(parsed.Region)
	}
	if asInstance {
		err = t.persist(ctx, s, func() error { return t.sendAsInstance(ctx, client, signal) })
		if !unauthorized(err) {
			return err
		}
		if t.OwnStackOnly || s.options.LikeCFNSignal || !client.HasRole(ctx) {
			return &Error{Err: err, Hint: "an instance's identity reaches only its own stack; any other takes a role with cloudformation:SignalResource"}
		}
	}
	if err = t.persist(ctx, s, func() error { return t.sendSigned(ctx, client, signal) }); awsapi.Denied(err) {
		return needing("cloudformation:SignalResource", err)
	}
	return err
}

// persist repeats send, and reads CloudFormation's refusals by their text: they
// all have the code ValidationError.
func (t Stack) persist(ctx context.Context, s *Sender, send func() error) error {
	tries := s.newTries(t)
	err := tries.repeat(ctx, func() error {
		err := send()
		if state := refusingState(err); says(err, "does not exist for stack") || (state != "" && !finished(state)) {
			return tries.tooEarly(err)
		}
		return err
	})
	over := finished(refusingState(err))
	switch {
	case !s.options.LikeCFNSignal && (says(err, "already exists") || over && tries.replyLost):
		// The signal whose reply was lost may be what ended the wait.
		return nil
	case over:
		return &Error{Err: err, kind: ErrNotWaiting}
	case says(err, "does not exist for stack"):
		return &Error{Err: err, Hint: "give the logical id of the resource that has the CreationPolicy"}
	case says(err, "does not exist"):
		return &Error{Err: err, Hint: "check the stack's name and region"}
	}
	return err
}

// refusingState is the state of a stack or resource that "cannot be signaled".
func refusingState(err error) string {
	api, answered := errors.AsType[*awsapi.APIError](err)
	if !answered || !strings.Contains(api.Message, "not be signaled") {
		return ""
	}
	_, rest, _ := strings.Cut(api.Message, " is in ")
	state, _, _ := strings.Cut(rest, " ")
	return state
}

func finished(state string) bool {
	return slices.ContainsFunc([]string{"COMPLETE", "FAILED", "ROLLBACK", "DELETE"}, func(word string) bool { return strings.Contains(state, word) })
}

func (t Stack) sendSigned(ctx context.Context, client *awsapi.Client, signal Signal) error {
	api, err := client.CloudFormation(ctx)
	if err != nil {
		return err
	}
	_, err = api.SignalResource(ctx, &cloudformation.SignalResourceInput{
		StackName:         &t.Name,
		LogicalResourceId: &t.Resource,
		UniqueId:          &signal.ID,
		Status:            types.ResourceSignalStatus(signal.Status),
	})
	return awsapi.FromSDK(err)
}

func (t Stack) sendAsInstance(ctx context.Context, client *awsapi.Client, signal Signal) error {
	_, err := client.CallAsInstance(ctx, "SignalResource", url.Values{
		"LogicalResourceId": {t.Resource},
		"StackName":         {t.Name},
		"UniqueId":          {signal.ID},
		"Status":            {string(signal.Status)},
	})
	return err
}
