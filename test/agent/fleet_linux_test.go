package agent

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

func TestFirstPlanHolds(t *testing.T) {
	r := trialOf(t, signalsWeb+`steps: [{name: a, retries: 1, run: `+fmt.Sprintf(hangsOnce, "a")+`}]`)
	agent := r.start()
	r.awaitFile("a", "started\n")
	kill(agent)
	r.reboot()
	status := r.given(signalsWeb + "steps: [{name: b, run: echo ran >b}]").want(report.Success)
	r.wantFile("b", "")
	if !strings.Contains(status.Text(), "the user data has been edited") {
		t.Errorf("status says:\n%s", status.Text())
	}
}

func TestInstanceThatCloudInitOnceSetUpIsLeftAlone(t *testing.T) {
	r := trialOf(t, signalsWeb+"steps: [{name: a, run: echo ran >a}]")
	r.write("var/lib/cloud/instances/"+r.instance.ID()+"/boot-finished", "")
	if status := r.run(); !status.Adopted || status.Verdict != report.Pending || len(r.stack.Signals()) > 0 {
		t.Errorf("the stack got %+v after\n%s", r.stack.Signals(), status.Text())
	}
	r.wantFile("a", "")
}

func TestStackThatNoLongerWaitsIsNoFailure(t *testing.T) {
	r := trialOf(t, "signal: {stack: old, resource: Group}\nallow: [a-rule-of-the-future]")
	old := r.CreateStack(fakeaws.StackConfig{Name: "old", Status: fakeaws.UpdateComplete})
	server := httptest.NewServer(r.Launch(fakeaws.InstanceConfig{Stack: old, UserData: r.instance.UserData()}))
	defer server.Close()
	r.env = fakeaws.Env(server.URL)
	for range 2 {
		if status := r.run(); status.Verdict != report.Success || status.Signals[0].Outcome != report.NotWaiting || len(old.Signals()) != 1 {
			t.Errorf("the stack got %+v after\n%s", old.Signals(), status.Text())
		}
		r.reboot()
	}
}

func TestWithNoTargetTheVerdictIsOnlyRecorded(t *testing.T) {
	r := trialOf(t, "steps: [{name: a, run: exit 1}]")
	if status := r.run(); status.Verdict != report.Failure || len(r.CallsTo(fakeaws.CloudFormation)) > 0 {
		t.Errorf("got\n%s", status.Text())
	}
}

func TestOnlyAnEarlierBootOfCloudInitMakesAnInstanceOld(t *testing.T) {
	for age, old := range map[time.Duration]bool{time.Hour: true, -time.Hour: false} {
		r := trialOf(t, "signal: {stack: web, resource: Group, timeout: 200ms}")
		// In a first boot, user data may have set the clock back before a module ran.
		for name, age := range map[string]time.Duration{"consume_data": age, "config_ssh": time.Hour} {
			semaphore := "var/lib/cloud/instances/" + r.instance.ID() + "/sem/" + name
			r.write(semaphore, "")
			r.must(os.Chtimes(filepath.Join(r.root, semaphore), time.Time{}, time.Now().Add(-age)))
		}
		r.write("run/cloud-init/enabled", "")
		r.write("run/cloud-init/.instance-id", r.instance.ID())
		if status := r.run(); status.Adopted != old || (len(r.stack.Signals()) == 0) != old {
			t.Errorf("at the age of %s the stack got %+v after\n%s", age, r.stack.Signals(), status.Text())
		}
	}
}
