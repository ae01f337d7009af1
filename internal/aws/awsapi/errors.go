package awsapi

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
)

// APIError is an answer other than success.
type APIError struct {
	StatusCode int
	// Code is empty if the body was not an AWS error.
	Code    string
	Message string

	// bucketRegion is where S3 says that the bucket is.
	bucketRegion string
}

func (e *APIError) Error() string {
	if e.Code == "" {
		return fmt.Sprintf("HTTP %d %s", e.StatusCode, http.StatusText(e.StatusCode))
	}
	return e.Code + ": " + e.Message
}

// throttled reports a request to slow down. AWS makes most with HTTP 400.
func (e *APIError) throttled() bool {
	_, throttled := retry.DefaultThrottleErrorCodes[e.Code]
	return throttled || e.StatusCode == http.StatusTooManyRequests
}

// UnknownKey reports an access key that is wrong, or too new to be known everywhere.
func (e *APIError) UnknownKey() bool {
	return e.Code == "InvalidAccessKeyId" || e.Code == "InvalidClientTokenId" || e.Code == "UnrecognizedClientException"
}

func (e *APIError) transient() bool {
	return e.throttled() || e.UnknownKey() || e.StatusCode >= http.StatusInternalServerError ||
		e.StatusCode == http.StatusRequestTimeout || e.Code == "RequestTimeout"
}

// NetworkError means that no answer came. The request may still have arrived.
type NetworkError struct {
	Host  string
	cause error
}

func (e *NetworkError) Error() string {
	cause := e.cause
	// The socket's own addresses only make equal failures look different.
	if operation, ok := errors.AsType[*net.OpError](cause); ok && operation.Op != "proxyconnect" {
		cause = operation.Err
	}
	return fmt.Sprintf("no answer from %s: %v", e.Host, cause)
}

func (e *NetworkError) Unwrap() error { return e.cause }

// Again marks err as worth another attempt, whatever its kind.
func Again(err error) error { return markedError{err, true} }

// Final marks err as not worth another attempt, whatever its kind.
func Final(err error) error { return markedError{err, false} }

type markedError struct {
	error
	again bool
}

func (e markedError) Unwrap() error { return e.error }

// Transient reports whether the same request could succeed later.
func Transient(err error) bool {
	if marked, ok := errors.AsType[markedError](err); ok {
		return marked.again
	}
	if api, ok := errors.AsType[*APIError](err); ok {
		return api.transient()
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return false
	}
	_, unanswered := errors.AsType[*NetworkError](err)
	_, cutOff := errors.AsType[net.Error](err)
	return unanswered || cutOff || errors.Is(err, io.ErrUnexpectedEOF)
}

// FromSDK converts the error of a generated client to this package's types.
func FromSDK(err error) error {
	if network, ok := errors.AsType[*NetworkError](err); ok {
		return network
	}
	if api, ok := errors.AsType[smithy.APIError](err); ok && api.ErrorCode() != "UnknownError" {
		return &APIError{StatusCode: statusCode(err), Code: api.ErrorCode(), Message: api.ErrorMessage()}
	}
	if status := statusCode(err); status >= http.StatusMultipleChoices {
		return &APIError{StatusCode: status}
	}
	return err
}

func statusCode(err error) int {
	var response interface{ HTTPStatusCode() int }
	if errors.As(err, &response) {
		return response.HTTPStatusCode()
	}
	return 0
}

// MayHaveArrived reports whether a call that failed could still have taken effect.
func MayHaveArrived(err error) bool {
	if api, answered := errors.AsType[*APIError](err); answered {
		// 503 is how a service turns a request away unread.
		return api.StatusCode >= http.StatusInternalServerError && api.StatusCode != http.StatusServiceUnavailable
	}
	_, metadata := errors.AsType[*MetadataError](err)
	_, unanswered := errors.AsType[*NetworkError](err)
	operation, known := errors.AsType[*net.OpError](err)
	neverConnected := known && (operation.Op == "dial" || operation.Op == "proxyconnect")
	return unanswered && !metadata && !neverConnected
}

// Denied reports whether AWS refused a call for lack of a permission.
func Denied(err error) bool {
	api, answered := errors.AsType[*APIError](err)
	return answered && slices.Contains([]string{"AccessDenied", "AccessDeniedException", "UnauthorizedOperation"}, api.Code)
}

// HasCode reports whether err is an answer from AWS with the error code.
func HasCode(err error, code string) bool {
	api, answered := errors.AsType[*APIError](err)
	return answered && api.Code == code
}

// needing names the permission behind a denial, or behind the lack of a role.
func needing(permission string, err error) error {
	if !Denied(err) && !errors.Is(err, ErrNoRole) {
		return err
	}
	if key := kmsAction(permission); key != "" && strings.Contains(strings.ToLower(err.Error()), "kms") {
		permission += ", and " + key + " on a customer managed key"
	}
	return fmt.Errorf("%w (the caller needs %s)", err, permission)
}

func kmsAction(permission string) string {
	switch permission {
	case "s3:PutObject":
		return "kms:GenerateDataKey"
	case "s3:GetObject", "ssm:GetParameter", "secretsmanager:GetSecretValue":
		return "kms:Decrypt"
	}
	return ""
}
