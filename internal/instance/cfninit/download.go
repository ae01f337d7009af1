//go:build linux

package cfninit

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"

	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/instance/fetch"
)

// download returns a file that has no name, and so is gone however the run ends.
func (r *run) download(ctx context.Context, address, authentication string) (*os.File, error) {
	target, err := url.Parse(address)
	if err != nil || target.Host == "" {
		// The parser's error quotes the URL, which may hold a password.
		return nil, errors.New("could not be downloaded: its URL is malformed")
	}
	file, err := os.CreateTemp("", "cfn-init-")
	if err != nil {
		return nil, fmt.Errorf("could not be downloaded: %w", err)
	}
	r.Log.Debug("Downloading " + address)
	if err = os.Remove(file.Name()); err == nil {
		err = r.authenticated(target, authentication).Save(ctx, r.AWS, file)
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("could not be downloaded from %s (%w)", redact.URLs(address), err)
	}
	return file, nil
}

// authenticated gives a download the credentials of the named entry or, failing that,
// of one that lists its bucket or host. The instance's role is never a default.
func (r *run) authenticated(target *url.URL, name string) fetch.Web {
	entries, bucket := r.metadata.Authentication, fetch.Bucket(target)
	chosen := slices.IndexFunc(entries, func(entry initmeta.Authentication) bool { return name != "" && entry.Name == name })
	if chosen < 0 {
		chosen = slices.IndexFunc(entries, func(entry initmeta.Authentication) bool {
			if entry.Type == initmeta.S3 {
				return bucket != "" && slices.Contains(entry.Buckets, bucket)
			}
			return slices.Contains(entry.URIs, target.Host)
		})
	}
	web := fetch.Web{URL: target}
	if chosen < 0 {
		return web
	}
	switch entry := entries[chosen]; {
	case entry.Type == initmeta.Basic:
		web.Basic = url.UserPassword(entry.Username, entry.Password)
	case entry.AccessKeyID != "" && entry.SecretKey != "":
		web.Keys = credentials.NewStaticCredentialsProvider(entry.AccessKeyID, entry.SecretKey, "")
	default:
		web.Keys = r.AWS.RoleCredentials(entry.RoleName)
	}
	return web
}
