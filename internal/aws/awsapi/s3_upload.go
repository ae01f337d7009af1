package awsapi

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/liftoff/liftoff/internal/format/s3url"
)

const (
	checksumHeader = "X-Amz-Checksum-Sha256"
	uploadAttempts = 5
)

// Upload is an object to store, of any size up to S3's 5 GB for one request.
type Upload struct {
	Object s3url.Object
	// Open gives the same bytes at each call.
	Open func() (io.ReadCloser, error)
	// Progress, if set, hears how much has been sent. It starts again with each attempt.
	Progress func(sent, size int64)
}

// Upload streams an object to S3, unless S3 has it already, and reports whether
// it was sent. A caller who may not read the object always sends it.
func (c *Client) Upload(ctx context.Context, upload Upload) (sent bool, err error) {
	content, err := upload.measure()
	if err != nil {
		return false, err
	}
	attempts := 0
	err = Retry(ctx, APIBackoff, func() error {
		there, err := c.hasObject(ctx, upload.Object, content)
		if sent = !there; sent && err == nil {
			err = c.put(ctx, s3Call{method: http.MethodPut, object: upload.Object, body: content})
		}
		if attempts++; err != nil && attempts == uploadAttempts {
			return Final(err)
		}
		return err
	})
	return sent && err == nil, err
}

// measure reads the content once, since its digest is signed before it is sent.
func (u Upload) measure() (*payload, error) {
	source, err := u.Open()
	if err != nil {
		return nil, err
	}
	defer source.Close()
	hash := sha256.New()
	size, err := io.Copy(hash, source)
	if err != nil {
		return nil, err
	}
	return &payload{contentType: "application/octet-stream", size: size, digest: hash.Sum(nil), open: func() (io.ReadCloser, error) {
		source, err := u.Open()
		if err != nil || u.Progress == nil {
			return source, err
		}
		return &progressReader{ReadCloser: source, size: size, tell: u.Progress}, nil
	}}, nil
}

// hasObject compares the size, and the checksum where S3 has that of the whole object.
func (c *Client) hasObject(ctx context.Context, object s3url.Object, content *payload) (bool, error) {
	found, err := c.callS3(WithAction(ctx, "HeadObject"), s3Call{method: http.MethodHead, object: object})
	// The answer to HEAD has no body, so a refusal is left for the upload to explain.
	if api, answered := errors.AsType[*APIError](err); answered && !api.transient() {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer found.Close()
	checksum := found.header.Get(checksumHeader)
	return found.header.Get("Content-Length") == strconv.FormatInt(content.size, 10) &&
		(checksum == "" || checksum == base64.StdEncoding.EncodeToString(content.digest)), nil
}

type progressReader struct {
	io.ReadCloser

	sent, size int64
	tell       func(sent, size int64)
}

func (r *progressReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if n > 0 {
		r.sent += int64(n)
		r.tell(r.sent, r.size)
	}
	return n, err
}
