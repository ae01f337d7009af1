package awsapi

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
)

// CloudFormation returns the SDK's client. It makes one attempt at each call.
func (c *Client) CloudFormation(ctx context.Context) (*cloudformation.Client, error) {
	region, err := c.Region(ctx)
	if err != nil {
		return nil, err
	}
	endpoint, err := c.Endpoint(ctx, CloudFormation)
	if err != nil {
		return nil, err
	}
	if _, err := c.config.Credentials.Retrieve(ctx); err != nil {
		return nil, err
	}
	return cloudformation.New(cloudformation.Options{
		Region:       region,
		BaseEndpoint: aws.String(endpoint.String()),
		Credentials:  c.config.Credentials,
		HTTPClient:   c,
		Retryer:      aws.NopRetryer{},
	}), nil
}

// Query makes one call to a query API, and decodes its XML into result, if given.
func (c *Client) Query(ctx context.Context, service Service, action string, params url.Values, result any) error {
	params.Set("Action", action)
	params.Set("Version", service.version)
	body, err := c.post(WithAction(ctx, action), service, []byte(params.Encode()),
		http.Header{"Content-Type": {"application/x-www-form-urlencoded; charset=utf-8"}})
	if err != nil || result == nil {
		return err
	}
	return xml.Unmarshal(body, result)
}

// JSON makes one call to a JSON 1.1 API, and decodes its answer into result, if
// given. A denial names the permission.
func (c *Client) JSON(ctx context.Context, service Service, action string, input, result any) error {
	encoded, err := json.Marshal(input)
	if err != nil {
		return err
	}
	body, err := c.post(WithAction(ctx, action), service, encoded,
		http.Header{"Content-Type": {"application/x-amz-json-1.1"}, "X-Amz-Target": {service.target + "." + action}})
	if err != nil || result == nil {
		return needing(service.name+":"+action, err)
	}
	// The decoder's own error quotes the answer, which may be a secret.
	if json.Unmarshal(body, result) != nil {
		return fmt.Errorf("the answer to %s:%s is not the JSON expected", service.name, action)
	}
	return nil
}

func (c *Client) post(ctx context.Context, service Service, body []byte, header http.Header) ([]byte, error) {
	endpoint, err := c.Endpoint(ctx, service)
	if err != nil {
		return nil, err
	}
	endpoint.Path = cmp.Or(endpoint.Path, "/")
	request, err := c.signed(ctx, service, http.MethodPost, endpoint, inMemory("", body), header)
	if err != nil {
		return nil, err
	}
	return c.Exchange(request)
}

// payload is the body of a request, which may be too large to hold.
type payload struct {
	contentType string
	size        int64
	digest      []byte
	open        func() (io.ReadCloser, error)
}

func inMemory(contentType string, data []byte) *payload {
	digest := sha256.Sum256(data)
	return &payload{contentType, int64(len(data)), digest[:], func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }}
}

func (c *Client) signed(ctx context.Context, service Service, method string, target *url.URL, body *payload, header http.Header) (*http.Request, error) {
	region, err := c.Region(ctx)
	if err != nil {
		return nil, err
	}
	credentials, err := c.config.Credentials.Retrieve(ctx)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, target.String(), http.NoBody)
	if err != nil {
		return nil, err
	}
	request.Header, request.ContentLength = header, body.size
	request.Header.Set("X-Amz-Content-Sha256", hex.EncodeToString(body.digest))
	if body.contentType != "" {
		request.Header.Set("Content-Type", body.contentType)
	}
	// Only S3 has paths, and it alone signs them as they are sent.
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	err = signer.SignHTTP(ctx, credentials, request, hex.EncodeToString(body.digest), service.name, region, time.Now())
	if err == nil && body.size > 0 {
		request.GetBody = body.open
		request.Body, err = body.open()
	}
	return request, err
}
