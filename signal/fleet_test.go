package signal_test

import (
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/signal"
)

func TestThousandSendersAreEachCountedOnce(t *testing.T) {
	if testing.Short() {
		t.Skip("the rate limit alone makes this take 20 seconds")
	}
	// Not parallel: the burst would starve any test in this process that has a deadline.
	const size = 1000
	cloud := fakeaws.New(fakeaws.Config{})
	stack := cloud.CreateStack(fakeaws.StackConfig{Name: "web", Resources: []fakeaws.Resource{{LogicalID: "Group", Count: size, Group: true}}})
	cloud.Inject(fakeaws.Fault{Kind: fakeaws.Throttle, Service: fakeaws.CloudFormation, When: fakeaws.OverRate(50)})
	cloud.Inject(fakeaws.Fault{Kind: fakeaws.DropReply, Service: fakeaws.CloudFormation, When: fakeaws.Chance(0.1, 1)})

	// Each instance has a metadata service of its own, and all share one API.
	api := httptest.NewServer(cloud)
	defer api.Close()
	start := make(chan struct{})
	var senders sync.WaitGroup
	for range size {
		metadata := httptest.NewServer(cloud.Launch(fakeaws.InstanceConfig{Stack: stack}))
		senders.Go(func() {
			defer metadata.Close()
			<-start
			if err := signal.New(signal.Options{Endpoint: api.URL, MetadataEndpoint: metadata.URL}).Send(t.Context(), success, group); err != nil {
				t.Error(err)
			}
		})
	}
	close(start)
	senders.Wait()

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
