package fakeaws_test

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

func TestSDKReadsMetadata(t *testing.T) {
	cloud := fakeaws.New(fakeaws.Config{Region: "cn-north-1"})
	stack := cloud.CreateStack(fakeaws.StackConfig{Name: "web", Resources: []fakeaws.Resource{{LogicalID: "Server"}}})
	instance := cloud.Launch(fakeaws.InstanceConfig{UserData: []byte("\x1f\x8b\x00"), Stack: stack, TagsInMetadata: true})
	client := imdsClient(serve(t, cloud))

	document, err := client.GetInstanceIdentityDocument(t.Context(), nil)
	must(t, err)
	equal(t, "instance id", document.InstanceID, instance.ID())
	equal(t, "region", document.Region, "cn-north-1")

	instance.ExpireTokens() // The SDK must get a 401, and so a new token.
	userData, err := client.GetUserData(t.Context(), nil)
	must(t, err)
	equal(t, "user data", readAll(t, userData.Content), "\x1f\x8b\x00")

	for path, want := range map[string]string{
		"instance-id":        instance.ID(),
		"placement/region":   "cn-north-1",
		"services/domain":    "amazonaws.com.cn",
		"services/partition": "aws-cn",
		"tags/instance/aws:cloudformation:logical-id": "Server",
		"tags/instance/aws:cloudformation:stack-id":   stack.ID(),
	} {
		item, err := client.GetMetadata(t.Context(), &imds.GetMetadataInput{Path: path})
		must(t, err)
		equal(t, path, readAll(t, item.Content), want)
	}
	_, signature := metadata(instance, "dynamic/instance-identity/signature")
	equal(t, "line breaks in the signature", strings.Count(signature, "\n"), 2)
}

func TestAbsentItemsAre404(t *testing.T) {
	w := newWorld("", fakeaws.Resource{LogicalID: "Server"})
	for _, item := range []string{"user-data", "meta-data/tags/instance", "meta-data/iam/security-credentials/", "meta-data/nothing"} {
		status, _ := metadata(w, item)
		equal(t, item, status, http.StatusNotFound)
	}
}

func TestFoldersAreListed(t *testing.T) {
	instance := fakeaws.New(fakeaws.Config{}).Launch(fakeaws.InstanceConfig{PublicKey: "ssh-ed25519 AAAA", Role: &fakeaws.Role{Name: "web"}})
	for folder, want := range map[string]string{
		"meta-data/placement":      "availability-zone\nregion",
		"meta-data/iam/":           "security-credentials/",
		"meta-data/public-keys/":   "0=launch",
		"meta-data/public-keys/0/": "openssh-key",
		"dynamic":                  "instance-identity/",
	} {
		_, listing := metadata(instance, folder)
		equal(t, folder, listing, want)
	}
}

func TestOnlyTheDatasourceNeedsNoToken(t *testing.T) {
	const dated = "/2021-03-23/meta-data/instance-id"
	cloud := fakeaws.New(fakeaws.Config{})
	instance := cloud.Launch(fakeaws.InstanceConfig{})
	status, _ := call(instance, http.MethodGet, dated)
	equal(t, "without a token", status, http.StatusUnauthorized)
	_, token := call(instance, http.MethodPut, "/latest/api/token", ttlHeader, "60")
	_, id := call(instance, http.MethodGet, dated, tokenHeader, token)
	equal(t, "with one", id, instance.ID())

	cloud.Inject(fakeaws.Fault{Kind: fakeaws.ServerError})
	_, id = call(http.HandlerFunc(instance.ServeDatasource), http.MethodGet, dated)
	equal(t, "from the datasource", id, instance.ID())
	equal(t, "calls on record", len(cloud.Calls()), 3)
}

func TestTokenRequests(t *testing.T) {
	w := newWorld("")
	for ttl, want := range map[string]int{"": 400, "0": 400, "x": 400, "21601": 400, "1": 200, "21600": 200} {
		status, _ := call(w, http.MethodPut, "/latest/api/token", ttlHeader, ttl)
		equal(t, "TTL "+ttl, status, want)
	}
	status, _ := call(w, http.MethodPut, "/latest/api/token", ttlHeader, "60", "X-Forwarded-For", "10.0.0.1")
	equal(t, "through a proxy", status, http.StatusForbidden)
	status, _ = call(w, http.MethodGet, "/latest/api/token", ttlHeader, "60")
	equal(t, "by GET", status, http.StatusMethodNotAllowed)
}

func TestTokenIsForOneInstanceAndExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld("")
		read := func(instance http.Handler, token string) int {
			status, _ := call(instance, http.MethodGet, "/latest/meta-data/instance-id", tokenHeader, token)
			return status
		}
		_, token := call(w, http.MethodPut, "/latest/api/token", ttlHeader, "60")
		equal(t, "no token", read(w, ""), http.StatusUnauthorized)
		equal(t, "another instance", read(w.Launch(fakeaws.InstanceConfig{}), token), http.StatusUnauthorized)
		time.Sleep(59 * time.Second)
		equal(t, "in time", read(w, token), http.StatusOK)
		time.Sleep(time.Second)
		equal(t, "expired", read(w, token), http.StatusUnauthorized)
	})
}
