//go:build linux

package agent

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/format/plan"
)

const (
	maxDownloadSize = 512 << 20
	// downloadLimit is for a step that has no timeout of its own.
	downloadLimit = 10 * time.Minute
	downloadTries = 6
)

// download writes the step's program to path. Nothing runs it unless this succeeds.
func (a *agent) download(ctx context.Context, s plan.Step, path string) error {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(time.Duration(s.Timeout), downloadLimit))
	defer cancel()
	var digest string
	err := a.fetch(ctx, s.URL.Text, func(body io.Reader) (err error) {
		digest, err = save(body, path)
		return err
	})
	switch {
	case err != nil:
		return fmt.Errorf("could not be downloaded from %s (%w)", redact.URLs(s.URL.Text), err)
	case !strings.EqualFold(digest, s.SHA256.Text):
		return fmt.Errorf("was not run: its download has sha256 %s, not %s", digest, s.SHA256.Text)
	}
	return nil
}

// fetch starts the download afresh after a failure that may pass.
func (a *agent) fetch(ctx context.Context, url string, read func(io.Reader) error) error {
	tries := 0
	return awsapi.Retry(ctx, awsapi.APIBackoff, func() error {
		body, err := a.open(ctx, url)
		if err == nil {
			err = read(body)
			body.Close()
		}
		if tries++; err != nil && tries == downloadTries {
			return awsapi.Final(err)
		}
		return err
	})
}

func save(body io.Reader, path string) (digest string, err error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(file, hash), io.LimitReader(body, maxDownloadSize+1))
	if size > maxDownloadSize {
		return "", fmt.Errorf("it is larger than %d MiB", maxDownloadSize>>20)
	}
	return hex.EncodeToString(hash.Sum(nil)), err
}

func (a *agent) open(ctx context.Context, url string) (io.ReadCloser, error) {
	if strings.HasPrefix(url, "s3://") {
		return a.aws.OpenObject(ctx, url)
	}
	request, err := http.NewRequestWithContext(awsapi.WithAction(ctx, "Download"), http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	return a.aws.Open(request)
}
