package awsapi

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
)

const (
	// The SDK's own limits (250 ms to dial) are too short for early boot.
	metadataDialTimeout = time.Second
	metadataCallTimeout = 3 * time.Second
	// maxMetadataSize is far above the largest item, which is user data.
	maxMetadataSize = 1 << 20
)

// ErrNoMetadata means that IMDS answered, and has no such item.
var ErrNoMetadata = errors.New("no such item in the instance metadata")

func newMetadataClient(endpoint string, logger *slog.Logger) *imds.Client {
	// No proxy: IMDS is reachable only from the instance itself.
	transport := &http.Transport{DialContext: (&net.Dialer{Timeout: metadataDialTimeout}).DialContext, IdleConnTimeout: time.Minute}
	options := imds.Options{
		Endpoint:                 endpoint,
		HTTPClient:               metadataTransport{tracedClient{&http.Client{Transport: transport, Timeout: metadataCallTimeout}, logger}},
		Retryer:                  aws.NopRetryer{},
		EnableFallback:           aws.FalseTernary,
		DisableDefaultMaxBackoff: true,
	}
	if strings.EqualFold(os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE"), "IPv6") {
		options.EndpointMode = imds.EndpointModeStateIPv6
	}
	return imds.New(options)
}

// Metadata returns the item at path below meta-data/.
func (c *Client) Metadata(ctx context.Context, path string) (string, error) {
	body, err := c.readMetadata(ctx, func(ctx context.Context) (io.ReadCloser, error) {
		out, err := c.metadata.GetMetadata(ctx, &imds.GetMetadataInput{Path: path})
		return cmp.Or(out, &imds.GetMetadataOutput{}).Content, err
	})
	return string(bytes.TrimSpace(body)), err
}

// UserData returns the instance's user data, which is empty if it has none.
func (c *Client) UserData(ctx context.Context) ([]byte, error) {
	body, err := c.readMetadata(ctx, func(ctx context.Context) (io.ReadCloser, error) {
		out, err := c.metadata.GetUserData(ctx, nil)
		return cmp.Or(out, &imds.GetUserDataOutput{}).Content, err
	})
	if errors.Is(err, ErrNoMetadata) {
		return nil, nil
	}
	return body, err
}

// readMetadata waits for IMDS to come up for as long as ctx allows.
func (c *Client) readMetadata(ctx context.Context, open func(context.Context) (io.ReadCloser, error)) ([]byte, error) {
	var body []byte
	err := Retry(ctx, metadataBackoff, func() error {
		var cause error
		content, err := open(context.WithValue(ctx, causeKey{}, &cause))
		if err != nil {
			return cmp.Or(cause, err)
		}
		defer content.Close()
		body, err = io.ReadAll(io.LimitReader(content, maxMetadataSize))
		return err
	})
	if err != nil && !errors.Is(err, ErrNoMetadata) {
		return nil, &MetadataError{err}
	}
	return body, err
}

// MetadataError means that IMDS could not be reached or would not answer.
type MetadataError struct{ cause error }

func (e *MetadataError) Error() string {
	return "cannot read the instance metadata: " + e.cause.Error()
}

func (e *MetadataError) Unwrap() error { return e.cause }

// metadataTransport leaves the cause of a failure in the request's context, since
// the SDK reduces that of a failed token request to text.
type metadataTransport struct{ client tracedClient }

type causeKey struct{}

func (t metadataTransport) Do(request *http.Request) (*http.Response, error) {
	action, forToken := "GetMetadata", request.Method == http.MethodPut
	if forToken {
		action = "GetToken"
	}
	response, err := t.client.Do(request.WithContext(WithAction(request.Context(), action)))
	if cause, wanted := request.Context().Value(causeKey{}).(*error); wanted {
		if *cause = err; err == nil {
			*cause = metadataRefusal(response.StatusCode, forToken)
		}
	}
	return response, err
}

func metadataRefusal(status int, forToken bool) error {
	switch {
	case status < http.StatusMultipleChoices:
		return nil
	case status == http.StatusNotFound && !forToken:
		return ErrNoMetadata
	case status == http.StatusUnauthorized:
		// The token expired; the SDK fetches another on the next attempt.
		return Again(errors.New("IMDS refused the session token"))
	case status == http.StatusForbidden:
		return fmt.Errorf("IMDS is turned off for this instance (HTTP %d)", status)
	}
	return &APIError{StatusCode: status}
}
