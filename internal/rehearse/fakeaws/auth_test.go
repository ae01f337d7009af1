package fakeaws_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/smithy-go"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

var maySignalWeb = fakeaws.Permission{Action: "cloudformation:Signal*", Resource: "arn:aws:cloudformation:*:*:stack/web/*"}

func sdkSignal(ctx context.Context, endpoint, region string, keys aws.CredentialsProvider) error {
	client := cloudformation.New(cloudformation.Options{
		BaseEndpoint: &endpoint, Region: region, Credentials: keys, Retryer: aws.NopRetryer{},
	})
	_, err := client.SignalResource(ctx, &cloudformation.SignalResourceInput{
		StackName: new("web"), LogicalResourceId: new("Server"), UniqueId: new("i-1 ü"), Status: "SUCCESS",
	})
	return err
}

func static(keys fakeaws.Credentials) aws.CredentialsProvider {
	return credentials.NewStaticCredentialsProvider(keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken)
}

func errorCode(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return ""
}

func TestSDKSignalsWithTheInstanceRole(t *testing.T) {
	w := newWorld("", fakeaws.Resource{LogicalID: "Server", WaitCondition: true})
	endpoint := serve(t, w.Launch(fakeaws.InstanceConfig{Role: &fakeaws.Role{Name: "web", Allow: []fakeaws.Permission{maySignalWeb}}}))
	role := ec2rolecreds.New(func(o *ec2rolecreds.Options) { o.Client = imdsClient(endpoint) })
	must(t, sdkSignal(t.Context(), endpoint, w.Region(), role))

	equal(t, "stack", w.stack.Status(), fakeaws.CreateComplete)
	equal(t, "unique id", w.stack.Signals()[0].UniqueID, "i-1 ü")
	recorded := w.CallsTo(fakeaws.CloudFormation)[0]
	equal(t, "call", recorded.Method+" "+recorded.Action+" "+recorded.Auth, "POST SignalResource "+fakeaws.AuthSigV4)

	keys, err := role.Retrieve(t.Context())
	must(t, err)
	err = sdkSignal(t.Context(), endpoint, w.Region(), credentials.NewStaticCredentialsProvider(keys.AccessKeyID, keys.SecretAccessKey, ""))
	equal(t, "without the session token", errorCode(err), "InvalidClientTokenId")
}

func TestSigV4Refusals(t *testing.T) {
	w := newWorld("", fakeaws.Resource{LogicalID: "Server"})
	endpoint := serve(t, w)
	good := w.CreateUser("good", maySignalWeb)
	for name, c := range map[string]struct {
		keys         aws.CredentialsProvider
		region, want string
	}{
		"anonymous":     {aws.AnonymousCredentials{}, w.Region(), "MissingAuthenticationToken"},
		"unknown key":   {static(fakeaws.Credentials{AccessKeyID: "x", SecretAccessKey: "y"}), w.Region(), "InvalidClientTokenId"},
		"wrong secret":  {static(fakeaws.Credentials{AccessKeyID: good.AccessKeyID, SecretAccessKey: "y"}), w.Region(), "SignatureDoesNotMatch"},
		"wrong region":  {static(good), "us-east-1", "SignatureDoesNotMatch"},
		"other action":  {static(w.CreateUser("a", fakeaws.Permission{Action: "s3:*"})), w.Region(), "AccessDenied"},
		"another stack": {static(w.CreateUser("b", fakeaws.Permission{Action: "*", Resource: "*:stack/db/*"})), w.Region(), "AccessDenied"},
	} {
		equal(t, name, errorCode(sdkSignal(t.Context(), endpoint, c.region, c.keys)), c.want)
	}
	equal(t, "signals that got through", len(w.stack.Signals()), 0)
}

func TestSigV4CoversTheQueryAndTheTime(t *testing.T) {
	const emptyBodySHA256 = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	w := newWorld("", fakeaws.Resource{LogicalID: "Server"})
	keys, err := static(w.CreateUser("ops", maySignalWeb)).Retrieve(t.Context())
	must(t, err)
	get := func(signedAt time.Time, sentStatus string) int {
		request := httptest.NewRequest(http.MethodGet, signalQuery(w.stack.ID(), "Server", "a b", "SUCCESS"), nil)
		must(t, v4.NewSigner().SignHTTP(t.Context(), keys, request, emptyBodySHA256, "cloudformation", w.Region(), signedAt))
		request.URL.RawQuery = strings.Replace(request.URL.RawQuery, "SUCCESS", sentStatus, 1)
		response := httptest.NewRecorder()
		w.ServeHTTP(response, request)
		return response.Code
	}
	equal(t, "changed after signing", get(time.Now(), "FAILURE"), http.StatusForbidden)
	equal(t, "stale", get(time.Now().Add(-16*time.Minute), "SUCCESS"), http.StatusForbidden)
	equal(t, "intact", get(time.Now(), "SUCCESS"), http.StatusOK)
}

func TestCFNV1(t *testing.T) {
	w := newWorld("", fakeaws.Resource{LogicalID: "Server"})
	query := signalQuery("web", "Server", "i-1", "SUCCESS")
	document, signature := identity(w.instance)
	outsider := w.Launch(fakeaws.InstanceConfig{})
	outsiderDocument, outsiderSignature := identity(outsider)

	for _, header := range []string{
		cfnV1(strings.ReplaceAll(document, " : ", ":"), signature),
		cfnV1(document+"\n", signature),
		cfnV1(document, outsiderSignature),
		"CFN_V1 " + document,
	} {
		contains(t, send(t, w, header, query), "AccessDenied")
	}
	equal(t, "outsider", send(t, w, cfnV1(outsiderDocument, outsiderSignature), query),
		"AccessDenied: Instance "+outsider.ID()+" is not allowed to call SignalResource for web")
	equal(t, "member", send(t, w, cfnV1(document, signature), query), "")
	equal(t, "signals", len(w.stack.Signals()), 1)
}
