package signal_test

import (
	"flag"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/signal"
)

var fleetSize = flag.Int("senders", 1000, "how many instances signal at once")

// sendersClock shows the senders' fake time to a server, which runs outside their
// bubble. That time stands still while any request is under way.
type sendersClock struct{ now atomic.Pointer[time.Time] }

func (c *sendersClock) RoundTrip(request *http.Request) (*http.Response, error) {
	c.now.Store(new(time.Now()))
	return awsapi.Transport{}.RoundTrip(request)
}

func TestThrottledSendersAreEachCountedOnce(t *testing.T) {
	// Not parallel: the burst would starve any test in this process that has a deadline.
	size := *fleetSize
	cloud := fakeaws.New(fakeaws.Config{})
	stack := cloud.CreateStack(fakeaws.StackConfig{Name: "web", Resources: []fakeaws.Resource{{LogicalID: "Group", Count: size, Group: true, Timeout: time.Hour}}})
	var clock sendersClock
	overRate := fakeaws.OverRate(50)
	cloud.Inject(fakeaws.Fault{Kind: fakeaws.Throttle, Service: fakeaws.CloudFormation, When: func(call fakeaws.Call) bool {
		call.Time = *clock.now.Load()
		return overRate(call)
	}})
	cloud.Inject(fakeaws.Fault{Kind: fakeaws.DropReply, Service: fakeaws.CloudFormation, When: fakeaws.Chance(0.1, 1)})

	// Each instance has a metadata service of its own, and all share one API.
	api := httptest.NewServer(cloud)
	defer api.Close()
	var endpoints []string
	for range size {
		metadata := httptest.NewServer(cloud.Launch(fakeaws.InstanceConfig{Stack: stack}))
		defer metadata.Close()
		metadata.Config.SetKeepAlivesEnabled(false) // An idle connection would stop the clock.
		endpoints = append(endpoints, metadata.URL)
	}
	synctest.Test(t, func(t *testing.T) {
		var senders sync.WaitGroup
		for i, metadata := range endpoints {
			senders.Go(func() {
				// A thousand to each millisecond keeps the open connections within a process's limit.
				time.Sleep(time.Duration(i/1000) * time.Millisecond)
				options := signal.Options{Endpoint: api.URL, MetadataEndpoint: metadata, HTTPClient: &http.Client{Transport: &clock}}
				if err := signal.New(options).Send(t.Context(), success, group); err != nil {
					t.Error(err)
				}
			})
		}
		senders.Wait()
	})

	counted, accepted := map[string]bool{}, 0
	for _, received := range stack.Signals() {
		if received.Refusal == "" {
			counted[received.UniqueID] = true
			accepted++
		}
	}
	struck := map[fakeaws.FaultKind]int{}
	for _, call := range cloud.CallsTo(fakeaws.CloudFormation) {
		struck[call.Fault]++
	}
	t.Logf("calls by fault: %v", struck)
	if len(counted) != size || accepted != size || stack.Status() != fakeaws.CreateComplete || struck[fakeaws.Throttle] == 0 || struck[fakeaws.DropReply] == 0 {
		t.Errorf("%d signals from %d instances; the stack is %s", accepted, len(counted), stack.Status())
	}
}
