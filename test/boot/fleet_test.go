package boot

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

func TestInstallingAdoptsTheMachineButNotItsClones(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		binary, err := os.ReadFile(guesttest.Binary(t))
		if err != nil {
			t.Fatal(err)
		}
		m := launch{
			noAgent:  true,
			defaults: signalsWeb,
			guest:    container.Config{Files: map[string]container.File{"/root/liftoff": {Data: binary, Mode: 0o755}}},
			userData: fault(t, "fails/script-exits-3"),
		}.boot(t, image)
		ctx := guesttest.Context(t)
		m.must(m.WaitCloudInit(ctx))
		m.sh("/root/liftoff install 2>&1 | grep Adopted")

		// Not even a plan that is added later wakes it.
		plan := buildSpec(t, signalsWeb+"steps: [{name: a, run: 'echo $INSTANCE_ID >>/srv/ran'}]")
		m.Instance().SetUserData(plan)
		m.restart()
		m.must(m.WaitCloudInit(ctx))
		if r := m.status(); !r.Adopted || len(m.stack.Signals()) > 0 {
			t.Errorf("the stack got %+v after\n%s", m.stack.Signals(), r.Text())
		}

		// The image has its parent's journal, failed script and cloud-init log.
		m.must(m.Shutdown(ctx))
		m.must(m.StartAs(ctx, m.cloud.Launch(fakeaws.InstanceConfig{Stack: m.stack, UserData: plan})))
		m.wantVerdict(report.Success)
		m.wantFile("/srv/ran", m.Instance().ID()+"\n")
	})
}

func TestFailedInstanceStaysFailedAndItsCloneStartsAfresh(t *testing.T) {
	image := onOne(t)
	userData := buildSpec(t, signalsWeb+"steps: [{name: a, run: 'echo ran >>/srv/ran; test -e /srv/mended'}]")
	m := launch{userData: userData}.boot(t, image)
	ctx := guesttest.Context(t)
	m.wantVerdict(report.Failure)
	m.sh("touch /srv/mended")
	m.restart()
	m.must(m.WaitCloudInit(ctx))
	m.wantVerdict(report.Failure, "step a")
	m.wantFile("/srv/ran", "ran\n")

	m.must(m.Shutdown(ctx))
	m.account = newAccount()
	m.must(m.StartAs(ctx, m.cloud.Launch(fakeaws.InstanceConfig{ID: "i-0c10e", Stack: m.stack, UserData: userData})))
	m.wantVerdict(report.Success)
}

func TestUserDataThatSignalsForItself(t *testing.T) {
	const script = "#!/bin/bash -e\n%s\n/opt/aws/bin/cfn-signal -e $? --stack web --resource WebGroup\n"
	start := func(t *testing.T, status fakeaws.Status, work string) machine {
		image, cloud := onOne(t), fakeaws.New(fakeaws.Config{})
		stack := cloud.CreateStack(fakeaws.StackConfig{Name: "web", Status: status, Resources: []fakeaws.Resource{{LogicalID: "WebGroup", Count: 2}}})
		return launch{
			account:  &account{cloud, stack},
			instance: fakeaws.InstanceConfig{Role: mayDoAll, Group: &fakeaws.Group{Name: "web-asg", Hook: "launching"}},
			defaults: "signal: {stack: web, resource: WebGroup, lifecycle_hook: launching}",
			userData: fmt.Appendf(nil, script, work),
		}.boot(t, image)
	}
	for name, c := range map[string]struct {
		stack   fakeaws.Status
		work    string
		verdict report.Verdict
		hook    string
	}{
		"the agent adds no SUCCESS":             {fakeaws.CreateInProgress, "true", report.Success, "CONTINUE"},
		"a scale-out is not abandoned":          {fakeaws.CreateComplete, "exec >/var/log/own.log 2>&1", report.Success, "CONTINUE"},
		"the agent sends the FAILURE it cannot": {fakeaws.CreateInProgress, "false", report.Failure, "ABANDON"},
	} {
		t.Run(name, func(t *testing.T) {
			m := start(t, c.stack, c.work)
			m.wantVerdict(c.verdict)
			if got := strings.Join(m.Instance().Lifecycle().Results, " "); got != c.hook {
				t.Errorf("the hook got %q", got)
			}
		})
	}
}
