package awsapi

import (
	"context"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/smithy-go/encoding/httpbinding"

	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/format/s3url"
)

// OpenObject makes one attempt to read the object at s3://bucket/key.
func (c *Client) OpenObject(ctx context.Context, s3URL string) (io.ReadCloser, error) {
	object, err := s3url.Parse(s3URL)
	if err != nil {
		return nil, err
	}
	// Without a key, the same request lists the bucket.
	if object.Key == "" {
		return nil, fmt.Errorf("%s names a bucket, not an object", object)
	}
	body, err := c.callS3(WithAction(ctx, "GetObject"), s3Call{method: http.MethodGet, object: object})
	if Denied(err) {
		err = fmt.Errorf("%w; S3 may also answer so for an object that does not exist", err)
	}
	if err != nil {
		return nil, needing("s3:GetObject", err)
	}
	return body, nil
}

// PutObject makes one attempt to store a JSON document.
func (c *Client) PutObject(ctx context.Context, object s3url.Object, document []byte) error {
	return c.put(ctx, s3Call{method: http.MethodPut, object: object, body: inMemory("application/json", document)})
}

func (c *Client) put(ctx context.Context, call s3Call) error {
	body, err := c.callS3(WithAction(ctx, "PutObject"), call)
	if err != nil {
		return needing("s3:PutObject", err)
	}
	return body.Close()
}

// Listing is one page of a bucket's objects.
type Listing struct {
	Objects []ListedObject `xml:"Contents"`
	// Next asks for the following page, and is empty on the last.
	Next string `xml:"NextContinuationToken"`
}

// ListedObject is an entry of a Listing.
type ListedObject struct {
	Key          string
	LastModified time.Time
	Size         int64
}

// ListObjects makes one attempt to list what starts with the prefix and has no
// further slash.
func (c *Client) ListObjects(ctx context.Context, prefix s3url.Object, page string) (Listing, error) {
	// XML cannot carry every key, so they are asked for escaped.
	query := url.Values{"list-type": {"2"}, "prefix": {prefix.Key}, "delimiter": {"/"}, "encoding-type": {"url"}}
	if page != "" {
		query.Set("continuation-token", page)
	}
	body, err := c.callS3(WithAction(ctx, "ListObjectsV2"), s3Call{method: http.MethodGet, object: s3url.Object{Bucket: prefix.Bucket}, query: query})
	if err != nil {
		return Listing{}, needing("s3:ListBucket", err)
	}
	defer body.Close()
	var listing Listing
	if err := xml.NewDecoder(io.LimitReader(body, maxResponseSize)).Decode(&listing); err != nil {
		return Listing{}, fmt.Errorf("cannot read the listing: %w", err)
	}
	for i, object := range listing.Objects {
		if listing.Objects[i].Key, err = url.QueryUnescape(object.Key); err != nil {
			return Listing{}, fmt.Errorf("cannot read the listing: %w", err)
		}
	}
	return listing, nil
}

type s3Call struct {
	method string
	object s3url.Object
	query  url.Values
	body   *payload
}

// callS3 follows a bucket to its own region, and remembers it.
func (c *Client) callS3(ctx context.Context, call s3Call) (*answerBody, error) {
	region, err := c.Region(ctx)
	if err != nil {
		return nil, err
	}
	if known, ok := c.bucketRegions.Load(call.object.Bucket); ok {
		region, _ = known.(string)
	}
	body, err := c.In(region).sendS3(ctx, call)
	if api, ok := errors.AsType[*APIError](err); ok && api.bucketRegion != "" && api.bucketRegion != region {
		c.bucketRegions.Store(call.object.Bucket, api.bucketRegion)
		return c.In(api.bucketRegion).sendS3(ctx, call)
	}
	return body, err
}

func (c *Client) sendS3(ctx context.Context, call s3Call) (*answerBody, error) {
	target, err := c.objectURL(ctx, call.object)
	if err != nil {
		return nil, err
	}
	target.RawQuery = call.query.Encode()
	header, body := http.Header{}, inMemory("", nil)
	switch call.method {
	case http.MethodPut:
		body = call.body
		// A bucket with Object Lock insists on a checksum.
		header.Set(checksumHeader, base64.StdEncoding.EncodeToString(body.digest))
	case http.MethodHead:
		header.Set("X-Amz-Checksum-Mode", "ENABLED")
	}
	request, err := c.signed(ctx, S3, call.method, target, body, header)
	if err != nil {
		return nil, err
	}
	// A signature does not hold at the other end of a redirect.
	direct, client := *c.config.HTTPClient, *c
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client.config.HTTPClient = &direct
	return client.open(request)
}

var hostLabel = lazyregexp.New(`^[a-z0-9-]{3,63}$`)

func (c *Client) objectURL(ctx context.Context, object s3url.Object) (*url.URL, error) {
	target, err := c.Endpoint(ctx, S3)
	if err != nil {
		return nil, err
	}
	path := "/" + object.Key
	// S3's certificate covers one label, so a dotted bucket cannot be a host.
	if hostLabel().MatchString(object.Bucket) && c.endpointOverride(S3) == "" {
		target.Host = object.Bucket + "." + target.Host
	} else if path = strings.TrimSuffix(target.Path, "/") + "/" + object.Bucket; object.Key != "" {
		path += "/" + object.Key
	}
	target.Path, target.RawPath = path, httpbinding.EscapePath(path, false)
	return target, nil
}
