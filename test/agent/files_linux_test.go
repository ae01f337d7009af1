package agent

import (
	"fmt"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

func TestFilesAreWrittenOnceAndTheirSecretsMasked(t *testing.T) {
	t.Parallel()
	const secret = "correct-horse-battery"
	r := newTrial(t, withRole("secretsmanager:GetSecretValue")).given(signalsWeb + `
secrets: {KEY: {secretsmanager: key}, STORE: {secretsmanager: store}}
files: [{secret: KEY, path: /srv/key}, {secret: STORE, path: /srv/store}]
steps:
  - {name: change, run: "echo changed >srv/store; until [ -e go ]; do sleep 0.05; done", retries: 1}
  - {name: show, run: 'cat srv/key; echo " ${KEY:-unset}"; exit 1'}
`)
	r.PutSecret("key", secret)
	r.PutBinarySecret("store", []byte("a\x00b"))
	agent := r.start()
	r.awaitFile("srv/store", "changed\n")
	kill(agent)
	r.write("srv/key", "mine "+secret)
	r.write("go", "")

	status := r.want(report.Failure, "step show", "mine", "unset")
	if all := fmt.Sprintf("%+v %s %s", status, &r.log, r.read("var/log/liftoff/show.log")); strings.Contains(all, secret) {
		t.Errorf("the secret shows:\n%s", all)
	}
}

func TestDeniedFileNamesThePermission(t *testing.T) {
	t.Parallel()
	for permission, source := range map[string]string{
		"s3:GetObject":     `url: "s3://builds/app", sha256: ` + strings.Repeat("a", 64),
		"ssm:GetParameter": "secret: KEY",
	} {
		r := newTrial(t, withRole()).given(signalsWeb + "secrets: {KEY: {ssm: /key}}\nfiles: [{path: /srv/app, " + source + "}]\n")
		r.CreateBucket("builds").Put("app", nil)
		r.want(report.Failure, "file /srv/app", "needs "+permission)
	}
}

func TestTargetGroup(t *testing.T) {
	t.Parallel()
	const describe = "elasticloadbalancing:DescribeTargetHealth"
	begin := func(t *testing.T, action, more string) (*trial, string) {
		t.Helper()
		t.Parallel()
		r := newTrial(t, withRole(action))
		group := r.TargetGroupARN("web")
		return r.given(signalsWeb + "checks: [{target_group: \"" + group + "\"" + more + "}]\n"), group
	}
	other := fakeaws.Target{ID: "i-other", Port: 80, State: "healthy"}

	t.Run("waits for this instance", func(t *testing.T) {
		r, group := begin(t, describe, "")
		r.SetTargets(group, other)
		agent := r.start()
		r.eventually("a second question", func() bool { return len(r.CallsTo(fakeaws.LoadBalancing)) > 1 })
		r.SetTargets(group, fakeaws.Target{ID: "i-other", State: "draining"}, fakeaws.Target{ID: r.instance.ID(), Port: 80, State: "healthy"})
		r.must(agent.Wait())
		r.want(report.Success)
	})
	t.Run("unhealthy on one port", func(t *testing.T) {
		r, group := begin(t, describe, ", timeout: 1s")
		r.SetTargets(group, other, fakeaws.Target{ID: r.instance.ID(), Port: 81, State: "unhealthy", Reason: "Target.Timeout"}, fakeaws.Target{ID: r.instance.ID(), Port: 80, State: "healthy"})
		r.want(report.Failure, group, "unhealthy on port 81 (Target.Timeout)")
	})
	t.Run("denied", func(t *testing.T) {
		r, group := begin(t, "s3:*", "")
		r.SetTargets(group)
		r.want(report.Failure, "cannot hold", "needs "+describe)
	})
	t.Run("unknown", func(t *testing.T) {
		r, _ := begin(t, describe, "")
		r.want(report.Failure, "cannot hold", "TargetGroupNotFound")
	})
}
