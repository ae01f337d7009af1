package signal_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/signal"
)

var (
	success = signal.Signal{Status: signal.Success}
	failure = signal.Signal{Status: signal.Failure, Reason: "no database"}
	group   = signal.Stack{Name: "web", Resource: "Group"}
	hook    = signal.LifecycleHook{Name: "launching"}
)

// world is an instance of the stack "web" and of a group with a launch hook.
type world struct {
	*fakeaws.Cloud
	*signal.Sender
	stack    *fakeaws.Stack
	instance *fakeaws.Instance
	url      string
}

func newWorld(t interface{ Cleanup(func()) }, late bool, resources ...fakeaws.Resource) world {
	w := world{Cloud: fakeaws.New(fakeaws.Config{})}
	w.stack = w.CreateStack(fakeaws.StackConfig{Name: "web", Resources: append(resources, fakeaws.Resource{LogicalID: "Group", NotStarted: late})})
	w.instance = w.Launch(fakeaws.InstanceConfig{
		Stack: w.stack, Resource: "Group",
		Group: &fakeaws.Group{Name: "web-asg", Hook: "launching", HookLate: late},
		Role:  &fakeaws.Role{Name: "node", Allow: []fakeaws.Permission{{Action: "*"}}},
	})
	server := httptest.NewServer(w.instance)
	t.Cleanup(server.Close)
	w.url, w.Sender = server.URL, signal.New(signal.Options{Endpoint: server.URL, MetadataEndpoint: server.URL})
	return w
}

func (w world) handle(condition string) (*fakeaws.Handle, signal.Handle) {
	fake := w.stack.NewHandle(condition)
	handle, _ := signal.ParseHandle(fake.URL(w.url))
	return fake, handle
}

// afterCalls runs then once a service has answered n calls.
func (w world) afterCalls(ctx context.Context, service fakeaws.Service, n int, then func()) {
	go func() {
		for len(w.CallsTo(service)) < n && ctx.Err() == nil {
			time.Sleep(5 * time.Millisecond)
		}
		then()
	}()
}

func TestRequestIsCFNSignals(t *testing.T) {
	var got *http.Request
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { got = r }))
	defer server.Close()
	sender := signal.New(signal.Options{
		Endpoint: server.URL, MetadataEndpoint: "http://127.0.0.1:1",
		IdentityDocument:  []byte("{\n  \"instanceId\" : \"i-0123456789abcdef0\"\n}\n"),
		IdentitySignature: []byte("QUJD\nREVG\n"),
	})
	if err := sender.Send(t.Context(), failure, signal.Stack{Name: "S", Resource: "Asg"}); err != nil {
		t.Fatal(err)
	}
	const want = "/?Action=SignalResource&ContentType=JSON&LogicalResourceId=Asg&StackName=S&Status=FAILURE&UniqueId=i-0123456789abcdef0&Version=2010-05-15"
	if got.Method != http.MethodGet || got.RequestURI != want || got.ContentLength != 0 {
		t.Errorf("got %s %s", got.Method, got.RequestURI)
	}
	got.Header.Del("Connection")
	if want := fmt.Sprint(http.Header{
		"Authorization": {"CFN_V1 ewogICJpbnN0YW5jZUlkIiA6ICJpLTAxMjM0NTY3ODlhYmNkZWYwIgp9:QUJDREVG"},
		"Accept":        {"application/json"},
		"User-Agent":    {"CfnTools/2.0 (liftoff)"},
	}); fmt.Sprint(got.Header) != want {
		t.Errorf("the headers are %v", got.Header)
	}
}

func TestWhatMayPassIsRetried(t *testing.T) {
	for _, fault := range []fakeaws.Fault{
		{Kind: fakeaws.Throttle}, {Kind: fakeaws.ServerError}, {Kind: fakeaws.ServerError, Status: 503}, {Kind: fakeaws.Reset},
	} {
		t.Run(fmt.Sprint(fault.Kind, fault.Status), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, false, fakeaws.Resource{LogicalID: "Ready"})
			for _, fault.Service = range []fakeaws.Service{fakeaws.IMDS, fakeaws.CloudFormation, fakeaws.WaitHandle, fakeaws.AutoScaling} {
				fault.Times = 2
				w.Inject(fault)
			}
			_, handle := w.handle("Ready")
			if err := w.Send(t.Context(), success, group, handle, hook); err != nil {
				t.Fatal(err)
			}
			if w.stack.Status() != fakeaws.CreateComplete || !slices.Equal(w.instance.Lifecycle().Results, []string{"CONTINUE"}) {
				t.Errorf("the stack is %s and the instance %+v", w.stack.Status(), w.instance.Lifecycle())
			}
		})
	}
}

func TestExpiredTokenIsReplaced(t *testing.T) {
	w := newWorld(t, false)
	if err := w.Send(t.Context(), success, group); err != nil {
		t.Fatal(err)
	}
	w.instance.ExpireTokens()
	if err := w.Send(t.Context(), success, hook); err != nil {
		t.Error(err)
	}
}

func TestLostReplyCountsAsDelivered(t *testing.T) {
	t.Parallel()
	// With another resource left, the retry is a duplicate; without, the stack has finished.
	for _, count := range []int{1, 2} {
		for _, message := range []signal.Signal{success, failure} {
			w := newWorld(t, false, fakeaws.Resource{LogicalID: "Fleet", Count: count})
			w.Inject(fakeaws.Fault{Kind: fakeaws.DropReply, Service: fakeaws.CloudFormation, Times: 1})
			if err := w.Send(t.Context(), message, signal.Stack{Name: "web", Resource: "Fleet"}); err != nil {
				t.Errorf("%s to a count of %d: %v", message.Status, count, err)
			}
		}
	}
	w := newWorld(t, false)
	w.Inject(fakeaws.Fault{Kind: fakeaws.DropReply, Action: "CompleteLifecycleAction", Times: 1})
	if err := w.Send(t.Context(), success, hook); err != nil || len(w.instance.Lifecycle().Results) != 1 {
		t.Errorf("hook: %v, %+v", err, w.instance.Lifecycle())
	}
}

func TestTargetThatHasNotBegunToWaitIsRetried(t *testing.T) {
	w := newWorld(t, true)
	w.afterCalls(t.Context(), fakeaws.CloudFormation, 2, func() { _ = w.stack.StartResource("Group") })
	w.afterCalls(t.Context(), fakeaws.AutoScaling, 3, w.instance.BeginLifecycleAction)
	if err := w.Send(t.Context(), success, group, hook); err != nil || w.stack.Status() != fakeaws.CreateComplete || w.instance.Lifecycle().Waiting {
		t.Errorf("got %v; the stack is %s", err, w.stack.Status())
	}

	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	w = newWorld(t, true)
	w.Inject(fakeaws.Fault{Kind: fakeaws.DropReply, Action: "CompleteLifecycleAction", Times: 1})
	if err := w.Send(ctx, success, hook); err == nil || errors.Is(err, signal.ErrNotWaiting) {
		t.Errorf("a hook that never began: %v", err)
	}
}

func TestRoleReachesAnotherStackOnlyIfAllowedTo(t *testing.T) {
	w := newWorld(t, false)
	other := w.CreateStack(fakeaws.StackConfig{Name: "other", Resources: []fakeaws.Resource{{LogicalID: "Group"}}})
	target := signal.Stack{Name: other.ID(), Resource: "Group", OwnStackOnly: true}
	err := w.Send(t.Context(), success, target)
	if refusal, ok := errors.AsType[*signal.Error](err); !ok || refusal.Code != "AccessDenied" || refusal.Target != target || !errors.Is(err, signal.ErrRefused) {
		t.Errorf("got %v", err)
	}
	target.OwnStackOnly = false
	if err := w.Send(t.Context(), success, target); err != nil || other.Signals()[0].Auth != fakeaws.AuthSigV4 {
		t.Errorf("got %v and %+v", err, other.Signals())
	}
	if last := w.CallsTo(fakeaws.CloudFormation)[2]; last.Method != http.MethodPost || !strings.Contains(last.UserAgent, "aws-sdk-go-v2") {
		t.Errorf("the signed call is not the SDK's: %+v", last)
	}
}

func TestFailureExplainsFirstAndAbandonsLast(t *testing.T) {
	w := newWorld(t, false, fakeaws.Resource{LogicalID: "Ready"})
	w.Inject(fakeaws.Fault{Kind: fakeaws.Delay, Service: fakeaws.WaitHandle, Delay: 100 * time.Millisecond})
	w.Inject(fakeaws.Fault{Kind: fakeaws.Throttle, Service: fakeaws.CloudFormation, Times: 1})
	_, handle := w.handle("Ready")
	if err := w.Send(t.Context(), failure, hook, signal.InstanceHealth{}, group, handle); !errors.Is(err, signal.ErrNotWaiting) {
		t.Errorf("the handle should have rolled the stack back already: %v", err)
	}
	var order []string
	for _, call := range w.Calls() {
		if call.Service != fakeaws.IMDS && !strings.HasPrefix(call.Action, "Describe") {
			order = append(order, call.Action)
		}
	}
	if want := []string{"PUT", "SignalResource", "SignalResource", "SetInstanceHealth", "CompleteLifecycleAction"}; !slices.Equal(order, want) {
		t.Errorf("the order was %q", order)
	}
	if state := w.instance.Lifecycle(); !state.Unhealthy || !slices.Equal(state.Results, []string{"ABANDON"}) {
		t.Errorf("the instance is %+v", state)
	}
	if events := fmt.Sprint(w.stack.Events()); !strings.Contains(events, "failed message: 'no database'") {
		t.Errorf("no event has the reason: %s", events)
	}
}

func TestUnreachableTargetLeavesTimeForTheRest(t *testing.T) {
	t.Parallel()
	w := newWorld(t, false)
	w.Inject(fakeaws.Fault{Kind: fakeaws.Reset, Service: fakeaws.WaitHandle})
	_, handle := w.handle("Ready")
	ctx, cancel := context.WithTimeout(t.Context(), 6*time.Second)
	defer cancel()
	err := w.Send(ctx, failure, handle, group, hook)
	if failed, ok := errors.AsType[*signal.Error](err); !ok || failed.Target != handle || errors.Is(err, signal.ErrRefused) || strings.Contains(fmt.Sprintf("%+v %#v", err, handle), "X-Amz") {
		t.Errorf("got %v", err)
	}
	if w.stack.Status() != fakeaws.RollbackComplete || w.instance.Lifecycle().Waiting {
		t.Errorf("the stack is %s and the instance %+v", w.stack.Status(), w.instance.Lifecycle())
	}
}

func TestAnyReasonFitsAHandle(t *testing.T) {
	w := newWorld(t, false)
	rapid.Check(t, func(t *rapid.T) {
		fake, handle := w.handle(rapid.StringMatching(`[a-z]{12}`).Draw(t, "condition"))
		reason := strings.Repeat(rapid.StringN(1, 5, -1).Draw(t, "unit"), rapid.IntRange(1, 3000).Draw(t, "times"))
		data := strings.Repeat("d", rapid.IntRange(0, 3900).Draw(t, "data"))
		if err := w.Send(context.Background(), signal.Signal{Status: signal.Failure, Reason: reason, Data: data}, handle); err != nil || len(fake.Messages()) != 1 {
			t.Fatalf("not accepted: %v", err)
		}
		got := fake.Messages()[0]
		kept, cut := strings.CutSuffix(got.Reason, "...")
		shortened := cut && kept != "" && strings.HasPrefix(reason, kept)
		if !utf8.ValidString(got.Reason) || got.Data != data || (got.Reason != reason && !shortened) {
			t.Fatalf("got %+v", got)
		}
	})
	_, handle := w.handle("Ready")
	if err := w.Send(t.Context(), signal.Signal{Status: signal.Success, Data: strings.Repeat("d", 4096)}, handle); !errors.Is(err, signal.ErrRefused) {
		t.Errorf("data that cannot fit: %v", err)
	}
	if err := w.Send(t.Context(), signal.Signal{Status: signal.Failure, Data: strings.Repeat("d", 4096)}, handle); err != nil {
		t.Errorf("data has held a FAILURE back: %v", err)
	}
}

func TestHandleCountsEachSenderOnce(t *testing.T) {
	w := newWorld(t, false, fakeaws.Resource{LogicalID: "Ready", Count: 2})
	_, handle := w.handle("Ready")
	for i, id := range []string{"a", "a", "b"} {
		err := w.Send(t.Context(), signal.Signal{Status: signal.Success, ID: id}, handle)
		if complete := strings.Contains(fmt.Sprint(w.stack.Events()), "Ready CREATE_COMPLETE"); err != nil || complete != (i == 2) {
			t.Errorf("after signal %d: complete is %v, %v", i, complete, err)
		}
	}
}

func TestDiscoverWaitsForTags(t *testing.T) {
	w := newWorld(t, false)
	tags := w.instance.SetTags(nil)
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if _, err := w.Discover(ctx); !errors.Is(err, signal.ErrNoStack) {
		t.Errorf("with no tags: %v", err)
	}
	w.afterCalls(t.Context(), fakeaws.EC2, len(w.CallsTo(fakeaws.EC2))+1, func() { w.instance.SetTags(tags) })
	if got, err := w.Discover(t.Context()); err != nil || got != (signal.Stack{Name: w.stack.ID(), Resource: "Group"}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func FuzzParseHandle(f *testing.F) {
	f.Add("https://bucket.example/arn%3Aaws/x?Signature=1")
	f.Add("aHR0cHM6Ly9hLmV4YW1wbGUv")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := signal.ParseHandle(text + "?Signature=secret"); err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("the error quotes the URL: %v", err)
		}
	})
}
