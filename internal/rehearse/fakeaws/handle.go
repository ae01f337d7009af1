package fakeaws

import (
	"crypto/rand"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"
)

const maxHandleBody = 4096

// Handle is the handle of a wait condition.
type Handle struct {
	stack     *Stack
	condition string
	path      string
	query     string
	expired   bool
	messages  []HandleMessage
}

// HandleMessage is a body that was put to a handle.
type HandleMessage struct {
	Time                 time.Time `json:"-"`
	Status, Reason, Data string
	UniqueID             string `json:"UniqueId"`
}

// NewHandle returns a handle through which the named resource, a wait condition,
// is signalled.
func (s *Stack) NewHandle(condition string) *Handle {
	s.cloud.mu.Lock()
	defer s.cloud.mu.Unlock()
	if r := s.find(condition); r != nil && !r.Group {
		r.WaitCondition = true
	}
	h := &Handle{
		stack:     s,
		condition: condition,
		// The signature covers the path as it is escaped here.
		path:  "/" + url.QueryEscape(s.id) + "/" + condition,
		query: "X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Expires=86399&X-Amz-Signature=" + rand.Text(),
	}
	decoded, _ := url.PathUnescape(h.path)
	s.cloud.handles[decoded] = h
	return h
}

// URL is the presigned URL, for a stand-in that listens at base.
func (h *Handle) URL(base string) string { return base + h.path + "?" + h.query }

// Expire makes the URL a day old.
func (h *Handle) Expire() {
	h.stack.cloud.mu.Lock()
	defer h.stack.cloud.mu.Unlock()
	h.expired = true
}

// Messages returns the well-formed bodies that were put, oldest first.
func (h *Handle) Messages() []HandleMessage {
	h.stack.cloud.mu.Lock()
	defer h.stack.cloud.mu.Unlock()
	return slices.Clone(h.messages)
}

func (c *Cloud) routeHandle(r *request) (operation, bool) {
	c.mu.Lock()
	h := c.handles[r.URL.Path]
	c.mu.Unlock()
	return operation{service: WaitHandle, action: r.Method, refuse: s3Error, run: func() reply { return h.put(r) }}, h != nil
}

// put is S3's: it stores any body, and the stack reads it afterwards.
func (h *Handle) put(r *request) reply {
	switch {
	case r.Method != http.MethodPut || r.URL.EscapedPath() != h.path || r.URL.RawQuery != h.query || r.Header.Get("Content-Type") != "":
		return s3Error(refusal(http.StatusForbidden, "SignatureDoesNotMatch", "The request signature we calculated does not match the signature you provided."))
	case r.Header.Get("Authorization") != "":
		return s3Error(refusal(http.StatusBadRequest, "InvalidArgument", "Only one auth mechanism allowed"))
	case h.expired:
		return s3Error(refusal(http.StatusForbidden, "AccessDenied", "Request has expired"))
	}
	message := HandleMessage{Time: time.Now()}
	parsable := len(r.body) <= maxHandleBody && json.Unmarshal(r.body, &message) == nil &&
		message.UniqueID != "" && (message.Status == Success || message.Status == Failure)
	if parsable {
		h.messages = append(h.messages, message)
	}
	h.count(message, parsable)
	h.stack.notify()
	return reply{status: http.StatusOK}
}

func (h *Handle) count(message HandleMessage, parsable bool) {
	s := h.stack
	switch condition := s.find(h.condition); {
	case condition == nil || !s.waiting() || condition.status != s.phase.waiting:
	case !parsable:
		s.rollBack(condition, "Unparsable WaitCondition data")
	case condition.received[message.UniqueID] != "":
	case message.Status == Failure:
		s.rollBack(condition, fmt.Sprintf("WaitCondition received failed message: '%s' for uniqueId: %s", message.Reason, message.UniqueID))
	default:
		if condition.received[message.UniqueID] = Success; len(condition.received) >= condition.Count {
			s.complete(condition)
		}
	}
}

func s3Error(e *apiError) reply {
	if e.code == codeThrottling {
		e = refusal(http.StatusServiceUnavailable, "SlowDown", "Please reduce your request rate.")
	}
	return xmlReply(e.status, e.code, struct {
		XMLName       xml.Name `xml:"Error"`
		Code, Message string
	}{Code: e.code, Message: e.message})
}

func xmlReply(status int, code string, response any) reply {
	body, err := xml.Marshal(response)
	if err != nil {
		return textReply(http.StatusInternalServerError, err.Error())
	}
	return reply{status: status, code: code, header: http.Header{"Content-Type": {"text/xml"}}, body: body}
}
