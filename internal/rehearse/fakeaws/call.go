package fakeaws

import (
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const maxRequestBytes = 256 << 20

// Service names a stand-in. For an AWS API it is also the SigV4 signing name.
type Service string

// The services that have a stand-in.
const (
	IMDS           Service = "imds"
	CloudFormation Service = "cloudformation"
	AutoScaling    Service = "autoscaling"
	EC2            Service = "ec2"
	S3             Service = "s3"
	SecretsManager Service = "secretsmanager"
	SSM            Service = "ssm"
	Logs           Service = "logs"
	// WaitHandle is the bucket behind wait condition handles.
	WaitHandle Service = "waitcondition"
)

// Call is the record of one request. It holds no credential.
type Call struct {
	Time      time.Time // of arrival
	Service   Service
	Action    string // such as "SignalResource"; for IMDS, the path
	Method    string
	Path      string
	Params    url.Values // from the query string and a form body
	Auth      string     // the Authorization scheme: AuthCFNV1, AuthSigV4 or empty
	UserAgent string
	Instance  string // the instance whose handler took the request

	// The outcome, which is not yet known when Fault.When sees the call.
	Status int       // 0 if the request was never processed
	Code   string    // the API's error code
	Fault  FaultKind // empty if none struck
}

// Calls returns every finished request. A call is recorded before its reply leaves.
func (c *Cloud) Calls() []Call {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.calls)
}

// CallsTo returns the finished requests to one service.
func (c *Cloud) CallsTo(service Service) []Call {
	return slices.DeleteFunc(c.Calls(), func(call Call) bool { return call.Service != service })
}

type request struct {
	*http.Request

	body     []byte
	params   url.Values
	instance *Instance // nil before any launch
}

// An operation is a request that a service has claimed.
type operation struct {
	service Service
	action  string
	run     func() reply          // called with Cloud.mu held
	refuse  func(*apiError) reply // words an error in the service's protocol
}

type reply struct {
	status int
	code   string
	header http.Header
	body   []byte
}

type apiError struct {
	status        int
	code, message string
}

func refusal(status int, code, format string, args ...any) *apiError {
	return &apiError{status: status, code: code, message: fmt.Sprintf(format, args...)}
}

func (c *Cloud) serve(w http.ResponseWriter, raw *http.Request, instance *Instance) {
	arrival := time.Now()
	r, err := readRequest(w, raw, instance)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	op := c.route(r)
	call := r.describe(op, arrival)
	fault := c.strike(call)
	answer := c.perform(raw.Context(), op, fault)
	call.Status, call.Code, call.Fault = answer.status, answer.code, fault.Kind

	c.mu.Lock()
	c.calls = append(c.calls, call)
	c.mu.Unlock()

	if answer.status == 0 || fault.Kind == DropReply {
		resetConnection(w)
		return
	}
	maps.Copy(w.Header(), answer.header)
	w.WriteHeader(answer.status)
	_, _ = w.Write(answer.body) // A client that has left is its own concern.
}

func readRequest(w http.ResponseWriter, raw *http.Request, instance *Instance) (*request, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, raw.Body, maxRequestBytes))
	if err != nil {
		return nil, err
	}
	encoded := raw.URL.RawQuery
	if raw.Method == http.MethodPost && strings.HasPrefix(raw.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		encoded += "&" + string(body)
	}
	params, err := url.ParseQuery(encoded)
	if err != nil {
		return nil, err
	}
	return &request{Request: raw, body: body, params: params, instance: instance}, nil
}

func (r *request) describe(op operation, arrival time.Time) Call {
	call := Call{
		Time: arrival, Service: op.service, Action: op.action,
		Method: r.Method, Path: r.URL.Path, Params: r.params, UserAgent: r.UserAgent(),
	}
	if scheme, _ := r.authorization(); scheme == AuthCFNV1 || scheme == AuthSigV4 {
		call.Auth = scheme
	}
	if r.instance != nil {
		call.Instance = r.instance.ID()
	}
	return call
}

func newUUID() string {
	var b [16]byte
	rand.Read(b[:])
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
