package rehearse

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

const (
	partition = "aws"
	region    = "us-east-1"
	accountID = "123456789012"

	handlePort = 8170
	// handleURL stands for any wait condition handle.
	handleURL = "http://127.0.0.1:8170/wait-condition-handle"
)

// makeAccount sets up all that the user data expects of AWS.
func (r *Rehearsal) makeAccount() {
	r.cloud = fakeaws.New(fakeaws.Config{Region: region, Account: accountID})
	signal := r.plan.Signal
	isCondition := signal.Handle.IsSet()
	switch template := r.config.Template; {
	case template != nil:
		r.waiter, isCondition = template.Waiter, template.IsCondition
	case signal.Handle.IsSet():
		r.waiter = cmp.Or(signal.Resource.Text, "WaitCondition")
	case signal.Stack.IsSet() || signal.Discover || !signal.HasTarget():
		r.waiter = cmp.Or(signal.Resource.Text, "Instance")
	}

	// Only a template says what the names must be.
	stack := fakeaws.StackConfig{Name: StackName, AnyName: true, AnyResource: r.config.Template == nil && r.callsSignal}
	if r.waiter != "" {
		stack.Resources = []fakeaws.Resource{{LogicalID: r.waiter, Timeout: 2*r.deadline() + time.Hour}}
	}
	if r.config.StackComplete {
		stack.Status = fakeaws.CreateComplete
	}
	r.stack = r.cloud.CreateStack(stack)
	// A handle makes its resource a wait condition, which counts a signal under any id.
	if isCondition {
		r.handle = r.stack.NewHandle(r.waiter)
	}
	if r.config.Throttle > 0 {
		r.cloud.Inject(fakeaws.Fault{Kind: fakeaws.Throttle, Service: fakeaws.CloudFormation, Times: r.config.Throttle})
	}
	r.makeStores()
	r.instance = r.cloud.Launch(fakeaws.InstanceConfig{
		UserData: r.userData, Stack: r.stack, TagsInMetadata: true,
		Role:  r.role(),
		Group: &fakeaws.Group{Name: StackName, Hook: signal.LifecycleHook.Text},
	})
	if r.config.Template != nil {
		r.serveResources(r.config.Template.Resources, "")
	}
	for _, check := range r.plan.Checks {
		if check.TargetGroup.IsSet() {
			r.cloud.SetTargets(check.TargetGroup.Text, fakeaws.Target{ID: r.instance.ID(), Port: 80, State: "healthy"})
			r.notes = append(r.notes, "there is no load balancer, so the target group called the instance healthy without asking it")
		}
	}
}

func (r *Rehearsal) makeStores() {
	for name, value := range r.config.Secrets {
		for _, arn := range []string{r.cloud.PutSecret(name, value).ARN, r.cloud.PutParameter(name, value).ARN} {
			r.cloud.JudgeAs(arn, r.secretARNs[name])
		}
	}
	r.makeBuckets()
	if group := r.plan.Report.LogGroup; group.IsSet() {
		r.cloud.CreateLogGroup(group.Text)
	}
}

// imageDefaults has the agent signal for plain files, which name nobody to tell.
func (r *Rehearsal) imageDefaults() []byte {
	discover := r.config.Template == nil && !r.signalsItself
	defaults := fmt.Appendf(nil, "signal: {discover: %t, timeout: %s}\n", discover, plan.Duration(r.deadline()))
	if r.startsAfterJoin && !r.plan.AwaitsAfterJoin() {
		defaults = fmt.Appendf(defaults, "checks: [{unit: %s}]\n", plan.AfterJoinUnit)
	}
	return defaults
}

// serveHandle passes a call of handleURL on to the handle, whose own URL is known
// only after the user data has been made.
func (r *Rehearsal) serveHandle(w http.ResponseWriter, request *http.Request) {
	if r.handle == nil {
		return
	}
	request.URL, _ = url.Parse(r.handle.URL(container.Endpoint)) // The stand-in's URLs are sound.
	request.RequestURI = request.URL.RequestURI()
	r.instance.ServeHTTP(w, request)
}
