// Package fetch downloads from http, https and s3 URLs. It starts afresh, a few
// times, after a failure that may pass.
package fetch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
)

const maxTries = 6

// File streams a download of at most limit bytes to path, and returns its SHA-256 in
// hex. It writes in place, so the file is of no use unless both results are as wanted.
func File(ctx context.Context, client *awsapi.Client, url, path string, limit int64) (digest string, err error) {
	err = Read(ctx, client, url, func(body io.Reader) error {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return err
		}
		defer file.Close()
		hash := sha256.New()
		size, err := io.Copy(io.MultiWriter(file, hash), io.LimitReader(body, limit+1))
		if digest = hex.EncodeToString(hash.Sum(nil)); size > limit {
			return fmt.Errorf("it is larger than %d MiB", limit>>20)
		}
		return err
	})
	return digest, err
}

// Read calls read with the whole body on each try.
func Read(ctx context.Context, client *awsapi.Client, url string, read func(io.Reader) error) error {
	tries := 0
	return awsapi.Retry(ctx, awsapi.APIBackoff, func() error {
		body, err := open(ctx, client, url)
		if err == nil {
			err = read(body)
			body.Close()
		}
		if tries++; err != nil && tries == maxTries {
			return awsapi.Final(err)
		}
		return err
	})
}

func open(ctx context.Context, client *awsapi.Client, url string) (io.ReadCloser, error) {
	if strings.HasPrefix(url, "s3://") {
		return client.OpenObject(ctx, url)
	}
	request, err := http.NewRequestWithContext(awsapi.WithAction(ctx, "Download"), http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	return client.Open(request)
}
