package boot

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/cdk"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// rehearsed is what --json prints, and the files that the boot wrote.
type rehearsed struct {
	rehearse.Result

	kept string
}

func rehearseForResult(t *testing.T, dir, args string, status int) rehearsed {
	t.Helper()
	r := rehearsed{kept: filepath.Join(t.TempDir(), "kept")}
	cmd := rehearsal(t, dir, args+` --json --keep "$KEPT"`)
	var progress bytes.Buffer
	cmd.Env, cmd.Stderr = append(cmd.Env, "KEPT="+r.kept), &progress
	out, _ := cmd.Output()
	if err := json.Unmarshal(out, &r.Result); err != nil || cmd.ProcessState.ExitCode() != status {
		t.Fatalf("want status %d, got %d (%v):\n%s%s", status, cmd.ProcessState.ExitCode(), err, &progress, out)
	}
	return r
}

func (r rehearsed) wantFile(t *testing.T, name, words string) {
	t.Helper()
	if got, err := os.ReadFile(filepath.Join(r.kept, "files", name)); err != nil || !strings.Contains(string(got), words) {
		t.Errorf("want %q in %s, got %q (%v)", words, name, got, err)
	}
}

func callsOf(stubs []rehearse.Stub) (calls []string) {
	for _, stub := range stubs {
		for _, arguments := range stub.Calls {
			calls = append(calls, stub.Command+" "+strings.Join(arguments, "|"))
		}
	}
	return calls
}

func TestPublishedTemplatesWithInitRehearse(t *testing.T) {
	t.Parallel()
	const (
		corpus = repo + "/../shared/corpus/templates"
		// Debian has no yum, and so gets no httpd from it.
		httpd = " --stub yum --stub httpd.service"
		// The package comes from the internet.
		cloudWatch = "/opt/aws/amazon-cloudwatch-agent/bin/amazon-cloudwatch-agent-ctl"
		// It asks a load balancer, with the AWS CLI, until that answers InService.
		health = " --skip-step verify_instance_health/ELBHealthCheck"
		page   = "/var/www/html/index.html"
	)
	cases := []struct {
		args string
		// cause is empty for SUCCESS.
		cause, file, content, call string
	}{
		{args: "InstanceWithCfnInit.yaml" + httpd, file: page, content: "Congratulations", call: "httpd.service start"},
		// Unlike its twin, this one never calls cfn-init.
		{args: "InstanceWithCfnInit.json"},
		{args: "AutoScalingMultiAZWithNotifications.yaml" + httpd, file: page, content: "cloudformation-examples-us-east-1/", call: "yum -y|install|httpd"},
		{args: "AutoScalingRollingUpdates.yaml" + httpd + health, file: page, content: "Version: 1.0", call: "yum install|-y|aws-cfn-bootstrap"},
		{args: "AutoScalingRollingUpdates.json" + httpd + health, file: page, content: "Version: 1.0", call: "httpd.service start"},
		// Its cfn-hup.conf is joined with spaces for newlines, so cfn-hup cannot start, and bash -e never reaches cfn-signal.
		{args: "ELBStickinessSample.yaml --resource EC2Instance1" + httpd, cause: "service cfn-hup", file: "/etc/cfn/cfn-hup.conf", content: "[main] stack="},
		{args: "ELBStickinessSample.yaml --resource EC2Instance2" + httpd, cause: "service cfn-hup", file: page, content: "Congratulations"},
		{args: "ec2_with_waitcondition_template.yaml"},
		{args: "ubuntu.yaml --stub " + cloudWatch, file: "/etc/cfn/cfn-hup.conf", content: "interval=1", call: cloudWatch + " -a|stop"},

		{args: "InstanceWithCfnInit.yaml", cause: "has no yum, and --stub yum gets past that"},
		{args: "AutoScalingRollingUpdates.yaml --timeout 30s" + httpd, cause: "has no aws, and" + health + " gets past that"},
	}
	names, _ := filepath.Glob(corpus + "/*")
	if len(names) == 0 {
		t.Skip("the corpus of published templates is not beside this checkout")
	}
	for _, name := range names {
		data, err := os.ReadFile(name)
		text := string(textfile.Decode(data))
		if err != nil || strings.Contains(text, "AWS::CloudFormation::Init") && !strings.Contains(text, "cfn-init.exe") && !strings.Contains(fmt.Sprint(cases), "{"+filepath.Base(name)+" ") {
			t.Errorf("%s is not rehearsed (%v)", name, err)
		}
	}
	for _, c := range cases {
		t.Run(c.args, func(t *testing.T) {
			t.Parallel()
			r := rehearseForResult(t, corpus, c.args, min(len(c.cause), 1))
			if !strings.Contains(r.Cause, c.cause) || (r.Lack != nil) != strings.Contains(c.cause, "gets past") || strings.Contains(fmt.Sprint(r.Notes), "the boot is broken") {
				t.Errorf("the cause is %q, with the notes %q", r.Cause, r.Notes)
			}
			if c.file != "" {
				r.wantFile(t, c.file, c.content)
			}
			if calls := callsOf(r.Stubbed); c.call != "" && !slices.Contains(calls, c.call) {
				t.Errorf("%q is not among %q", c.call, calls)
			}
		})
	}
}

func TestTheCDKsInitRehearses(t *testing.T) {
	t.Parallel()
	guesttest.Image(t, container.Debian12)
	const app, args = "testdata/cdk/init.js", ". --image al2023-like --stub yum"
	rehearseApp := func(t *testing.T, status int, env ...string) rehearsed {
		t.Helper()
		return rehearseForResult(t, cdk.Synthesize(t, app, env...), args, status)
	}
	t.Run("sound", func(t *testing.T) {
		r := rehearseApp(t, 0)
		r.wantFile(t, "/srv/shop/index.html", "hello from us-east-1\n")
		r.wantFile(t, "/srv/shop/settings.json", `{"port": 8080, "stack": "Web"}`)
		r.wantFile(t, "/srv/shop/app.js", "CloudFormationInit")
		r.wantFile(t, "/srv/shop/two words", "")
		r.wantFile(t, "/etc/passwd", "shop:")
		r.wantFile(t, "../journal.log", "Started shop.service")
		if calls := callsOf(r.Stubbed); !slices.Contains(calls, "yum -y|install|jq") {
			t.Errorf("the calls are %q", calls)
		}
	})
	// The CDK's script exits 0 whatever cfn-init does.
	t.Run("broken", func(t *testing.T) {
		if r := rehearseApp(t, 1, "CHECK=echo no database; exit 3"); !strings.Contains(r.Cause, "config serve at command 000") || !strings.HasSuffix(r.Cause, "no database") || r.Lack != nil {
			t.Errorf("the cause is %q", r.Cause)
		}
	})
}

const watchedTemplate = `Resources:
  Web:
    Type: AWS::EC2::Instance
    CreationPolicy: {ResourceSignal: {Count: 1}}
    Metadata:
      AWS::CloudFormation::Init:
        config:
          files:
            /etc/app.conf: {content: first}
            /etc/cfn/cfn-hup.conf: {content: !Sub "[main]\nstack=${AWS::StackId}\nregion=${AWS::Region}\n"}
            /etc/cfn/hooks.conf:
              content: !Sub "[reload]\ntriggers=post.update\npath=Resources.Web.Metadata.AWS::CloudFormation::Init\naction=cfn-init -s ${AWS::StackName} -r Web\n"
          commands:
            check: {command: "true"}
          services:
            systemd:
              app: {ensureRunning: true, files: [/etc/app.conf]}
              cfn-hup: {ensureRunning: true}
    Properties:
      UserData:
        Fn::Base64: !Sub |
          #!/bin/sh
          cfn-init -s ${AWS::StackName} -r Web
          cfn-signal -e $? --stack ${AWS::StackName} --resource Web
`

func TestRehearsingAnUpdate(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		// both edits each template, and newer the second alone.
		both, newer []string
		status      int
		hook        report.State
		calls, note string
	}{
		"a changed file restarts its service once": {newer: []string{"first", "second"}, hook: report.Done, calls: "[app.service reload]"},
		"a hook fails":    {newer: []string{`"true"`, `"exit 3"`}, status: 1, hook: report.Failed, calls: "[]"},
		"no hook watches": {newer: []string{"    Metadata:\n", "    Metadata:\n      Other: 1\n"}, calls: "[]", note: "no hook ran"},
		"no cfn-hup":      {both: []string{"cfn-hup: {ensureRunning: true}", ""}, newer: []string{"first", "second"}, calls: "[]", note: "cfn-hup is not running"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, old := t.TempDir(), strings.NewReplacer(c.both...).Replace(watchedTemplate)
			for file, text := range map[string]string{"old.yaml": old, "new.yaml": strings.NewReplacer(c.newer...).Replace(old)} {
				if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			r := rehearseForResult(t, dir, "old.yaml --standalone --stub app.service --update new.yaml", c.status)
			var hook report.State
			for _, ran := range r.Update.Hooks {
				hook += ran.State
			}
			if r.Verdict != report.Success || fmt.Sprint(r.Update.Changed) != "[Web]" || hook != c.hook ||
				fmt.Sprint(callsOf(r.Update.Stubbed)) != c.calls || !strings.Contains(fmt.Sprint(r.Update.Notes), c.note) {
				t.Errorf("got %s and %+v", r.Verdict, r.Update)
			}
			r.wantFile(t, "/etc/app.conf", map[bool]string{true: "second", false: "first"}[c.hook == report.Done])
		})
	}
}

func TestRehearsingWithStubsAndASkippedStep(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	// The guest has no route to the metadata address, and the step ends before any call unless that is rewritten.
	const spec = `version: 1
steps:
- {name: skipped, run: 'false', reboot: true}
- {name: stubs, user: nobody, run: 'yum install "a b" "" && /usr/bin/yum && "/opt/my app/ctl" -x && tar c'}
- name: asks
  run: |
    url=http://169.254.169.254/latest/meta-data/instance-id
    case $url in http://127.0.0.1:*) curl -sf "$url" >/srv/id ;; *) exit 1 ;; esac
`
	if err := os.WriteFile(filepath.Join(dir, "spec.yaml"), []byte(spec), 0o600); err != nil {
		t.Fatal(err)
	}
	r := rehearseForResult(t, dir, `spec.yaml --standalone --skip-step skipped --stub yum --stub "/opt/my app/ctl" --stub tar --stub idle`, 0)
	want := []string{"yum install|a b|", "yum ", "/opt/my app/ctl -x", "tar c"}
	if calls := callsOf(r.Stubbed); !slices.Equal(calls, want) || len(r.Stubbed) != 4 || fmt.Sprint(r.Skipped) != "[skipped]" {
		t.Errorf("stubbed %q, skipped %q", r.Stubbed, r.Skipped)
	}
	r.wantFile(t, "/srv/id", r.Instance)
}
