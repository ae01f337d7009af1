package awsapi

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

func instanceWithRole(cloud *fakeaws.Cloud) *fakeaws.Instance {
	cloud.CreateBucket("files").Put("a", []byte("text"))
	return cloud.Launch(fakeaws.InstanceConfig{Role: &fakeaws.Role{Name: "node", Allow: []fakeaws.Permission{{Action: "*"}}}})
}

func clientOf(t *testing.T, instance http.Handler, roleWait time.Duration) *Client {
	t.Helper()
	server := httptest.NewServer(instance)
	t.Cleanup(server.Close)
	return New(Config{Endpoint: server.URL, MetadataEndpoint: server.URL, RoleWait: roleWait})
}

func TestOneAttemptWaitsForALateRole(t *testing.T) {
	cloud := fakeaws.New(fakeaws.Config{})
	client := clientOf(t, instanceWithRole(cloud), 0)
	cloud.Inject(fakeaws.Fault{Kind: fakeaws.NoRoleYet, Times: 4})
	if client.HasRole(t.Context()) {
		t.Error("HasRole has waited")
	}
	body, err := client.OpenObject(t.Context(), "s3://files/a")
	if err != nil {
		t.Fatal(err)
	}
	body.Close()

	cloud.Inject(fakeaws.Fault{Kind: fakeaws.NoRoleYet, Times: 3})
	if _, err := client.RoleCredentials("node").Retrieve(t.Context()); err != nil {
		t.Errorf("by name: %v", err)
	}
}

func TestRoleWithoutKeysYetIsWaitedFor(t *testing.T) {
	instance := instanceWithRole(fakeaws.New(fakeaws.Config{}))
	var asked atomic.Int32
	client := clientOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/node") && asked.Add(1) < 3 {
			_, _ = io.WriteString(w, `{"Code": "AssumeRoleUnauthorizedAccess"}`)
			return
		}
		instance.ServeHTTP(w, r)
	}), 0)
	if _, err := client.Credentials().Retrieve(t.Context()); err != nil || asked.Load() != 3 {
		t.Errorf("got %v after %d requests", err, asked.Load())
	}
}

func TestTheWaitForARoleEndsAndIsPaidOnce(t *testing.T) {
	cloud := fakeaws.New(fakeaws.Config{})
	client := clientOf(t, cloud.Launch(fakeaws.InstanceConfig{}), 200*time.Millisecond)
	for _, first := range []bool{true, false} {
		before := len(cloud.Calls())
		if _, err := client.In("us-west-2").Credentials().Retrieve(t.Context()); !errors.Is(err, ErrNoRole) || Transient(err) {
			t.Errorf("got %v", err)
		}
		if calls := len(cloud.Calls()) - before; !first && calls != 1 {
			t.Errorf("the second caller made %d calls", calls)
		}
	}
}

func TestAWaitThatIsCutShortIsNoRefusal(t *testing.T) {
	client := clientOf(t, fakeaws.New(fakeaws.Config{}).Launch(fakeaws.InstanceConfig{}), time.Hour)
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if _, err := client.Credentials().Retrieve(ctx); !errors.Is(err, ErrNoRole) || !Transient(err) {
		t.Errorf("got %v", err)
	}
}

func TestAnotherRoleIsNotWaitedOut(t *testing.T) {
	client := clientOf(t, instanceWithRole(fakeaws.New(fakeaws.Config{})), time.Hour)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	if _, err := client.RoleCredentials("other").Retrieve(ctx); !errors.Is(err, ErrNoRole) || Transient(err) {
		t.Errorf("got %v", err)
	}
}
