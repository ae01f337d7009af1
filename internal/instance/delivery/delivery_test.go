package delivery

import (
	"context"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/verdict"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/signal"
)

// hurriedClock sleeps a thousand times faster than asked.
type hurriedClock struct{ wait.System }

func (hurriedClock) Sleep(ctx context.Context, d time.Duration) bool { return wait.Sleep(ctx, d/1000) }

var (
	toWeb  = plan.Signal{Stack: plan.Value{Text: "web"}, Resource: plan.Value{Text: "Group"}}
	toAll  = plan.Signal{Stack: toWeb.Stack, Resource: toWeb.Resource, LifecycleHook: plan.Value{Text: "launching"}, MarkUnhealthy: true}
	broken = verdict.Failf(rule.CheckFailed, "it broke")
)

// rig is an instance of the stack "web" and of a group with the hook "launching".
type rig struct {
	t        *testing.T
	cloud    *fakeaws.Cloud
	stack    *fakeaws.Stack
	instance *fakeaws.Instance
	url      string
	host     host.Host
	signal   plan.Signal
}

func newRig(t *testing.T, to plan.Signal, stack fakeaws.Status, warmState string) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{t: t, cloud: fakeaws.New(fakeaws.Config{}), signal: to}
	r.stack = r.cloud.CreateStack(fakeaws.StackConfig{Name: "web", Status: stack, Resources: []fakeaws.Resource{{LogicalID: "Group"}}})
	r.instance = r.cloud.Launch(fakeaws.InstanceConfig{Stack: r.stack, Role: &fakeaws.Role{Name: "node", Allow: []fakeaws.Permission{{Action: "*"}}},
		Group: &fakeaws.Group{Name: "web-asg", Hook: "launching", WarmState: warmState}})
	server := httptest.NewServer(r.instance)
	t.Cleanup(server.Close)
	r.url = server.URL
	r.host, _ = host.At(t.TempDir())
	return r
}

// start is a start of the agent, which has only the stored journal to go by.
func (r *rig) start() *Courier {
	j, _ := journal.Load(r.host, r.instance.ID())
	if j == nil {
		j = journal.New(r.instance.ID())
	}
	log := slog.New(slog.DiscardHandler)
	return &Courier{
		Journal: journal.NewRecorder(j, 0, r.host, hurriedClock{}, log), Clock: hurriedClock{}, Log: log,
		Announce: func(string) {}, Console: func(string) {}, Signal: r.signal,
		Sender: signal.New(signal.Options{Endpoint: r.url, MetadataEndpoint: r.url}),
		AWS:    awsapi.New(awsapi.Config{Endpoint: r.url, MetadataEndpoint: r.url}),
	}
}

func (r *rig) conclude(c *Courier, cause error) {
	r.t.Helper()
	c.NoticePool(r.t.Context())
	if err := c.Journal.Record(func(j *journal.Journal) { verdict.Conclude(&j.Report, cause); c.Owe(j) }); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) want(c *Courier, outcomes, heard string) {
	r.t.Helper()
	var got []string
	for _, d := range c.Journal.Report.Signals {
		got = append(got, d.Kind+":"+string(d.Outcome))
	}
	var statuses []string
	for _, s := range r.stack.Signals() {
		statuses = append(statuses, s.Status)
	}
	if all := fmt.Sprint(statuses, r.instance.Lifecycle().Results); strings.Join(got, " ") != outcomes || all != heard {
		r.t.Errorf("the outcomes are %q and AWS heard %s; want %q and %s", got, all, outcomes, heard)
	}
}

func TestEachTargetHearsOnce(t *testing.T) {
	for name, c := range map[string]struct {
		to              plan.Signal
		stack           fakeaws.Status
		cause           error
		signalsItself   bool
		outcomes, heard string
	}{
		"nobody waits":          {heard: "[] []"},
		"success":               {to: toAll, outcomes: "stack:delivered lifecycle-hook:delivered", heard: "[SUCCESS] [CONTINUE]"},
		"failure":               {to: toAll, cause: broken, outcomes: "stack:delivered instance-health:delivered lifecycle-hook:delivered", heard: "[FAILURE] [ABANDON]"},
		"a finished stack":      {to: toWeb, stack: fakeaws.CreateComplete, outcomes: "stack:not-waiting", heard: "[SUCCESS] []"},
		"a script's success":    {to: toAll, signalsItself: true, outcomes: "stack:withheld lifecycle-hook:delivered", heard: "[] [CONTINUE]"},
		"that script's failure": {to: toWeb, signalsItself: true, cause: broken, outcomes: "stack:delivered", heard: "[FAILURE] []"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.to, c.stack, "")
			first := r.start()
			first.SignalsItself = c.signalsItself
			r.conclude(first, c.cause)
			first.Tell(t.Context())
			again := r.start()
			again.Tell(t.Context())
			r.want(again, c.outcomes, c.heard)
		})
	}
}

// The wall clock says that the verdict is old, either truly or because it was set.
func TestOnlyASignalFromAnEarlierStartExpires(t *testing.T) {
	for name, c := range map[string]struct {
		age             time.Duration
		restart         bool
		outcomes, heard string
	}{
		"after 11 hours":    {11 * time.Hour, true, "stack:delivered", "[SUCCESS] []"},
		"after 13 hours":    {13 * time.Hour, true, "stack:expired", "[] []"},
		"in the same start": {13 * time.Hour, false, "stack:delivered", "[SUCCESS] []"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, toWeb, "", "")
			courier := r.start()
			r.conclude(courier, nil)
			_ = courier.Journal.Record(func(j *journal.Journal) { j.VerdictAt = j.VerdictAt.Add(-c.age) })
			if c.restart {
				courier = r.start()
			}
			courier.Tell(t.Context())
			r.want(courier, c.outcomes, c.heard)
		})
	}
}

func (r *rig) eventually(holds func() bool) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), time.Minute)
	defer cancel()
	for !holds() {
		if !wait.Sleep(ctx, time.Millisecond) {
			r.t.Fatalf("nothing more happens after %+v", r.instance.Lifecycle())
		}
	}
}

func TestRunningInstanceCompletesItsHookAfterEachStayInThePool(t *testing.T) {
	r := newRig(t, toAll, "", "")
	courier := r.start()
	r.conclude(courier, nil)
	courier.Tell(t.Context())
	var checks atomic.Int32
	stop := wait.Alongside(t.Context(), func(ctx context.Context) {
		courier.ServePool(ctx, true, func(context.Context) error {
			if checks.Add(1) == 3 {
				return broken
			}
			return nil
		})
	})
	for stay := range 3 {
		r.eventually(func() bool { j, _ := journal.ThisBoot(r.host); return !j.InWarmPool && !j.Report.Unheard() })
		r.instance.ReturnToPool("Warmed:Running")
		r.eventually(func() bool { j, _ := journal.ThisBoot(r.host); return j.InWarmPool })
		r.instance.BeginLifecycleAction()
		r.eventually(func() bool { return len(r.instance.Lifecycle().Results) == stay+2 })
	}
	r.eventually(func() bool { j, _ := journal.ThisBoot(r.host); return !j.Report.Unheard() })
	stop()
	r.want(courier, "stack:delivered lifecycle-hook:delivered lifecycle-hook-in-service:delivered", "[SUCCESS] [CONTINUE CONTINUE CONTINUE ABANDON]")
}

func TestLaterBootCompletesTheHookOnlyIfItWaits(t *testing.T) {
	r := newRig(t, toAll, "", "")
	first := r.start()
	r.conclude(first, nil)
	first.Tell(t.Context())
	boot := func() *Courier {
		courier := r.start()
		courier.NoticeReuse(t.Context())
		courier.ServePool(t.Context(), false, func(context.Context) error { return nil })
		return courier
	}
	r.want(boot(), "stack:delivered lifecycle-hook:delivered", "[SUCCESS] [CONTINUE]")
	for _, heard := range []string{"[SUCCESS] [CONTINUE CONTINUE]", "[SUCCESS] [CONTINUE CONTINUE CONTINUE]"} {
		// The instance was stopped before the agent saw it return.
		r.instance.BeginLifecycleAction()
		r.want(boot(), "stack:delivered lifecycle-hook:delivered lifecycle-hook-in-service:delivered", heard)
	}
}
