// Package signal tells whatever waits for an EC2 instance how its boot ended.
//
// A [Sender] with no options works on any instance: it takes the instance id
// and region from IMDSv2 and authorises as cfn-signal does, with no IAM role.
// It honours AWS_EC2_METADATA_SERVICE_ENDPOINT and AWS_ENDPOINT_URL.
package signal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/liftoff/liftoff/internal/awsapi"
)

// Status is how a boot ended.
type Status string

// The two outcomes that AWS knows.
const (
	Success Status = "SUCCESS"
	Failure Status = "FAILURE"
)

// Signal is one message.
type Signal struct {
	Status Status
	// ID tells this sender from others. The default is the instance id.
	ID string
}

// Target is something that waits for a signal.
type Target interface {
	// String names the target without revealing any credential.
	String() string

	deliver(ctx context.Context, s *Sender, signal Signal) error
}

// Options adjust a [Sender]. Each may be left out.
type Options struct {
	// Region defaults to the one in a stack's ARN, then to the instance's.
	Region string
	// Endpoint replaces the URL of every AWS API.
	Endpoint string
	// MetadataEndpoint replaces the URL of IMDS.
	MetadataEndpoint string
	// Credentials make every call use SigV4. Without them a stack is signalled
	// with the instance's identity, and other calls use the instance's role.
	Credentials aws.CredentialsProvider
	// IdentityDocument and IdentitySignature, exactly as IMDS served them, let a
	// sender work after IMDS has been blocked.
	IdentityDocument, IdentitySignature []byte
	// HTTPClient carries all calls but those to IMDS, which never use a proxy.
	HTTPClient *http.Client
	// Logger gets each call at level DEBUG-4, with no credential in it.
	Logger *slog.Logger
}

// Sender delivers signals. It is safe for concurrent use.
type Sender struct {
	options Options
	aws     *awsapi.Client
}

// defaultTimeout bounds a call whose context has no deadline.
const defaultTimeout = 5 * time.Minute

// New returns a sender. It touches no network.
func New(options Options) *Sender {
	return &Sender{options: options, aws: awsapi.New(awsapi.Config{
		Region:           options.Region,
		Endpoint:         options.Endpoint,
		MetadataEndpoint: options.MetadataEndpoint,
		Credentials:      options.Credentials,
		Identity:         awsapi.Identity{Document: options.IdentityDocument, Signature: options.IdentitySignature},
		HTTPClient:       options.HTTPClient,
		Logger:           options.Logger,
	})}
}

// Send delivers the signal to each target. It retries what may pass, such as
// throttling or a network that is not up yet, until ctx ends (five minutes if
// ctx has no deadline). Each target that was not reached adds an [*Error] to the
// result, as [errors.Join] does.
func (s *Sender) Send(ctx context.Context, signal Signal, targets ...Target) error {
	if signal.Status != Success && signal.Status != Failure {
		return fmt.Errorf("status %q is neither %s nor %s", signal.Status, Success, Failure)
	}
	if len(targets) == 0 {
		return errors.New("no target to signal")
	}
	ctx, cancel := bounded(ctx)
	defer cancel()
	failures := make([]error, len(targets))
	for i, target := range targets {
		failures[i] = explain(target, target.deliver(ctx, s, signal))
	}
	return errors.Join(failures...)
}

func bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	if _, has := ctx.Deadline(); has {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, defaultTimeout)
}
