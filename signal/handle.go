package signal

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sort"
	"strings"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/base/logtail"
)

// maxHandleBody is CloudFormation's limit. Above it the stack shows only
// "Unparsable WaitCondition data".
const maxHandleBody = 4096

// Handle is a wait condition handle: the one target that shows a reason in the
// stack's events. It needs no credentials, because its URL is one; printing a
// Handle does not reveal it.
type Handle struct{ url *url.URL }

// ParseHandle takes the URL that Ref of a WaitConditionHandle gives, plain or in
// base64. Its error does not quote the text.
func ParseHandle(text string) (Handle, error) {
	text = strings.TrimSpace(text)
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
		text = strings.TrimSpace(string(decoded))
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "https" && parsed.Scheme != "http") {
		return Handle{}, errors.New("the wait condition handle is not an http or https URL, plain or in base64")
	}
	return Handle{parsed}, nil
}

func (Handle) String() string { return "the wait condition handle" }

func (Handle) turnOnFailure() turn { return explaining }

func (t Handle) deliver(ctx context.Context, s *Sender, signal Signal) (err error) {
	if t.url == nil {
		return &Error{Err: errors.New("it has no URL"), Hint: "make it with ParseHandle", kind: ErrRefused}
	}
	if signal.ID, err = s.uniqueID(ctx, signal, false); err != nil {
		return err
	}
	body := handleBody(signal)
	if len(body) > maxHandleBody && signal.Status == Failure {
		// Nothing reads the data of a failed wait condition.
		signal.Data = ""
		body = handleBody(signal)
	}
	if len(body) > maxHandleBody && !s.options.LikeCFNSignal {
		return &Error{Err: fmt.Errorf("the data makes the signal %d bytes, and the limit is %d", len(body), maxHandleBody), kind: ErrRefused}
	}
	tries := s.newTries(t)
	err = tries.repeat(ctx, func() error {
		// The URL is signed for an empty Content-Type, which is what Go sends.
		request, err := http.NewRequestWithContext(awsapi.WithAction(ctx, "PutWaitCondition"), http.MethodPut, t.url.String(), bytes.NewReader(body))
		if err != nil {
			return errors.New("its URL is not valid")
		}
		_, err = s.aws.Exchange(request)
		if api, answered := errors.AsType[*awsapi.APIError](err); answered && api.StatusCode == http.StatusNotFound {
			return tries.tooEarly(err)
		}
		return err
	})
	switch {
	case says(err, "Request has expired"):
		// A handle lasts a day, and its wait condition at most half of that.
		return &Error{Err: err, kind: ErrNotWaiting}
	case unauthorized(err):
		return &Error{Err: err, Hint: "the URL must be whole, so quote it in a shell; an S3 endpoint policy must allow the bucket cloudformation-waitcondition-REGION"}
	}
	return err
}

// handleBody keeps as much of the reason as fits, counted after JSON's escaping.
func handleBody(signal Signal) []byte {
	reason := signal.Reason
	if signal.Status == Failure {
		reason = cmp.Or(reason, "Configuration failed.")
	}
	encode := func(reasonLimit int) []byte {
		var body bytes.Buffer
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false)
		// Strings always encode.
		_ = encoder.Encode(struct {
			Status       Status
			Reason, Data string
			UniqueID     string `json:"UniqueId"`
		}{signal.Status, logtail.Shorten(reason, reasonLimit), signal.Data, signal.ID})
		return bytes.TrimSpace(body.Bytes())
	}
	tooLong := sort.Search(min(len(reason), maxHandleBody)+1, func(limit int) bool { return len(encode(limit)) > maxHandleBody })
	return encode(max(tooLong-1, 0))
}
