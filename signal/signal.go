// Package signal tells whatever waits for an EC2 instance how its boot ended.
//
// A [Sender] with no options works on any instance: it takes the instance id
// and region from IMDSv2 and authorises as cfn-signal does, with no IAM role.
// It honours AWS_EC2_METADATA_SERVICE_ENDPOINT and AWS_ENDPOINT_URL.
package signal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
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
	// ID tells this sender from others. The default is the instance id, which is
	// the only one that an instance or a group counts. A wait condition takes any.
	ID string
	// Reason and Data reach only a [Handle]. The reason is cut to fit.
	Reason, Data string
}

// Target is something that waits for a signal: a [Stack], a [Handle], a
// [LifecycleHook] or [InstanceHealth].
type Target interface {
	// String names the target without revealing any credential.
	String() string

	deliver(ctx context.Context, s *Sender, signal Signal) error
	turnOnFailure() turn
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
	// Role stands in for the instance's role, without making every call use it.
	Role aws.CredentialsProvider
	// IdentityDocument and IdentitySignature, exactly as IMDS served them, let a
	// sender work after IMDS has been blocked.
	IdentityDocument, IdentitySignature []byte
	// HTTPClient carries all calls but those to IMDS, which never use a proxy.
	HTTPClient *http.Client
	// Logger gets retries at level INFO and each call at DEBUG-4. It never gets a
	// credential.
	Logger *slog.Logger
	// LikeCFNSignal gives up and retries exactly where cfn-signal does.
	LikeCFNSignal bool
}

// Sender delivers signals. It is safe for concurrent use.
type Sender struct {
	options Options
	aws     *awsapi.Client

	knownGroup atomic.Pointer[string]
	knownStack atomic.Pointer[Stack]
}

const (
	// defaultTimeout bounds a call whose context has no deadline.
	defaultTimeout = 5 * time.Minute
	// offInstanceWait is how long IMDS gets where there may be none.
	offInstanceWait = 10 * time.Second
)

// New returns a sender. It touches no network.
func New(options Options) *Sender {
	return &Sender{options: options, aws: awsapi.New(awsapi.Config{
		Region:           options.Region,
		Endpoint:         options.Endpoint,
		MetadataEndpoint: options.MetadataEndpoint,
		Credentials:      cmp.Or(options.Credentials, options.Role),
		Identity:         awsapi.Identity{Document: options.IdentityDocument, Signature: options.IdentitySignature},
		HTTPClient:       options.HTTPClient,
		Logger:           options.Logger,
	})}
}

// Send delivers the signal to each target, side by side; one that fails does not
// stop the others. A FAILURE goes first to handles, so that its reason shows
// before the stack rolls back, and last to whatever ends the instance.
//
// It retries what may pass, such as throttling or a network that is not up yet,
// until ctx ends (five minutes if ctx has no deadline). A target that needs the
// instance's role waits a minute for it to appear. Each target that was not
// reached adds an [*Error] to the result, as [errors.Join] does.
func (s *Sender) Send(ctx context.Context, signal Signal, targets ...Target) error {
	if signal.Status != Success && signal.Status != Failure {
		return fmt.Errorf("status %q is neither %s nor %s", signal.Status, Success, Failure)
	}
	if len(targets) == 0 || slices.Contains(targets, nil) {
		return errors.New("no target to signal")
	}
	ctx, cancel := bounded(ctx)
	defer cancel()

	failures := make([]error, len(targets))
	var started []<-chan struct{}
	for turn := range turns {
		earlier := started
		for i, target := range targets {
			if turnOf(signal.Status, target) != turn {
				continue
			}
			done := make(chan struct{})
			started = append(started, done)
			go func() {
				defer close(done)
				turn.await(ctx, earlier)
				failures[i] = explain(ctx, target, target.deliver(ctx, s, signal))
			}()
		}
	}
	for _, done := range started {
		<-done
	}
	return errors.Join(failures...)
}

// uniqueID is the instance id or, as in cfn-signal, the host's name where IMDS
// does not answer and the call can do without it.
func (s *Sender) uniqueID(ctx context.Context, signal Signal, needsMetadata bool) (string, error) {
	if signal.ID != "" {
		return signal.ID, nil
	}
	if needsMetadata {
		instance, err := s.aws.Instance(ctx)
		return instance.ID, err
	}
	wait, cancel := context.WithTimeout(ctx, min(offInstanceWait, timeLeft(ctx)/3))
	defer cancel()
	if instance, err := s.aws.Instance(wait); err == nil {
		return instance.ID, nil
	}
	name, err := os.Hostname()
	lookup, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if full, _ := net.DefaultResolver.LookupCNAME(lookup, name); full != "" {
		name = strings.TrimSuffix(full, ".")
	}
	s.aws.Logger().Warn("IMDS names no instance, so the signal's id is the host's name, which only a wait condition counts", "id", name)
	return name, err
}

// timeLeft is for a context that bounded has made.
func timeLeft(ctx context.Context) time.Duration {
	deadline, _ := ctx.Deadline()
	return time.Until(deadline)
}

func bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	if _, has := ctx.Deadline(); has {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, defaultTimeout)
}
