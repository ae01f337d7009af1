package awsapi_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

func TestDescribeStackResourceSignsAsTheHelpersDo(t *testing.T) {
	cloud := fakeaws.New(fakeaws.Config{})
	own, other := cloud.CreateStack(fakeaws.StackConfig{Name: "own"}), cloud.CreateStack(fakeaws.StackConfig{Name: "other"})
	const metadata = `{"a": "é\n"}`
	for _, stack := range []*fakeaws.Stack{own, other} {
		stack.SetDetail("Template", fakeaws.Detail{Type: "AWS::EC2::LaunchTemplate", PhysicalID: "lt-1", Metadata: metadata, Status: "UPDATE_IN_PROGRESS"})
	}
	may := fakeaws.Permission{Action: "cloudformation:DescribeStackResource"}
	server := httptest.NewServer(cloud.Launch(fakeaws.InstanceConfig{Stack: own, Role: &fakeaws.Role{Name: "node", Allow: []fakeaws.Permission{may}}}))
	defer server.Close()
	for _, c := range []struct {
		stack         string
		keys          fakeaws.Credentials
		auth, refusal string
	}{
		{stack: "own", auth: fakeaws.AuthCFNV1},
		{stack: own.ID(), auth: fakeaws.AuthCFNV1},
		// The role would be let in, and is not asked.
		{stack: "other", auth: fakeaws.AuthCFNV1, refusal: "AccessDenied"},
		{stack: other.ID(), keys: cloud.CreateUser("may", may), auth: fakeaws.AuthSigV4},
		{stack: "own", keys: cloud.CreateUser("plural", fakeaws.Permission{Action: may.Action + "s"}), auth: fakeaws.AuthSigV4, refusal: "AccessDenied"},
	} {
		config := awsapi.Config{Endpoint: server.URL, MetadataEndpoint: server.URL}
		if c.keys.AccessKeyID != "" {
			config.Credentials = credentials.NewStaticCredentialsProvider(c.keys.AccessKeyID, c.keys.SecretAccessKey, "")
		}
		before := len(cloud.CallsTo(fakeaws.CloudFormation))
		got, err := awsapi.New(config).DescribeStackResource(t.Context(), c.stack, "Template")
		if c.refusal != "" && !awsapi.HasCode(err, c.refusal) ||
			c.refusal == "" && (err != nil || got.Metadata != metadata || got.PhysicalID != "lt-1" || got.Type != "AWS::EC2::LaunchTemplate" || !got.InProgress() || got.LastUpdated < 1e9) {
			t.Errorf("%+v gave %+v, %v", c, got, err)
		}
		calls := cloud.CallsTo(fakeaws.CloudFormation)[before:]
		if len(calls) != 1 || calls[0].Auth != c.auth || calls[0].Method != http.MethodGet || calls[0].Params.Get("ContentType") != "JSON" || calls[0].Params.Get("Version") != "2010-05-15" {
			t.Errorf("%+v made the calls %+v", c, calls)
		}
	}
}

// flakyAPI gives one answer a number of times, and then describes a resource.
type flakyAPI struct {
	status       int
	body         string
	times, calls int
}

func (f *flakyAPI) RoundTrip(*http.Request) (*http.Response, error) {
	status, body := f.status, f.body
	if f.calls++; f.calls > f.times {
		status, body = http.StatusOK, `{"DescribeStackResourceResponse": {"DescribeStackResourceResult": {"StackResourceDetail":
			{"LogicalResourceId": "Web", "LastUpdatedTimestamp": 1.7E9, "Metadata": null}}}}`
	}
	return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func TestDescribeStackResourceRetriesAsTheHelpersDo(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		calls  int
	}{
		{400, `{"Error": {"Code": "Throttling"}}`, 31},
		{503, "", 31},
		{500, "", 5},
		{200, "<hunter2", 5},
		{200, "{}", 5},
		{400, `{"Error": {"Code": "ValidationError"}}`, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			api := &flakyAPI{status: c.status, body: c.body, times: 30}
			_, err := awsapi.New(awsapi.Config{
				Endpoint: "http://127.0.0.1:1", MetadataEndpoint: "http://127.0.0.1:1", HTTPClient: &http.Client{Transport: api},
				Identity: awsapi.Identity{Document: []byte("{}"), Signature: []byte("QUJD")},
			}).DescribeStackResource(t.Context(), "web", "Web")
			if api.calls != c.calls || (err == nil) != (c.calls > api.times) || err != nil && strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%+v gave %v after %d calls", c, err, api.calls)
			}
		})
	}
}
