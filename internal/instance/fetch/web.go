package fetch

import (
	"context"
	"crypto/md5" //nolint:gosec // It is S3's check against damage.
	"encoding/hex"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
)

const (
	webTries = 5
	// longestSilence ends an attempt whose body has stopped coming.
	longestSilence = time.Minute
	maxRefusal     = 64 << 10
)

// Web is a download by cfn-init's rules. It is anonymous unless it is given credentials.
type Web struct {
	URL *url.URL
	// Basic is for HTTP's basic authentication.
	Basic *url.Userinfo
	// Keys sign the request for S3.
	Keys aws.CredentialsProvider

	// region is where S3 has said that the bucket is.
	region string
}

// Save downloads into file. Every refusal gets five attempts, since what was just
// created may not be there yet, and a 503 does not count as one.
func (w Web) Save(ctx context.Context, client *awsapi.Client, file *os.File) error {
	tries := 0
	return awsapi.Retry(ctx, awsapi.APIBackoff, func() error {
		err := w.attempt(ctx, client, file)
		refusal, refused := errors.AsType[*awsapi.APIError](err)
		if !refused && !awsapi.Transient(err) {
			return err
		}
		if !refused || refusal.StatusCode != http.StatusServiceUnavailable {
			tries++
		}
		if tries == webTries {
			return awsapi.Final(err)
		}
		return awsapi.Again(err)
	})
}

func (w *Web) attempt(ctx context.Context, client *awsapi.Client, file *os.File) error {
	ctx, cancel := context.WithCancel(awsapi.WithAction(ctx, "Download"))
	defer cancel()
	request, err := w.request(ctx, client)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body := watched{response.Body, time.AfterFunc(longestSilence, cancel)}
	defer body.timer.Stop()
	if response.StatusCode >= http.StatusMultipleChoices {
		return w.refusal(response, body)
	}
	if err := file.Truncate(0); err != nil {
		return err
	}
	digest := md5.New() //nolint:gosec // See the import.
	if _, err := io.Copy(io.MultiWriter(io.NewOffsetWriter(file, 0), digest), body); err != nil {
		return err
	}
	if want, got := w.md5In(response.Header), hex.EncodeToString(digest.Sum(nil)); want != "" && !strings.EqualFold(want, got) {
		return awsapi.Again(fmt.Errorf("its MD5 is %s, but S3's ETag says %s", got, want))
	}
	return nil
}

func (w *Web) refusal(response *http.Response, body io.Reader) error {
	var said struct{ Code, Message, Region string }
	// The status says enough if the body is not S3's.
	_ = xml.NewDecoder(io.LimitReader(body, maxRefusal)).Decode(&said)
	for _, region := range []string{said.Region, response.Header.Get("X-Amz-Bucket-Region")} {
		if region != "" {
			w.region = region
		}
	}
	return &awsapi.APIError{StatusCode: response.StatusCode, Code: said.Code, Message: said.Message}
}

// watched puts its timer back at each read, and marks a broken body as worth another attempt.
type watched struct {
	body  io.Reader
	timer *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	w.timer.Reset(longestSilence)
	n, err := w.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = awsapi.Again(fmt.Errorf("the download broke off: %w", err))
	}
	return n, err
}
