package agent

import (
	"fmt"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

func TestCauseLeavesBeforeTheSignal(t *testing.T) {
	for _, logTail := range []bool{false, true} {
		r := newTrial(t, withRole("*"))
		bucket, group, handle := r.CreateBucket("reports"), r.CreateLogGroup("/boot/web"), r.stack.NewHandle("Ready")
		r.write("dev/console", "")
		r.given(fmt.Sprintf(`
signal: {stack: web, resource: Group, handle: %q}
report: {s3: "s3://reports/web", log_group: /boot/web, log_tail: %v}
steps: [{name: migrate, run: "echo no database; exit 3"}]
`, handle.URL(r.url), logTail)).want(report.Failure)

		calls := r.Calls()
		if last := calls[len(calls)-2:]; last[0].Service != fakeaws.WaitHandle || last[1].Service != fakeaws.CloudFormation {
			t.Errorf("the last calls were %+v", last)
		}
		for place, c := range map[string]struct {
			text    string
			hasTail bool
		}{
			"S3":      {fmt.Sprintf("%s", bucket.Objects()), true},
			"Logs":    {fmt.Sprint(group.Events()), true},
			"console": {r.read("dev/console"), logTail},
			"log":     {r.log.String(), logTail},
			"handle":  {handle.Messages()[0].Reason, logTail},
		} {
			if !strings.Contains(c.text, "step migrate exited with status 3") || strings.Contains(c.text, "no database") != c.hasTail {
				t.Errorf("with log_tail %v, the %s has %q", logTail, place, c.text)
			}
		}
	}
}

func TestFailingStoreDoesNotChangeTheVerdict(t *testing.T) {
	t.Parallel()
	r := newTrial(t, withRole("s3:*"))
	bucket := r.CreateBucket("reports")
	mend := r.Inject(fakeaws.Fault{Kind: fakeaws.Reset, Service: fakeaws.S3})
	agent := r.given(signalsWeb + `report: {s3: "s3://reports/web", log_group: /boot/web}`).start()
	// The signal does not wait for the store, which is tried on after it.
	r.eventually("the signal", func() bool { return len(r.stack.Signals()) > 0 })
	mend()
	r.must(agent.Wait())
	if status := r.want(report.Success); len(bucket.Objects()) != 1 || len(status.Notes) != 1 || !strings.Contains(status.Notes[0], "logs:") {
		t.Errorf("the bucket has %d objects after\n%s", len(bucket.Objects()), status.Text())
	}
}

func TestSecretGoesOnlyToStepsThatNameIt(t *testing.T) {
	const spec = signalsWeb + `
secrets: {DB: {secretsmanager: prod/db, key: password}, UNUSED: {ssm: /absent}}
steps:
  - {name: named, secrets: [DB], run: 'echo "$DB" >config'}
  - {name: other, run: 'echo "${DB-unset}" >other; cat config; false'}
`
	r := newTrial(t, withRole("secretsmanager:GetSecretValue"))
	r.PutSecret("prod/db", `{"password": "hunter2"}`)
	r.given(spec).want(report.Failure, "last output: ***")
	r.wantFile("config", "hunter2\n")
	r.wantFile("other", "unset\n")

	r = newTrial(t, withRole())
	r.PutSecret("prod/db", `{"password": "hunter2"}`)
	r.given(spec).want(report.Failure, "secret DB", "secretsmanager:GetSecretValue")
	r.wantFile("config", "")
}
