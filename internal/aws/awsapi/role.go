package awsapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/smithy-go"

	"github.com/liftoff/liftoff/internal/base/wait"
)

const (
	rolesPath = "iam/security-credentials"
	// The SDK's cache fetches under no deadline, so each fetch sets its own.
	roleFetchLimit = 5 * time.Second
	// defaultRoleWait allows for a new instance profile. IMDS answers for one that
	// is on its way as it does for none.
	defaultRoleWait = time.Minute
)

// ErrNoRole means that the instance has no IAM role, or not the one named. It is
// Transient only if the caller's context cut the wait for the role short.
var ErrNoRole = errors.New("this instance has no IAM role")

// RoleCredentials are those of the named role or, for "", of the instance's role.
// Retrieving them waits for a role that IMDS does not serve yet.
func (c *Client) RoleCredentials(name string) aws.CredentialsProvider {
	return &role{
		cache:  aws.NewCredentialsCache(ec2rolecreds.New(func(o *ec2rolecreds.Options) { o.Client = roleSource{c, name} })),
		wait:   cmp.Or(c.config.RoleWait, defaultRoleWait),
		logger: c.config.Logger,
	}
}

// role has one wait for all its callers, counted from the first attempt, so that
// an instance without a role pays for it once.
type role struct {
	cache  aws.CredentialsProvider
	wait   time.Duration
	logger *slog.Logger

	begin, announce sync.Once
	deadline        time.Time
}

func (r *role) Retrieve(ctx context.Context) (credentials aws.Credentials, err error) {
	var pending error
	for retry := 1; ; retry++ {
		credentials, err = r.retrieveNow(ctx)
		if err != nil && pending != nil && ctx.Err() != nil {
			return credentials, pending
		}
		if absent, ok := errors.AsType[noRoleError](err); !ok || !absent.mayCome || time.Now().After(r.deadline) {
			return credentials, err
		}
		r.announce.Do(func() { r.logger.Info("waiting for the instance's IAM role", "limit", r.wait) })
		if pending = Again(err); !wait.Sleep(ctx, metadataBackoff(retry)) {
			return credentials, pending
		}
	}
}

func (r *role) retrieveNow(ctx context.Context) (aws.Credentials, error) {
	r.begin.Do(func() { r.deadline = time.Now().Add(r.wait) })
	credentials, err := r.cache.Retrieve(ctx)
	// The SDK's layers are stripped from the errors that users meet.
	if metadata, unreachable := errors.AsType[*MetadataError](err); unreachable {
		return credentials, metadata
	} else if absent, ok := errors.AsType[noRoleError](err); ok {
		return credentials, absent
	} else if status, ok := errors.AsType[smithy.APIError](err); ok {
		// IMDS names the role, and gives a reason in place of its keys.
		return credentials, noRoleError{fmt.Errorf("%w that EC2 can assume: %s", ErrNoRole, status.ErrorCode()), true}
	}
	return credentials, err
}

// HasRole reports whether the client has credentials to sign with now. It does not wait for any.
func (c *Client) HasRole(ctx context.Context) bool {
	retrieve := c.config.Credentials.Retrieve
	if r, waits := c.config.Credentials.(*role); waits {
		retrieve = r.retrieveNow
	}
	_, err := retrieve(ctx)
	return err == nil
}

type noRoleError struct {
	error
	// mayCome is false if the instance has another role.
	mayCome bool
}

func (e noRoleError) Unwrap() error { return e.error }

// roleSource gives the SDK's provider this package's retries, and a choice of role.
type roleSource struct {
	client *Client
	name   string
}

func (s roleSource) GetMetadata(ctx context.Context, in *imds.GetMetadataInput, _ ...func(*imds.Options)) (*imds.GetMetadataOutput, error) {
	ctx, cancel := context.WithTimeout(ctx, roleFetchLimit)
	defer cancel()
	listing := path.Base(in.Path) == path.Base(rolesPath)
	text, err := s.client.Metadata(ctx, strings.TrimPrefix(in.Path, "/"))
	absent := errors.Is(err, ErrNoMetadata) || err == nil && text == ""
	switch {
	case absent && s.name == "":
		return nil, noRoleError{ErrNoRole, true}
	case absent || err == nil && listing && s.name != "" && !strings.EqualFold(text, s.name):
		return nil, noRoleError{fmt.Errorf("%w named %q", ErrNoRole, s.name), absent}
	}
	return &imds.GetMetadataOutput{Content: io.NopCloser(strings.NewReader(text))}, err
}
