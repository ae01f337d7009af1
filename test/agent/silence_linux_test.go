package agent

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

const hangsOnce = `"echo started >>%[1]s; [ $(wc -l <%[1]s) -gt 1 ] || sleep 600"`

func TestInterruptedStepRunsAgainOnlyWithRetriesLeft(t *testing.T) {
	for retries, verdict := range []report.Verdict{report.Failure, report.Success} {
		r := trialOf(t, signalsWeb+fmt.Sprintf(`steps: [{name: a, run: echo ran >>a}, {name: b, retries: %[2]d, run: `+hangsOnce+`}]`, "b", retries))
		agent := r.start()
		r.awaitFile("b", "started\n")
		kill(agent)
		r.reboot()
		if status := r.want(verdict); verdict == report.Failure && !strings.Contains(status.Cause, "step b was interrupted") {
			t.Errorf("the cause is %q", status.Cause)
		}
		// The verdict stands, and nothing runs or is sent again.
		r.reboot()
		r.want(verdict)
		r.wantFile("a", "ran\n")
		r.wantFile("b", strings.Repeat("started\n", retries+1))
	}
}

func TestDeadlineCountsRunningTimeAcrossBoots(t *testing.T) {
	r := trialOf(t, `
signal: {stack: web, resource: Group, timeout: 1h}
steps: [{name: a, retries: 1, run: "echo started >a; sleep 600"}]
`)
	agent := r.start()
	r.awaitFile("a", "started\n")
	r.must(agent.Process.Signal(syscall.SIGTERM))
	r.must(agent.Wait())
	r.reboot()
	// Nearly all the hour has been run, in a boot long ago by the wall clock.
	r.editJournal(`"elapsed_seconds":[\d.]+`, `"elapsed_seconds":3589`)
	r.editJournal(`"started_at":"\d+`, `"started_at":"1999`)
	r.want(report.Failure, "the deadline of 1h passed while step a was running")
}

func (r *trial) editJournal(pattern, replacement string) {
	r.t.Helper()
	name := "var/lib/liftoff/instances/" + r.instance.ID() + "/journal.json"
	edited := regexp.MustCompile(pattern).ReplaceAllString(r.read(name), replacement)
	if edited == r.read(name) {
		r.t.Fatalf("the journal has no %s", pattern)
	}
	r.write(name, edited)
}

func TestAgentThatKeepsCrashingSaysSo(t *testing.T) {
	r := trialOf(t, signalsWeb+`steps: [{name: a, retries: 99, run: "echo >>a; sleep 600"}]`)
	for crashes := range 5 {
		agent := r.start()
		r.awaitFile("a", strings.Repeat("\n", crashes+1))
		kill(agent)
	}
	r.want(report.Failure, "crashed or been killed 5 times")
}

func TestWhatTheAgentCannotReadIsAFailure(t *testing.T) {
	r := trialOf(t, signalsWeb+"steps: [{name: a, run: echo ran >a}]")
	r.instance.SetUserData([]byte(strings.Replace(string(r.instance.UserData()), `{"version":1,`, `{"version":99,"novelty":true,`, 1)))
	r.want(report.Failure, "format version 99", "newer liftoff")
	r.wantFile("a", "")

	r = newTrial(t, fakeaws.InstanceConfig{})
	r.write("etc/liftoff/agent.yaml", signalsWeb+"cheks: []\n")
	r.want(report.Failure, "/etc/liftoff/agent.yaml:2", `"checks"`)

	r = trialOf(t, signalsWeb+"steps: [{name: a, run: echo ran >a}]")
	r.write("var/lib/liftoff/instances/"+r.instance.ID()+"/journal.json", `{"version":1,"rep`)
	r.want(report.Failure, "the journal is damaged")
	r.wantFile("a", "")

	trialOf(t, signalsWeb+`parts: [{content: "#!/bin/sh\ntrue\n"}]`).want(report.Failure, "cloud-init is absent or disabled")
}

func TestUndeliveredSignalIsSentOnTheNextStartUntilItExpires(t *testing.T) {
	for _, expired := range []bool{false, true} {
		r := trialOf(t, signalsWeb)
		mend := r.Inject(fakeaws.Fault{Kind: fakeaws.Reset, Service: fakeaws.CloudFormation})
		agent := r.start()
		r.eventually("an attempt", func() bool { return len(r.CallsTo(fakeaws.CloudFormation)) > 0 })
		kill(agent)
		mend()
		r.reboot()
		if !expired {
			r.want(report.Success)
			continue
		}
		r.editJournal(`"verdict_at":"[^"]+"`, fmt.Sprintf(`"verdict_at":%q`, time.Now().Add(-13*time.Hour).Format(time.RFC3339)))
		if status := r.run(); status.Signals[0].Outcome != report.Expired || len(r.stack.Signals()) > 0 {
			t.Errorf("the stack got %+v after\n%s", r.stack.Signals(), status.Text())
		}
	}
}

func TestBlockedIMDSAndAProxyDoNotSilenceTheAgent(t *testing.T) {
	config := withRole("*")
	config.Group = &fakeaws.Group{Name: "web-asg", Hook: "launching"}
	r := newTrial(t, config)
	r.PutSecret("db", "hunter2")
	bucket := r.CreateBucket("reports")
	// The APIs' name does not resolve, so only the proxy reaches them.
	proxy := httptest.NewServer(http.Handler(r.Cloud))
	defer proxy.Close()
	r.env = append(r.env, "AWS_ENDPOINT_URL=http://aws.invalid")
	r.given(fmt.Sprintf(`
signal: {stack: web, resource: Group, lifecycle_hook: launching}
proxy: {https: %q}
report: {s3: "s3://reports/web"}
steps: [{name: a, run: "echo started >a; until [ -e go ]; do sleep 0.01; done"}]
`, proxy.URL))
	agent := r.start()
	r.awaitFile("a", "started\n")
	r.Inject(fakeaws.Fault{Kind: fakeaws.IMDSDisabled})
	r.write("go", "")
	r.must(agent.Wait())
	if status := r.want(report.Success); len(bucket.Objects()) != 1 || fmt.Sprint(r.instance.Lifecycle().Results) != "[CONTINUE]" {
		t.Errorf("the bucket has %d objects after\n%s", len(bucket.Objects()), status.Text())
	}
}

func TestWarmPoolCompletesTheHookTwice(t *testing.T) {
	for name, c := range map[string]struct {
		stopped bool
		health  string
		results string
	}{
		"left running":   {false, "good", "[CONTINUE CONTINUE]"},
		"stopped":        {true, "good", "[CONTINUE CONTINUE]"},
		"broken by then": {true, "bad", "[CONTINUE ABANDON]"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := withRole("autoscaling:*")
			config.Group = &fakeaws.Group{Name: "web-asg", Hook: "launching", WarmState: "Warmed:Stopped"}
			r := newTrial(t, config).given(`
signal: {stack: web, resource: Group, lifecycle_hook: launching}
steps: [{name: a, run: "echo ran >>a; echo good >health"}]
checks: [{command: "grep good health", timeout: 1s}]
`)
			agent := r.start()
			r.eventually("the first CONTINUE", func() bool { s := r.status(); return s.Verdict == report.Success && !s.Unheard() })
			if c.stopped {
				kill(agent)
				r.reboot()
			}
			r.write("health", c.health)
			r.instance.BeginLifecycleAction()
			if c.stopped {
				agent = r.start()
			}
			r.must(agent.Wait())
			r.reboot()
			status := r.run()
			r.wantFile("a", "ran\n")
			if got := fmt.Sprint(r.instance.Lifecycle().Results); got != c.results || len(r.stack.Signals()) != 1 || strings.Contains(status.Cause, "leaving the warm pool") != (c.health == "bad") {
				t.Errorf("the hook got %s and the stack %+v after\n%s", got, r.stack.Signals(), status.Text())
			}
		})
	}
}
