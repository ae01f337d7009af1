package signal_test

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/signal"
)

// standIn points the examples at a local stand-in for AWS. On an instance, the
// options can be empty.
func standIn(status fakeaws.Status) (options signal.Options, stop func()) {
	cloud := fakeaws.New(fakeaws.Config{})
	stack := cloud.CreateStack(fakeaws.StackConfig{Name: "web", Status: status, Resources: []fakeaws.Resource{{LogicalID: "WebGroup"}}})
	server := httptest.NewServer(cloud.Launch(fakeaws.InstanceConfig{Stack: stack, TagsInMetadata: true}))
	return signal.Options{Endpoint: server.URL, MetadataEndpoint: server.URL}, server.Close
}

func ExampleSender_Send() {
	options, stop := standIn(fakeaws.CreateComplete)
	defer stop()

	err := signal.New(options).Send(context.Background(),
		signal.Signal{Status: signal.Success},
		signal.Stack{Name: "web", Resource: "WebGroup"})
	switch {
	case errors.Is(err, signal.ErrNotWaiting):
		fmt.Println("a scale-out: the stack finished long ago")
	case err != nil:
		fmt.Println(err)
	}
	// Output: a scale-out: the stack finished long ago
}

func ExampleSender_Discover() {
	options, stop := standIn(fakeaws.CreateInProgress)
	defer stop()

	ctx, sender := context.Background(), signal.New(options)
	stack, err := sender.Discover(ctx)
	if err == nil {
		err = sender.Send(ctx, signal.Signal{Status: signal.Failure}, stack)
	}
	fmt.Println(stack, err)
	// Output: resource WebGroup of stack web <nil>
}

func ExampleError() {
	options, stop := standIn(fakeaws.CreateInProgress)
	defer stop()

	err := signal.New(options).Send(context.Background(),
		signal.Signal{Status: signal.Success},
		signal.Stack{Name: "wbe", Resource: "WebGroup"})
	if refusal, ok := errors.AsType[*signal.Error](err); ok {
		fmt.Println(refusal.Code, errors.Is(err, signal.ErrRefused))
		fmt.Println(refusal.Hint)
	}
	// Output:
	// ValidationError true
	// check the stack's name and region
}
