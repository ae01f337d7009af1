package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	ststypes "github.com/aws/aws-sdk-go-v2/service/sts/types"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/aws/reportstore"
)

// reach says how to call the store. As in the AWS provider, the block outranks the
// environment, which outranks the shared files and then a container's or an instance's role.
func (s awsSettings) reach(ctx context.Context, store reportstore.Location) (awsapi.Config, error) {
	loaded, err := s.load(ctx)
	if err != nil {
		return awsapi.Config{}, fmt.Errorf("cannot load the AWS configuration: %w", err)
	}
	if loaded.Region == "" && store.IsLogGroup() {
		return awsapi.Config{}, errors.New(`a log group needs a region: set region in provider "liftoff", or AWS_REGION`)
	}
	// Any region's S3 tells where a bucket is.
	loaded.Region = cmp.Or(loaded.Region, "us-east-1")
	if loaded.Credentials, err = s.assumeRoles(loaded); err != nil {
		return awsapi.Config{}, err
	}
	if _, err := loaded.Credentials.Retrieve(ctx); err != nil {
		return awsapi.Config{}, fmt.Errorf(`got no AWS credentials; give provider "liftoff" the settings that provider "aws" has: %w`, err)
	}
	return awsapi.Config{Region: loaded.Region, Credentials: loaded.Credentials, Endpoint: s.endpoint(loaded, store)}, nil
}

func (s awsSettings) load(ctx context.Context) (aws.Config, error) {
	key, secret := aws.ToString(s.AccessKey), aws.ToString(s.SecretKey)
	if (key == "") != (secret == "") {
		return aws.Config{}, errors.New("access_key and secret_key go together")
	}
	return awsconfig.LoadDefaultConfig(ctx, func(o *awsconfig.LoadOptions) (err error) {
		o.Region, o.SharedConfigProfile = aws.ToString(s.Region), aws.ToString(s.Profile)
		if key != "" {
			o.Credentials = credentials.NewStaticCredentialsProvider(key, secret, aws.ToString(s.Token))
		}
		if o.SharedConfigFiles, err = fromHome(s.ConfigFiles); err == nil {
			o.SharedCredentialsFiles, err = fromHome(s.CredentialsFiles)
		}
		return err
	})
}

// fromHome expands a leading ~, as the AWS provider does and the SDK does not.
func fromHome(paths []string) (expanded []string, err error) {
	for _, path := range paths {
		if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok {
			home, err := os.UserHomeDir()
			if err != nil {
				return nil, err
			}
			path = filepath.Join(home, rest)
		}
		expanded = append(expanded, path)
	}
	return expanded, nil
}

// endpoint is empty where the client should decide, which reads the variables itself.
func (s awsSettings) endpoint(loaded aws.Config, store reportstore.Location) string {
	given := cmp.Or(s.Endpoints, &endpoints{})
	url, variable := given.S3, "AWS_ENDPOINT_URL_S3"
	if store.IsLogGroup() {
		url, variable = given.Logs, "AWS_ENDPOINT_URL_CLOUDWATCH_LOGS"
	}
	return cmp.Or(aws.ToString(url), os.Getenv(variable), aws.ToString(loaded.BaseEndpoint))
}

// assumeRoles gives credentials that renew themselves, since a wait may outlast a session.
func (s awsSettings) assumeRoles(loaded aws.Config) (aws.CredentialsProvider, error) {
	client := func() *sts.Client {
		return sts.NewFromConfig(loaded, func(o *sts.Options) {
			if s.Endpoints != nil {
				o.BaseEndpoint = cmp.Or(ifSet(s.Endpoints.STS), o.BaseEndpoint)
			}
		})
	}
	if s.WebIdentity != nil {
		role, err := s.WebIdentity.assume(client())
		if err != nil {
			return nil, fmt.Errorf("assume_role_with_web_identity: %w", err)
		}
		loaded.Credentials = aws.NewCredentialsCache(role)
	}
	for _, block := range s.Roles {
		if ifSet(block.ARN) == nil {
			continue
		}
		role, err := block.assume(client())
		if err != nil {
			return nil, fmt.Errorf("assume_role: %w", err)
		}
		loaded.Credentials = aws.NewCredentialsCache(role)
	}
	return loaded.Credentials, nil
}

func (r assumedRole) assume(client *sts.Client) (aws.CredentialsProvider, error) {
	duration, err := r.duration()
	return stscreds.NewAssumeRoleProvider(client, *r.ARN, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName, o.Duration, o.Policy = aws.ToString(r.Name), duration, ifSet(r.Policy)
		o.ExternalID, o.SourceIdentity = ifSet(r.ExternalID), ifSet(r.SourceIdentity)
		for key, value := range r.Tags {
			o.Tags = append(o.Tags, ststypes.Tag{Key: &key, Value: &value})
		}
	}), err
}

func (w webIdentity) assume(client *sts.Client) (aws.CredentialsProvider, error) {
	arn := cmp.Or(aws.ToString(w.ARN), os.Getenv("AWS_ROLE_ARN"))
	var token stscreds.IdentityTokenRetriever
	if text := aws.ToString(w.Token); text != "" {
		token = givenToken(text)
	} else if file := cmp.Or(aws.ToString(w.TokenFile), os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE")); file != "" {
		token = stscreds.IdentityTokenFile(file)
	}
	if arn == "" || token == nil {
		return nil, errors.New("it needs role_arn, and web_identity_token or web_identity_token_file")
	}
	duration, err := w.duration()
	return stscreds.NewWebIdentityRoleProvider(client, arn, token, func(o *stscreds.WebIdentityRoleOptions) {
		o.RoleSessionName, o.Duration, o.Policy = aws.ToString(w.Name), duration, ifSet(w.Policy)
	}), err
}

type givenToken string

func (t givenToken) GetIdentityToken() ([]byte, error) { return []byte(t), nil }

// duration is zero for the SDK's default.
func (r roleSession) duration() (time.Duration, error) {
	return time.ParseDuration(cmp.Or(aws.ToString(r.Duration), "0"))
}

// ifSet takes an empty setting for none, as a variable's default often is.
func ifSet(text *string) *string {
	if aws.ToString(text) == "" {
		return nil
	}
	return text
}
