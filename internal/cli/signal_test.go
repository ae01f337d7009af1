package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

func TestSignalNeedsNoRoleAndNoRegion(t *testing.T) {
	for code, status := range map[string]string{"0": fakeaws.Success, "3": fakeaws.Failure} {
		w := setup{}.start(t)
		w.run("liftoff", "signal", "-e", code, "--stack", "web", "--resource", "Group").want(t, 0)
		if got := w.wantSignal(status); got.Auth != fakeaws.AuthCFNV1 || got.UniqueID != w.instance.ID() {
			t.Errorf("got %+v", got)
		}
	}
}

func (w *world) signal(args ...string) outcome {
	w.t.Helper()
	return w.run("liftoff", with([]string{"signal"}, args...)...)
}

func role(actions ...string) *fakeaws.Role {
	r := &fakeaws.Role{Name: "node"}
	for _, action := range actions {
		r.Allow = append(r.Allow, fakeaws.Permission{Action: action})
	}
	return r
}

func TestSignalFindsItsStack(t *testing.T) {
	for name, instance := range map[string]fakeaws.InstanceConfig{
		"IMDS":    {TagsInMetadata: true},
		"the API": {Role: role("ec2:DescribeTags")},
	} {
		for _, args := range [][]string{nil, {"--stack", "web"}, {"--resource", "Group"}, {"--mark-unhealthy"}} {
			t.Run(name+fmt.Sprint(args), func(t *testing.T) {
				w := setup{instance: instance}.start(t)
				w.signal(args...).want(t, 0)
				w.wantSignal("SUCCESS")
			})
		}
	}
	setup{}.start(t).signal("--timeout", "2s").want(t, 1, "pass --stack", "--resource", "InstanceMetadataTags", "ec2:DescribeTags")
	setup{instance: fakeaws.InstanceConfig{Role: role()}}.start(t).signal("--stack", "web").want(t, 1, "pass --resource", "ec2:DescribeTags")
}

func TestStackThatNoLongerWaitsIsRoutine(t *testing.T) {
	for _, stack := range []fakeaws.StackConfig{
		{Status: fakeaws.CreateComplete},
		{Status: fakeaws.UpdateComplete},
		{Status: fakeaws.UpdateRollbackInProgress},
		{Status: fakeaws.UpdateInProgress, Resources: []fakeaws.Resource{{LogicalID: "Group", Status: fakeaws.CreateComplete}, {LogicalID: "Other"}}},
	} {
		w := setup{stack: stack}.start(t)
		w.signal(toGroup...).want(t, 0, "no longer waits")
		if calls := w.CallsTo(fakeaws.CloudFormation); len(calls) != 1 {
			t.Errorf("%s: %d calls", stack.Status, len(calls))
		}
	}
}

func TestDefiniteRefusalNamesWhatIsMissing(t *testing.T) {
	group := &fakeaws.Group{Name: "web-asg", Hook: "launching"}
	hook := []string{"--lifecycle-hook", "launching"}
	for _, c := range []struct {
		role *fakeaws.Role
		args []string
		text string
	}{
		{nil, []string{"--stack", "other", "--resource", "Group"}, "cloudformation:SignalResource"},
		{role(), []string{"--stack", "other", "--resource", "Group"}, "role needs cloudformation:SignalResource"},
		{nil, []string{"--stack", "wbe", "--resource", "Group"}, "name and region"},
		{nil, with(toGroup, "--access-key", "mistyped", "--secret-key", "x"), "check the access key"},
		{nil, with(hook, "--timeout", "2s"), "autoscaling:CompleteLifecycleAction"},
		{role(), hook, "role needs autoscaling:DescribeAutoScalingInstances"},
		{role("ec2:DescribeTags"), hook, "role needs autoscaling:CompleteLifecycleAction"},
		{role(), []string{"-e1", "--mark-unhealthy"}, "role needs autoscaling:SetInstanceHealth"},
	} {
		w := setup{instance: fakeaws.InstanceConfig{Role: c.role, Group: group}}.start(t)
		w.CreateStack(fakeaws.StackConfig{Name: "other", Resources: []fakeaws.Resource{{LogicalID: "Group"}}})
		got := w.signal(c.args...)
		if got.want(t, 1, c.text); strings.Contains(got.stderr, "trying again") {
			t.Errorf("%q was retried:\n%s", c.args, got.stderr)
		}
	}
	setup{}.start(t).signal(with(toGroup, "--url", deadEndpoint, "--timeout", "1s")...).want(t, 1, "route to 127.0.0.1:1", "VPC endpoint")
}

func TestTraceShowsEachCallAndNoCredential(t *testing.T) {
	w := setup{instance: fakeaws.InstanceConfig{Role: role("*"), Group: &fakeaws.Group{Name: "web-asg", Hook: "launching"}}}.start(t)
	w.env = append(w.env, "LIFTOFF_LOG=trace")
	w.Inject(fakeaws.Fault{Kind: fakeaws.Reset, Service: fakeaws.WaitHandle, Times: 1})
	var secrets []string
	var lock sync.Mutex
	spy := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		lock.Lock()
		for _, header := range []string{"Authorization", "X-Amz-Security-Token", "X-Aws-Ec2-Metadata-Token"} {
			if value := r.Header.Get(header); value != "" {
				secrets = append(secrets, value[len(value)-20:])
			}
		}
		lock.Unlock()
		w.instance.ServeHTTP(rw, r)
	}))
	w.env = append(w.env, fakeaws.Env(spy.URL)...)
	handle := w.stack.NewHandle("Ready").URL(spy.URL)

	got := w.signal(with(toGroup, handle, "--lifecycle-hook", "launching")...)
	spy.Close()
	got.want(t, 0, "action=GetToken", "action=SignalResource", "action=PutWaitCondition", "action=CompleteLifecycleAction", "status=200", "duration=", "authorization=***")
	if lines := strings.Count(got.stderr, "level=TRACE"); lines != len(w.Calls()) {
		t.Errorf("%d lines for %d calls", lines, len(w.Calls()))
	}
	for _, secret := range append(secrets, handle[len(handle)-20:]) {
		if strings.Contains(got.stderr, secret) {
			t.Errorf("the trace shows %q", secret)
		}
	}
}
