package boot

import (
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
)

// hidesCfnInit runs a cfn-init that fails, and ends with the line that it is given.
func hidesCfnInit(lastLine string) launch {
	return launch{defaults: signalsWeb, userData: []byte(`#!/bin/bash
cat >/srv/metadata.json <<'END'
{"AWS::CloudFormation::Init": {"config": {"commands": {
  "1_prepare": {"command": "true"},
  "2_migrate": {"command": "echo no database; exit 3"}}}}}
END
/opt/aws/bin/cfn-init /srv/metadata.json
` + lastLine + "\n")}
}

func TestHiddenCfnInitFailureIsTheCauseAndNotAClones(t *testing.T) {
	builder := hidesCfnInit("echo all done").boot(t, onOne(t))
	r := builder.wantVerdict(report.Failure, "in config config at command 2_migrate: exited with status 3; last output: no database")
	final, command := r.Entry(report.Stage, "final"), r.Entry(report.Command, "config/1_prepare")
	if r.Rule != "cfn-init-failed" || command.State != report.Done || command.Start < final.Start || command.End > r.Elapsed {
		t.Errorf("got\n%s", r.Text())
	}

	clone := builder.clone(launch{userData: []byte("#!/bin/sh\ntrue\n")})
	if r := clone.wantVerdict(report.Success); strings.Contains(r.Text(), "migrate") {
		t.Errorf("the clone has\n%s", r.Text())
	}
}

func TestCfnInitIsNamedBeforeTheScriptsOwnSignalWithoutCloudInit(t *testing.T) {
	l := hidesCfnInit("/opt/aws/bin/cfn-signal -e $? --stack web --resource WebGroup --id script")
	l.guest.Files = map[string]container.File{"/etc/cloud/cloud-init.disabled": {}}
	m := l.boot(t, onOne(t))
	r := m.status()
	if r.Rule != "cfn-init-failed" || r.Entry(report.Command, "config/2_migrate").State != report.Failed || !strings.Contains(r.Text(), "also: a script signalled FAILURE") {
		t.Errorf("got\n%s", r.Text())
	}
}

func TestCfnInitThatRebootsIsNoFailure(t *testing.T) {
	m := launch{userData: buildSpec(t, signalsWeb+`
files:
  - path: /srv/metadata.json
    content: '{"AWS::CloudFormation::Init": {"config": {"commands": {"kernel": {"test": "test ! -e /srv/done", "command": "touch /srv/done; reboot; sleep 60"}}}}}'
steps: [{name: init, retries: 1, run: /opt/aws/bin/cfn-init /srv/metadata.json}]
`)}.boot(t, onOne(t))
	r := m.wantVerdict(report.Success)
	if command := r.Entry(report.Command, "config/kernel"); command.State != report.Skipped || command.Attempts != 2 {
		t.Errorf("got\n%s", r.Text())
	}
}
