package fetch

import (
	"cmp"
	"context"
	"crypto/md5" //nolint:gosec // Only its size is used.
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/smithy-go/encoding/httpbinding"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
)

// globalRegion answers for a host of S3 that names no region.
const globalRegion = "us-east-1"

var s3Host = lazyregexp.New(`^(?:(.+)\.)?s3(?:[.-](?:fips|dualstack|accelerate|external-1))*(?:[.-]([a-z]{2,4}(?:-[a-z]+)+-\d+))?\.amazonaws\.com(?:\.cn)?$`)

// s3Address is what an http or https URL of S3 names. The region may be empty.
type s3Address struct{ bucket, key, region string }

func parseS3(u *url.URL) (s3Address, bool) {
	match := s3Host().FindStringSubmatch(strings.ToLower(u.Hostname()))
	if match == nil {
		return s3Address{}, false
	}
	address := s3Address{bucket: match[1], key: strings.TrimPrefix(u.Path, "/"), region: match[2]}
	if address.bucket == "" {
		address.bucket, address.key, _ = strings.Cut(address.key, "/")
	}
	return address, true
}

// Bucket is the S3 bucket in a URL's host or path, or "" if the URL is not S3's.
func Bucket(u *url.URL) string {
	address, _ := parseS3(u)
	return address.bucket
}

func (w *Web) request(ctx context.Context, client *awsapi.Client) (*http.Request, error) {
	target, query := *w.URL, w.URL.Query()
	// S3 refuses a request with two signatures.
	signs := w.Keys != nil && !query.Has("X-Amz-Signature") && !query.Has("Signature")
	address, inS3 := parseS3(w.URL)
	region := cmp.Or(w.region, address.region, globalRegion)
	moved := signs && region != cmp.Or(address.region, globalRegion)
	if inS3 && (moved || os.Getenv("AWS_ENDPOINT_URL_S3") != "" || os.Getenv("AWS_ENDPOINT_URL") != "") {
		endpoint, err := client.In(region).Endpoint(ctx, awsapi.S3)
		if err != nil {
			return nil, err
		}
		target.Scheme, target.Host = endpoint.Scheme, endpoint.Host
		target.Path = strings.TrimSuffix(endpoint.Path, "/") + "/" + address.bucket + "/" + address.key
	}
	if signs {
		target.RawPath = httpbinding.EscapePath(target.Path, false)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	if signs {
		return request, w.sign(request, region)
	}
	if w.Basic != nil {
		password, _ := w.Basic.Password()
		request.SetBasicAuth(w.Basic.Username(), password)
	}
	return request, nil
}

func (w *Web) sign(request *http.Request, region string) error {
	keys, err := w.Keys.Retrieve(request.Context())
	if err != nil {
		return err
	}
	noBody := hex.EncodeToString(sha256.New().Sum(nil))
	request.Header.Set("X-Amz-Content-Sha256", noBody)
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	return signer.SignHTTP(request.Context(), keys, request, noBody, "s3", region, time.Now())
}

// md5In is the ETag where that is the object's MD5. It is not for an object that was
// uploaded in parts or is encrypted under KMS, nor on any other server.
func (w *Web) md5In(header http.Header) string {
	tag := strings.Trim(header.Get("ETag"), `"`)
	digest, err := hex.DecodeString(tag)
	if err != nil || len(digest) != md5.Size || Bucket(w.URL) == "" || strings.HasPrefix(header.Get("X-Amz-Server-Side-Encryption"), "aws:kms") {
		return ""
	}
	return tag
}
