package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/initrecord"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// initMetadata fails in the set default until there is a file named database.
const initMetadata = `{"AWS::CloudFormation::Init": {
  "configSets": {"default": ["base", "app"], "other": ["base"], "hangs": ["slow"], "leaks": ["leak"]},
  "base": {"commands": {"a": {"command": "true"}, "b": {"command": "false", "test": "false"}, "c": {"command": "false", "ignoreErrors": true}}},
  "app": {"commands": {"migrate": {"command": "test -e database || { echo no database; exit 3; }"}}},
  "slow": {"commands": {"nap": {"command": "test -e awake || { echo >asleep; while test -e asleep -a ! -e awake; do sleep .05; done; }"}}},
  "leak": {"commands": {"show": {"command": "echo \"is $DB\"; false"}}}}}`

// withInit gives the trial a program ./init, which is cfn-init with that metadata.
func (r *trial) withInit() *trial {
	r.write("metadata.json", initMetadata)
	r.write("init", fmt.Sprintf("#!/bin/sh\nexec '%s' cfn-init --root '%s' \"$@\" metadata.json\n", guesttest.Binary(r.t), r.root))
	r.must(os.Chmod(filepath.Join(r.root, "init"), 0o700))
	return r
}

func (r *trial) failInit() {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), "./init")
	if cmd.Dir, cmd.Env = r.root, r.env; cmd.Run() == nil {
		r.t.Fatal("cfn-init has succeeded")
	}
}

func rows(r report.Report) string {
	var all []string
	for _, entry := range r.Timeline {
		if entry.Kind != report.Stage {
			all = append(all, fmt.Sprintf("%s %s %d", entry.Label(), entry.State, entry.Attempts))
		}
	}
	return strings.Join(all, ", ")
}

func TestCfnInitAndTheVerdict(t *testing.T) {
	const migrate = "cfn-init failed in config app at command migrate: exited with status 3"
	for name, c := range map[string]struct{ spec, rule, cause, note, rows string }{
		"a status that is passed on": {`steps: [{name: a, run: ./init}]`, "cfn-init-failed", migrate + "; last output: no database", "also: step a exited with status 1",
			"step a failed 1, config base done 1, command base/a done 1, command base/b skipped 1, command base/c done 1, config app failed 1, command app/migrate failed 1"},
		"a hidden status":                          {`steps: [{name: a, run: "./init || true"}, {name: b, run: "true"}]`, "cfn-init-failed", migrate, "", "command app/migrate failed 1, step b done 1"},
		"a later step's failure":                   {`steps: [{name: a, run: "./init || true"}, {name: b, run: "false"}]`, "cfn-init-failed", migrate, "also: step b", ""},
		"the success of another set":               {`steps: [{name: a, run: "./init || ./init -c other"}]`, "cfn-init-failed", migrate, "", ""},
		"a set that does not exist":                {`steps: [{name: a, run: "./init -c nope || true"}]`, "cfn-init-failed", "nope", "", ""},
		"a kill that a script hides":               {`steps: [{name: a, run: "./init -c hangs & until test -e asleep; do sleep .01; done; kill -9 $!; wait $! || true"}]`, "cfn-init-failed", "cfn-init was killed in config slow at command nap", "", "command slow/nap stopped 1"},
		"a sibling that ends the run":              {`steps: [{name: a, run: ./init -c hangs}, {name: b, needs: [], run: "until test -e asleep; do sleep .01; done; exit 7"}]`, "step-failed", "step b exited with status 7; cfn-init ", "", ""},
		"an allowed failure that a step passes on": {"allow: [cfn-init-failed]\nsteps: [{name: a, run: ./init}]", "step-failed", "step a", "allowed: " + migrate, ""},

		"a healthy run":           {`steps: [{name: a, run: "touch database; ./init"}]`, "", "", "", "config app done 1"},
		"a retry in the script":   {`steps: [{name: a, run: "until ./init; do touch database; done"}]`, "", "", "a later run got past this: " + migrate, "command app/migrate done 2"},
		"a retry in a later step": {`steps: [{name: a, run: "./init || true"}, {name: b, run: "touch database; ./init"}]`, "", "", "got past", ""},
		"a flag that is tried":    {`steps: [{name: a, run: "./init --new-flag || ./init -c other"}]`, "", "", "", ""},
		"an allowed failure":      {"allow: [cfn-init-failed]\nsteps: [{name: a, run: ./init || true}]", "", "", "allowed: " + migrate, ""},
		"a hook's run":            {`steps: [{name: a, run: "CFN_NEW_METADATA={} ./init || true"}]`, "", "", "", "step a done 1"},
	} {
		t.Run(name, func(t *testing.T) {
			verdict := report.Success
			if c.rule != "" {
				verdict = report.Failure
			}
			r := trialOf(t, signalsWeb+c.spec).withInit()
			status := r.want(verdict, c.cause)
			if status.Rule != c.rule || !strings.Contains(strings.Join(status.Notes, "\n"), c.note) || !strings.Contains(rows(status), c.rows) {
				t.Errorf("got %s in\n%s", rows(status), status.Text())
			}
		})
	}
}

func TestCfnInitOutputGoesWhereLogTailsGo(t *testing.T) {
	for _, logTail := range []bool{false, true} {
		r := newTrial(t, withRole("*")).withInit()
		bucket, handle := r.CreateBucket("reports"), r.stack.NewHandle("Ready")
		r.PutSecret("prod/db", "hunter2")
		r.write("dev/console", "")
		r.given(fmt.Sprintf(`
signal: {stack: web, resource: Group, handle: %q}
report: {s3: "s3://reports/web", log_tail: %v}
secrets: {DB: {secretsmanager: prod/db}}
steps: [{name: a, secrets: [DB], run: ./init -c leaks || true}]
`, handle.URL(r.url), logTail)).want(report.Failure, "last output: is ***")

		stored := fmt.Sprintf("%s", bucket.Objects())
		for place, text := range map[string]string{"S3": stored, "console": r.read("dev/console"), "log": r.log.String(), "handle": handle.Messages()[0].Reason} {
			if !strings.Contains(text, "config leak at command show") || strings.Contains(text, "is ***") != (logTail || place == "S3") {
				t.Errorf("with log_tail %v, the %s has %q", logTail, place, text)
			}
		}
		if all := stored + r.read(journal.StoredAt(r.instance.ID())); strings.Contains(all, "hunter2") {
			t.Errorf("the secret is in %s", all)
		}
	}
}

func TestCfnInitAcrossAReboot(t *testing.T) {
	for name, c := range map[string]struct {
		steps   string
		verdict report.Verdict
		cause   string
	}{
		"a hidden failure is remembered": {`{name: a, run: ./init || true}, {name: b, retries: 1, run: ./init -c hangs}`, report.Failure, "config app at command migrate"},
		"a run that is cut off is not":   {`{name: b, retries: 1, run: "test -e awake || ./init -c hangs"}`, report.Success, ""},
	} {
		t.Run(name, func(t *testing.T) {
			guesttest.Slow(t)
			r := trialOf(t, signalsWeb+"steps: ["+c.steps+"]").withInit()
			agent := r.start()
			r.eventually("the nap is on the timeline", func() bool { return strings.Contains(rows(r.status()), "slow/nap running") })
			// As in a power cut, the agent sees nothing end.
			kill(agent)
			r.reboot()
			r.write("awake", "")
			if status := r.want(c.verdict, c.cause); !strings.Contains(status.Text(), "a reboot cut cfn-init off at command slow/nap") {
				t.Errorf("got\n%s", status.Text())
			}
		})
	}
}

func TestOtherRunsOfCfnInitLeaveTheVerdictAlone(t *testing.T) {
	r := trialOf(t, signalsWeb).withInit()
	// An image's builder has failed, and its disk has been booted as this instance.
	r.write("run/cloud-init/.instance-id", "i-builder\n")
	r.failInit()
	r.reboot()
	before := r.want(report.Success).Text()

	r.failInit()
	if after := r.want(report.Success).Text(); after != before || strings.Contains(after, "config") {
		t.Errorf("got\n%s\nand then\n%s", before, after)
	}

	r.must(r.command("clean").Run())
	left, _ := filepath.Glob(filepath.Join(r.root, journal.InstancesDir, "*", "cfn-*"))
	if h, _ := host.At(r.root); len(left) > 0 || len(initrecord.Runs(h)) > 0 {
		t.Errorf("clean has left %v and %v", left, initrecord.Runs(h))
	}
}

func TestHookIsShownBesideTheVerdict(t *testing.T) {
	r := newTrial(t, withRole("*")).withInit()
	bucket, group := r.CreateBucket("reports"), r.CreateLogGroup("/boot/web")
	r.write("etc/liftoff/agent.yaml", "report: {log_group: /boot/web}")
	r.given(signalsWeb + `report: {s3: "s3://reports/web"}`).want(report.Success)
	boot := string(bucket.Objects()["web/"+r.instance.ID()+".json"])

	h, err := host.At(r.root)
	r.must(err)
	hooks := initrecord.Hooks{Host: h, AWS: awsapi.Config{Endpoint: r.url, MetadataEndpoint: r.url}}
	r.env = append(r.env, "CFN_NEW_METADATA={}", "AWS_REGION=eu-west-1")
	for range 3 {
		run := initrecord.HookRun{Name: "reload", Started: time.Now(), Failure: "exited with status 1", Output: "Command migrate failed"}
		r.failInit()
		r.must(errors.Join(hooks.Record(t.Context(), run), hooks.Send(t.Context())))
	}
	if events := group.Events(); len(events) != 2 || string(bucket.Objects()["web/"+r.instance.ID()+".json"]) != boot {
		t.Errorf("the stores have %v and %s", events, bucket.Objects())
	}

	status := func(args ...string) (text string, shown struct {
		Verdict report.Verdict
		Hooks   json.RawMessage
	}) {
		for _, more := range [][]string{{"--json"}, nil} {
			cmd := exec.CommandContext(t.Context(), guesttest.Binary(t), append(append([]string{"status"}, args...), more...)...)
			cmd.Env, cmd.Stderr = r.env, &r.log
			out, err := cmd.Output()
			if r.must(err); more != nil {
				r.must(json.Unmarshal(out, &shown))
			}
			text = string(out)
		}
		return text, shown
	}
	places := [][]string{{"--root", r.root}, {"--from", "s3://reports/web"}, {"--from", "/boot/web"}, {"--from", "s3://reports/web", "--instance", r.instance.ID()}}
	for _, args := range places {
		text, shown := status(args...)
		if shown.Verdict != report.Success || !strings.Contains(string(shown.Hooks), "no database") ||
			!strings.Contains(text, "hook reload: failed") || !strings.Contains(text, "in config app at command migrate") {
			t.Errorf("%v shows %s and\n%s", args, shown, text)
		}
	}

	r.must(hooks.Record(t.Context(), initrecord.HookRun{Name: "reload", Started: time.Now()}))
	for _, args := range places {
		if text, _ := status(args...); !strings.Contains(text, "hook reload: done") {
			t.Errorf("after the recovery, %v shows\n%s", args, text)
		}
	}
	if calls := r.CallsTo(fakeaws.CloudFormation); len(calls) != 1 {
		t.Errorf("the stack got %+v", calls)
	}
}
