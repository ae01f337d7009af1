package awsapi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
)

const (
	rolesPath = "iam/security-credentials"
	// The SDK's cache fetches under no deadline, so each fetch sets its own.
	roleFetchLimit = 5 * time.Second
)

// ErrNoRole means that the instance has no IAM role, or not the one named.
var ErrNoRole = errors.New("this instance has no IAM role")

// RoleCredentials are those of the named role or, for "", of the instance's role.
func (c *Client) RoleCredentials(name string) aws.CredentialsProvider {
	return aws.NewCredentialsCache(ec2rolecreds.New(func(o *ec2rolecreds.Options) { o.Client = roleSource{c, name} }))
}

// HasRole reports whether the client has credentials to sign with.
func (c *Client) HasRole(ctx context.Context) bool {
	_, err := c.credentials(ctx)
	return err == nil
}

// credentials strips the SDK's layers from the two errors that users meet.
func (c *Client) credentials(ctx context.Context) (aws.Credentials, error) {
	credentials, err := c.config.Credentials.Retrieve(ctx)
	if metadata, unreachable := errors.AsType[*MetadataError](err); unreachable {
		return credentials, metadata
	} else if absent, ok := errors.AsType[noRoleError](err); ok {
		return credentials, absent
	}
	return credentials, err
}

type noRoleError struct{ error }

func (e noRoleError) Unwrap() error { return e.error }

// roleSource gives the SDK's provider this package's retries, and a choice of role.
type roleSource struct {
	client *Client
	name   string
}

func (s roleSource) GetMetadata(ctx context.Context, in *imds.GetMetadataInput, _ ...func(*imds.Options)) (*imds.GetMetadataOutput, error) {
	ctx, cancel := context.WithTimeout(ctx, roleFetchLimit)
	defer cancel()
	text, err := s.name, error(nil)
	if listing := path.Base(in.Path) == path.Base(rolesPath); !listing || s.name == "" {
		text, err = s.client.Metadata(ctx, strings.TrimPrefix(in.Path, "/"))
	}
	if errors.Is(err, ErrNoMetadata) && s.name != "" {
		return nil, noRoleError{fmt.Errorf("%w named %q", ErrNoRole, s.name)}
	} else if errors.Is(err, ErrNoMetadata) {
		return nil, noRoleError{ErrNoRole}
	}
	return &imds.GetMetadataOutput{Content: io.NopCloser(strings.NewReader(text))}, err
}
