package agent

import (
	"fmt"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

func TestMemberOfAJSONSecretIsMasked(t *testing.T) {
	r := newTrial(t, withRole("*"))
	r.PutSecret("db", `{"username":"app","password":"S3CRET\u0026PW","replicas":[{"token":"N3STEDPW"}]}`)
	status := r.given(signalsWeb+`
secrets: {DB: {secretsmanager: db}}
steps: [{name: a, secrets: [DB], run: "set -x; false app 'S3CRET&PW' N3STEDPW"}]
`).want(report.Failure, "false app")
	if text := status.Text(); strings.Contains(text, "S3CRET") || strings.Contains(text, "N3STED") {
		t.Error(text)
	}
}

func TestCauseNamesOnlyTheProgramOfACheck(t *testing.T) {
	status := trialOf(t, signalsWeb+`checks: [{command: "PW=S3CRET false -pS3CRET", timeout: 100ms}]`).want(report.Failure, "check 1 (false)")
	if strings.Contains(status.Summary, "S3CRET") {
		t.Error(status.Summary)
	}
}

func TestDownloadCountsTowardsTheDeadline(t *testing.T) {
	r := trialOf(t, signalsWeb+"steps: [{name: a, run: sleep 5}]")
	r.write(journal.DownloadSeconds, "120\n")
	r.want(report.Failure, "the deadline of 2m")
}

// pooled is an instance on its way into a warm pool. Its step waits for the file "go".
func pooled(t *testing.T) *trial {
	t.Helper()
	t.Parallel()
	config := withRole("autoscaling:*")
	config.Group = &fakeaws.Group{Name: "web-asg", Hook: "launching", WarmState: "Warmed:Running"}
	return newTrial(t, config).given(`
signal: {lifecycle_hook: launching}
steps: [{name: a, run: "echo good >health; until [ -e go ]; do sleep 0.01; done"}]
checks: [{command: "grep good health", timeout: 200ms}]
`)
}

func (r *trial) wantHookResults(want string) {
	r.t.Helper()
	if got := fmt.Sprint(r.instance.Lifecycle().Results); got != want {
		r.t.Errorf("the hook got %s, want %s, after\n%s", got, want, r.status().Text())
	}
}

func TestContinueOwedToThePoolDoesNotSkipTheChecks(t *testing.T) {
	t.Parallel()
	for name, stopped := range map[string]bool{"stopped": true, "left running": false} {
		t.Run(name, func(t *testing.T) {
			r := pooled(t)
			r.write("go", "")
			mend := r.Inject(fakeaws.Fault{Kind: fakeaws.Reset, Action: "CompleteLifecycleAction"})
			agent := r.start()
			r.eventually("the verdict", func() bool { return r.status().Verdict == report.Success })
			if stopped {
				kill(agent)
				r.reboot()
			}
			r.write("health", "bad")
			r.instance.BeginLifecycleAction()
			if stopped {
				mend()
				agent = r.start()
			} else {
				r.eventually("the checks", func() bool { return strings.Contains(r.read("run/liftoff/journal.json"), "on leaving the warm pool") })
				mend()
			}
			r.must(agent.Wait())
			r.wantHookResults("[ABANDON]")
		})
	}
}

func TestWarmPoolIsLeftWithIMDSBlocked(t *testing.T) {
	r := pooled(t)
	agent := r.start()
	r.awaitFile("health", "good\n")
	r.Inject(fakeaws.Fault{Kind: fakeaws.IMDSDisabled})
	r.write("go", "")
	r.eventually("the first CONTINUE", func() bool { return len(r.instance.Lifecycle().Results) > 0 })
	r.instance.BeginLifecycleAction()
	r.must(agent.Wait())
	r.wantHookResults("[CONTINUE CONTINUE]")
}
