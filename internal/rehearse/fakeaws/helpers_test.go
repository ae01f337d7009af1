package fakeaws_test

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

func serve(t *testing.T, handler http.Handler) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func imdsClient(endpoint string) *imds.Client {
	return imds.New(imds.Options{Endpoint: endpoint, EnableFallback: aws.FalseTernary, ClientEnableState: imds.ClientEnabled})
}

// call sends a request straight to a handler. header holds names and values in turn.
func call(handler http.Handler, method, target string, header ...string) (status int, body string) {
	request := httptest.NewRequest(method, target, nil)
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, request)
	return response.Code, response.Body.String()
}

const (
	ttlHeader   = "X-aws-ec2-metadata-token-ttl-seconds"
	tokenHeader = "X-aws-ec2-metadata-token"
)

func metadata(handler http.Handler, item string) (status int, body string) {
	_, token := call(handler, http.MethodPut, "/latest/api/token", ttlHeader, "60")
	return call(handler, http.MethodGet, "/latest/"+item, tokenHeader, token)
}

func identity(instance http.Handler) (document, signature string) {
	_, document = metadata(instance, "dynamic/instance-identity/document")
	_, signature = metadata(instance, "dynamic/instance-identity/signature")
	return document, strings.ReplaceAll(signature, "\n", "")
}

func cfnV1(document, signature string) string {
	return "CFN_V1 " + base64.StdEncoding.EncodeToString([]byte(document)) + ":" + signature
}

func signalQuery(stack, resource, id, status string) string {
	return "/?" + url.Values{
		"Action": {"SignalResource"}, "Version": {"2010-05-15"}, "ContentType": {"JSON"},
		"StackName": {stack}, "LogicalResourceId": {resource}, "UniqueId": {id}, "Status": {status},
	}.Encode()
}

// send makes cfn-signal's request, and returns "" or the error as cfn-signal prints it.
func send(t *testing.T, handler http.Handler, authorization, query string) string {
	t.Helper()
	status, body := call(handler, http.MethodGet, query, "Authorization", authorization)
	var reply struct {
		Error struct{ Code, Message string }
	}
	if err := json.Unmarshal([]byte(body), &reply); err != nil {
		t.Fatalf("%d %s: %v", status, body, err)
	}
	if status == http.StatusOK {
		return ""
	}
	return reply.Error.Code + ": " + reply.Error.Message
}

// world is a stack named web, with one instance.
type world struct {
	*fakeaws.Cloud

	stack    *fakeaws.Stack
	instance *fakeaws.Instance
}

func newWorld(status fakeaws.Status, resources ...fakeaws.Resource) world {
	cloud := fakeaws.New(fakeaws.Config{})
	stack := cloud.CreateStack(fakeaws.StackConfig{Name: "web", Status: status, Resources: resources})
	return world{cloud, stack, cloud.Launch(fakeaws.InstanceConfig{Stack: stack})}
}

// signal first launches the instance that id names, if it has that form.
func (w world) signal(t *testing.T, resource, id, status string) string {
	t.Helper()
	if strings.HasPrefix(id, "i-") {
		w.Launch(fakeaws.InstanceConfig{ID: id, Stack: w.stack})
	}
	return send(t, w, cfnV1(identity(w.instance)), signalQuery("web", resource, id, status))
}

func readAll(t *testing.T, r io.ReadCloser) string {
	t.Helper()
	defer r.Close()
	data, err := io.ReadAll(r)
	must(t, err)
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want it to contain %q", got, want)
	}
}
