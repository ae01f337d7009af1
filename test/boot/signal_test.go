package boot

import (
	"fmt"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

var mayDoAll = &fakeaws.Role{Name: "node", Allow: []fakeaws.Permission{{Action: "*"}}}

// onOne runs a test whose subject does not depend on cloud-init's version.
func onOne(t *testing.T) container.Image {
	t.Helper()
	t.Parallel()
	return guesttest.Image(t, container.Debian13)
}

func TestExistingTemplateWorksUnchanged(t *testing.T) {
	guesttest.Quick(t)
	m := launch{userData: []byte("#!/bin/bash -xe\ntrue\n/opt/aws/bin/cfn-signal -e $? --stack web --resource WebGroup --region eu-west-1\ncfn-signal --help\n")}.boot(t, onOne(t))
	m.wantVerdict(report.Success)
}

func TestAgentTellsEveryTarget(t *testing.T) {
	guesttest.Quick(t)
	image, account := onOne(t), newAccount()
	handle := account.stack.NewHandle("Ready")
	m := launch{
		account:  account,
		instance: fakeaws.InstanceConfig{Role: mayDoAll, Group: &fakeaws.Group{Name: "web-asg", Hook: "launching"}},
		userData: buildSpec(t, fmt.Sprintf(`
signal: {discover: true, handle: %q, lifecycle_hook: launching, mark_unhealthy: true}
steps: [{name: migrate, run: "echo private output; exit 3"}]
`, handle.URL(container.Endpoint))),
	}.boot(t, image)

	r := m.wantVerdict(report.Failure, "step migrate exited with status 3")
	if got := handle.Messages(); len(got) != 1 || got[0].Reason != "step migrate exited with status 3" {
		t.Errorf("the handle got %+v", got)
	}
	if state := m.Instance().Lifecycle(); state.Heartbeats == 0 || !state.Unhealthy || fmt.Sprint(state.Results) != "[ABANDON]" {
		t.Errorf("the instance is %+v", state)
	}
	if r.Unheard() || len(r.Signals) != 4 || strings.Contains(r.Text()+m.sh("journalctl"), "X-Amz-Signature") {
		t.Errorf("status says:\n%s", r.Text())
	}
}

func TestAgentUsesItsRoleOnlyForAStackThatThePlanNames(t *testing.T) {
	image := onOne(t)
	const other = "signal: {stack: other, resource: WebGroup}\n"
	for signals, l := range []launch{{defaults: other}, {userData: buildSpec(t, other)}} {
		l.account, l.instance.Role = newAccount(), mayDoAll
		stack := l.account.cloud.CreateStack(fakeaws.StackConfig{Name: "other", Resources: []fakeaws.Resource{{LogicalID: "WebGroup"}}})
		if r := l.boot(t, image).status(); len(stack.Signals()) != signals || r.Unheard() != (signals == 0) {
			t.Errorf("the other stack got %+v, and status says:\n%s", stack.Signals(), r.Text())
		}
	}
}
