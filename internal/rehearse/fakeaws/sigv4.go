package fakeaws

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The check is written from the specification, not with the SDK's signer, so
// that it is a second opinion on the clients under test.

const (
	amzDateLayout = "20060102T150405Z"
	maxClockSkew  = 15 * time.Minute
)

type sigV4Header struct {
	accessKeyID   string
	scope         string
	signedHeaders []string
	signature     string
}

func parseSigV4(value string) (header sigV4Header, complete bool) {
	for field := range strings.SplitSeq(value, ",") {
		switch key, text, _ := strings.Cut(strings.TrimSpace(field), "="); key {
		case "Credential":
			header.accessKeyID, header.scope, _ = strings.Cut(text, "/")
		case "SignedHeaders":
			header.signedHeaders = strings.Split(text, ";")
		case "Signature":
			header.signature = text
		}
	}
	return header, header.scope != "" && header.signature != "" && slices.Contains(header.signedHeaders, "host")
}

func (c *Cloud) verifySigV4(r *request, service Service) (*principal, *apiError) {
	scheme, value := r.authorization()
	if scheme == "" {
		return nil, refusal(http.StatusForbidden, "MissingAuthenticationToken", "Request is missing Authentication Token")
	}
	header, complete := parseSigV4(value)
	signedAt, err := time.Parse(amzDateLayout, r.Header.Get("X-Amz-Date"))
	if scheme != AuthSigV4 || !complete || err != nil {
		return nil, refusal(http.StatusBadRequest, "IncompleteSignature", "The request signature does not conform to AWS standards.")
	}
	caller := c.principals[header.accessKeyID]
	if caller == nil || caller.SessionToken != r.Header.Get("X-Amz-Security-Token") {
		return nil, invalidToken()
	}
	scope := strings.Join([]string{signedAt.Format("20060102"), c.region, string(service), "aws4_request"}, "/")
	var mismatch string
	switch {
	case header.scope != scope:
		mismatch = "Credential should be scoped to " + scope + "."
	case time.Since(signedAt).Abs() > maxClockSkew:
		mismatch = "Signature expired: " + signedAt.Format(amzDateLayout) + " is more than 15 min. from now."
	case !hmac.Equal([]byte(header.signature), []byte(r.sigV4(service, header, caller.SecretAccessKey))):
		mismatch = "The request signature we calculated does not match the signature you provided."
	default:
		return caller, nil
	}
	return nil, refusal(http.StatusForbidden, "SignatureDoesNotMatch", "%s", mismatch)
}

func invalidToken() *apiError {
	return refusal(http.StatusForbidden, "InvalidClientTokenId", "The security token included in the request is invalid.")
}

func (r *request) sigV4(service Service, header sigV4Header, secret string) string {
	path, payload := r.URL.EscapedPath(), sha256Hex(r.body)
	if service == S3 {
		// S3 escapes the path afresh, and takes the client's word for the body's digest.
		path, payload = escapeKey(r.URL.Path), r.Header.Get(contentDigestHeader)
	}
	canonical := strings.Join([]string{
		r.Method,
		path,
		strings.ReplaceAll(r.URL.Query().Encode(), "+", "%20"),
		r.canonicalHeaders(header.signedHeaders),
		strings.Join(header.signedHeaders, ";"),
		payload,
	}, "\n")
	key := []byte("AWS4" + secret)
	for part := range strings.SplitSeq(header.scope, "/") {
		key = hmacSHA256(key, part)
	}
	toSign := strings.Join([]string{AuthSigV4, r.Header.Get("X-Amz-Date"), header.scope, sha256Hex([]byte(canonical))}, "\n")
	return hex.EncodeToString(hmacSHA256(key, toSign))
}

func (r *request) canonicalHeaders(names []string) string {
	var lines strings.Builder
	for _, name := range names {
		value := strings.Join(r.Header.Values(name), ",")
		switch name {
		case "host":
			value = r.Host
		case "content-length":
			value = strconv.FormatInt(r.ContentLength, 10)
		}
		lines.WriteString(name + ":" + strings.Join(strings.Fields(value), " ") + "\n")
	}
	return lines.String()
}

func hmacSHA256(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

func sha256Hex(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
