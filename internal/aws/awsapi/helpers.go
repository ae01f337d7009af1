package awsapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"math/rand/v2"
	"net/http"
	"net/url"
	"time"
)

// This file has what AWS's helper programs, such as cfn-signal and cfn-init, share on
// the wire. CFN_V1 has no public specification, so nothing here departs from what is
// known to be accepted.

const (
	// HelperPatience is the helpers' limit on one attempt.
	HelperPatience = time.Minute
	// HelperMetadataWait is their limit on the wait for IMDS.
	HelperMetadataWait = 126 * time.Second
	// helperAttempts is their limit for a network or server error.
	helperAttempts = 5
)

// CallAsInstance makes one call to CloudFormation under CFN_V1, in which the instance's
// identity stands in for credentials. The answer is JSON.
func (c *Client) CallAsInstance(ctx context.Context, action string, params url.Values) ([]byte, error) {
	identity, err := c.Identity(ctx)
	if err != nil {
		return nil, err
	}
	target, err := c.helperURL(ctx, action, params)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(WithAction(ctx, action), http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header = helperHeader()
	document := base64.StdEncoding.EncodeToString(bytes.TrimRight(identity.Document, " \t\r\n"))
	request.Header.Set("Authorization", "CFN_V1 "+document+":"+string(bytes.Join(bytes.Fields(identity.Signature), nil)))
	return c.Exchange(request)
}

// callWithKeys is the same request under SigV4.
func (c *Client) callWithKeys(ctx context.Context, action string, params url.Values) ([]byte, error) {
	target, err := c.helperURL(ctx, action, params)
	if err != nil {
		return nil, err
	}
	request, err := c.signed(WithAction(ctx, action), CloudFormation, http.MethodGet, target, inMemory("", nil), helperHeader())
	if err != nil {
		return nil, err
	}
	return c.Exchange(request)
}

func (c *Client) helperURL(ctx context.Context, action string, params url.Values) (*url.URL, error) {
	target, err := c.Endpoint(ctx, CloudFormation)
	if err != nil {
		return nil, err
	}
	params.Set("Action", action)
	params.Set("ContentType", "JSON")
	params.Set("Version", CloudFormation.version)
	target.Path, target.RawQuery = cmp.Or(target.Path, "/"), params.Encode()
	return target, nil
}

func helperHeader() http.Header {
	return http.Header{"Accept": {"application/json"}, "User-Agent": {"CfnTools/2.0 (liftoff)"}}
}

// HelperTries applies the helpers' rule to one series of attempts: overload is retried
// without limit, the caller's own errors never, and everything else a few times.
type HelperTries struct {
	// ToHandle is for a wait condition handle, which S3 serves.
	ToHandle bool

	counted int
}

// Judge marks the error of an attempt for Retry.
func (t *HelperTries) Judge(err error) error {
	api, answered := errors.AsType[*APIError](err)
	switch {
	case err == nil || errors.Is(err, ErrNoRole):
		return err
	case !answered:
	case api.StatusCode == http.StatusServiceUnavailable:
		return Again(err)
	case !t.ToHandle && (api.Code == "Throttling" || api.UnknownKey()):
		return Again(err)
	case api.StatusCode >= http.StatusInternalServerError:
	case t.ToHandle && (api.StatusCode == http.StatusNotFound || api.StatusCode == http.StatusRequestTimeout):
	case t.ToHandle || api.Code != "":
		return Final(err)
	}
	if t.counted++; t.counted < helperAttempts {
		return Again(err)
	}
	return Final(err)
}

// HelperBackoff is the helpers' own, which no policy of package wait gives.
func HelperBackoff(retry int) time.Duration {
	const longest, enoughDoublings = 20 * time.Second, 5
	return rand.N(min(longest, (1<<min(retry, enoughDoublings)-1)*time.Second))
}
