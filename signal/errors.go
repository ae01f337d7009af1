package signal

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
)

var (
	// ErrNotWaiting matches a target that no longer waits. It is routine on every
	// scale-out after a stack has been created, and says nothing about the boot.
	ErrNotWaiting = errors.New("the target is not waiting for a signal")
	// ErrRefused matches a definite refusal, which trying again will not mend.
	ErrRefused = errors.New("the signal was refused")
	// ErrNoStack means that an instance's tags were read, and name no stack.
	ErrNoStack = errors.New("this instance's tags name no CloudFormation stack")
)

// Error is a signal that did not reach one target. If it matches neither
// [ErrNotWaiting] nor [ErrRefused], a later attempt may get through. If the attempts
// stopped because the context ended, it also matches [context.DeadlineExceeded]
// or [context.Canceled], and Err is what the last one met.
type Error struct {
	Target Target
	// Code and Message are AWS's own, and empty if AWS did not answer.
	Code, Message string
	// Hint says what to change, where that is known.
	Hint string
	// Err is the underlying cause.
	Err error

	kind error
	// ended is the error of the context that stopped the attempts, if one did.
	ended error
}

func (e *Error) Error() string {
	text := e.Target.String() + ": " + e.Err.Error()
	if e.Hint != "" {
		text += " (" + e.Hint + ")"
	}
	return text
}

// Unwrap returns the underlying cause.
func (e *Error) Unwrap() error { return e.Err }

// Is matches [ErrNotWaiting], [ErrRefused] and the error of a context that ended too soon.
func (e *Error) Is(target error) bool {
	return target != nil && (target == e.kind || target == e.ended)
}

// cutShortError reads as the last cause, and also matches the error of the context.
type cutShortError struct{ cause, ended error }

func (e *cutShortError) Error() string { return e.cause.Error() }

func (e *cutShortError) Unwrap() error { return e.cause }

func (e *cutShortError) Is(target error) bool { return target == e.ended }

// cutShort marks err if ctx has ended while its cause was still worth another attempt.
func cutShort(ctx context.Context, cause, err error) error {
	if ctx.Err() == nil || !awsapi.Transient(cause) {
		return err
	}
	return &cutShortError{err, ctx.Err()}
}

// explain completes what a target knows about its own failure.
func explain(ctx context.Context, target Target, err error) error {
	if err == nil {
		return nil
	}
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		failure = &Error{Err: err}
	}
	failure.Target = target
	if lacksRole(failure.Err) || errors.Is(failure.Err, ErrNoStack) {
		failure.kind = ErrRefused
	} else if _, metadata := errors.AsType[*awsapi.MetadataError](failure.Err); metadata && awsapi.Transient(failure.Err) {
		failure.Hint = "this must run on an EC2 instance; inside a container, IMDS needs a hop limit of 2"
	} else if api, answered := errors.AsType[*awsapi.APIError](failure.Err); answered {
		failure.Code, failure.Message = api.Code, api.Message
		if failure.kind == nil && !awsapi.Transient(api) {
			failure.kind = ErrRefused
		}
	} else if network, unanswered := errors.AsType[*awsapi.NetworkError](failure.Err); unanswered {
		failure.Hint = "the instance needs a route to " + network.Host + ": a NAT gateway, a VPC endpoint or a proxy that it trusts"
	}
	if failure.kind == nil || awsapi.Transient(err) {
		failure.ended = ctx.Err()
	}
	return failure
}

// lacksRole is false for a role that may still come.
func lacksRole(err error) bool { return errors.Is(err, awsapi.ErrNoRole) && !awsapi.Transient(err) }

// needing names the permission behind a refusal, or behind the lack of a role.
func needing(permission string, err error) error {
	if awsapi.Denied(err) || errors.Is(err, awsapi.ErrNoRole) {
		return &Error{Err: err, Hint: "the caller's role needs " + permission}
	}
	return err
}

// says reports whether err is an answer from AWS whose message has the text.
func says(err error, text string) bool {
	api, answered := errors.AsType[*awsapi.APIError](err)
	return answered && strings.Contains(api.Message, text)
}

// unauthorized is broad, since AWS does not say how it refuses CFN_V1.
func unauthorized(err error) bool {
	api, answered := errors.AsType[*awsapi.APIError](err)
	return answered && (awsapi.Denied(err) || api.StatusCode == http.StatusForbidden || api.StatusCode == http.StatusUnauthorized ||
		api.Code == "IncompleteSignature")
}
