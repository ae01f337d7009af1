package boot

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/cfnhup"
	"github.com/liftoff/liftoff/internal/instance/cfnlog"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

const (
	runCFNInit = "/opt/aws/bin/cfn-init -v --stack web --resource Web --region eu-west-1"

	// appUnit writes down each of its starts, with the file that it has read.
	appUnit = "[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/bin/sh -c 'cat /etc/app.conf >>/srv/starts'\n"
)

// hupSetup is one of the ways in which templates run cfn-hup.
type hupSetup struct {
	// manager lists the services. The default is systemd.
	manager string
	// file and content are a unit. With neither, liftoff's own unit serves.
	file, content string
}

var hupSetups = map[string]hupSetup{
	"sysvinit": {manager: "sysvinit"},
	"systemd":  {},
	"simple": {
		file:    "/lib/systemd/system/cfn-hup.service",
		content: "[Service]\nType=simple\nExecStart=/opt/aws/bin/cfn-hup\nRestart=always\n[Install]\nWantedBy=multi-user.target\n",
	},
	"forking": {
		file:    "/etc/systemd/system/cfn-hup.service",
		content: "[Service]\nType=forking\nPIDFile=/run/cfn-hup.pid\nExecStart=/opt/aws/bin/cfn-hup\n[Install]\nWantedBy=multi-user.target\n",
	},
	"wrapped": {
		file:    "/etc/systemd/system/cfn-hup.service",
		content: "[Service]\nExecStart=/bin/sh -c '/opt/aws/bin/cfn-hup -v; echo ended'\n[Install]\nWantedBy=multi-user.target\n",
	},
}

// metadata lists cfn-hup before the app, so that a hook which did not outlive cfn-hup's
// restart would never come to the app's.
func (s hupSetup) metadata(appConf string, interval int) string {
	return fmt.Sprintf(`{"AWS::CloudFormation::Init": {"config": {
		"files": {
			"/etc/app.conf": {"content": %q},
			"/etc/systemd/system/app.service": {"content": %q},
			"/etc/cfn/cfn-hup.conf": {"content": "[main]\nstack=web\nregion=eu-west-1\ninterval=%d\n", "mode": "000400"},
			"/etc/cfn/hooks.d/reload.conf": {"content": "[reload]\ntriggers=post.update\npath=Resources.Web.Metadata.AWS::CloudFormation::Init\naction=%s\nrunas=root\n"},
			%q: {"content": %q}},
		"commands": {"reload": {"command": "systemctl daemon-reload"}},
		"services": {%q: {
			"cfn-hup": {"enabled": true, "ensureRunning": true, "files": ["/etc/cfn/cfn-hup.conf", "/etc/cfn/hooks.d/reload.conf"]},
			"app": {"ensureRunning": true, "files": ["/etc/app.conf"]}}}}}}`,
		appConf+"\n", appUnit, interval, runCFNInit, cmp.Or(s.file, "/srv/unused"), cmp.Or(s.content, "unused"), cmp.Or(s.manager, "systemd"))
}

// bootWithHelpers runs a script as user data, and returns after cfn-hup's first poll.
func bootWithHelpers(t *testing.T, image container.Image, metadata, script string) machine {
	t.Helper()
	l := judged("#!/bin/sh -e\n" + script + "\n")
	l.account = newAccount()
	l.account.stack.SetMetadata("Web", metadata)
	m := l.boot(t, image)
	t.Cleanup(func() {
		if log, _ := m.ReadFile(cfnlog.Hup); t.Failed() {
			t.Logf("%s:\n%s", cfnlog.Hup, log)
		}
	})
	m.wantVerdict(report.Success)
	m.awaitPolls(1)
	return m
}

func (m machine) awaitPolls(count int) {
	m.t.Helper()
	m.sh(fmt.Sprintf(`timeout 60 sh -c 'until [ "$(grep -c "Poll finished" %s)" -ge %d ]; do sleep 0.05; done'`, cfnlog.Hup, count))
}

// pollNow waits until the log tells of a total of polls.
func (m machine) pollNow(total int) {
	m.t.Helper()
	m.sh("kill -USR1 $(cat " + cfnhup.PIDFile + ")")
	m.awaitPolls(total)
}

func (m machine) wantHupLog(text string, times int) {
	m.t.Helper()
	if log := m.sh("cat " + cfnlog.Hup); strings.Count(log, text) != times {
		m.t.Errorf("want %q %d times in the log", text, times)
	}
}

func TestChangedFileReachesTheGuestAndRestartsItsServiceOnce(t *testing.T) {
	t.Parallel()
	for name, setup := range hupSetups {
		t.Run(name, func(t *testing.T) {
			m := bootWithHelpers(t, onOne(t), setup.metadata("one", 15), runCFNInit)
			m.stack.SetMetadata("Web", setup.metadata("two", 15))
			m.pollNow(2)
			m.pollNow(3)
			m.wantFile("/srv/starts", "one\ntwo\n")
			m.wantHupLog("Watching stack", 1)

			// This hook restarts cfn-hup too, and the new daemon polls at once.
			m.stack.SetMetadata("Web", setup.metadata("three", 20))
			m.pollNow(5)
			m.pollNow(6)
			m.wantFile("/srv/starts", "one\ntwo\nthree\n")
			m.wantHupLog("Running hook reload", 2)
			m.wantHupLog("Hook reload succeeded", 2)
			m.wantHupLog("every 20m0s", 1)
			m.wantHupLog("[WARNING]", 0)
			if got := m.sh("systemctl show cfn-hup -p NRestarts -p ActiveState -p UnitFileState | sort | xargs"); got != "ActiveState=active NRestarts=0 UnitFileState=enabled" {
				t.Error(got)
			}
			m.sh("systemctl stop cfn-hup && test ! -e " + cfnhup.PIDFile)
			m.wantSignal(report.Success)
		})
	}
}

func TestHupKeepsItsValuesOverARebootButNotInAClone(t *testing.T) {
	setup := hupSetups["simple"]
	m := bootWithHelpers(t, onOne(t), setup.metadata("one", 15), runCFNInit)
	m.stop()
	m.stack.SetMetadata("Web", setup.metadata("two", 15))
	m.must(m.Start(t.Context()))
	m.awaitPolls(2)
	m.wantFile("/srv/starts", "one\ntwo\n")

	l := judged("#!/bin/sh\n")
	l.account = newAccount()
	l.account.stack.SetMetadata("Web", setup.metadata("other", 15))
	clone := m.clone(l)
	clone.awaitPolls(3)
	clone.wantFile("/etc/app.conf", "two\n")
	clone.wantHupLog("came with the image", 1)
}

// Many templates start the daemon from a script, which must go on.
func TestHupDetachesFromUserDataAndRunsAHookAsItsUser(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		m := bootWithHelpers(t, image, `{"app": "one"}`, `useradd -m app
mkdir /etc/cfn
printf '[main]\nstack=web\n' >/etc/cfn/cfn-hup.conf
cat >/etc/cfn/hooks.conf <<'END'
[who]
triggers=post.add
path=Resources.Web.Metadata.app
action=echo "ran as $(id -un) in $HOME for $CFN_NEW_METADATA" >/dev/stdout
runas=app
END
flock /run/setup.lock /opt/aws/bin/cfn-hup
flock -n /run/setup.lock true`)
		m.wantHupLog("ran as app in /home/app for one", 1)
		m.wantHupLog("[WARNING]", 0)
		m.pollNow(2)
		if name := m.sh("cat /proc/$(cat " + cfnhup.PIDFile + ")/comm"); name != "cfn-hup" {
			t.Errorf("the daemon is called %q", name)
		}
	})
}

func TestHookThatRebootsDoesNotDoSoForEver(t *testing.T) {
	m := bootWithHelpers(t, onOne(t), `{"app": "one"}`, `mkdir /etc/cfn
printf '[main]\nstack=web\n' >/etc/cfn/cfn-hup.conf
printf '[kernel]\ntriggers=post.update\npath=Resources.Web.Metadata\naction=echo ran >>/srv/ran; systemctl reboot; sleep 60\n' >/etc/cfn/hooks.conf
systemctl enable --now cfn-hup`)
	m.stack.SetMetadata("Web", `{"app": "two"}`)
	// The reboot may cut this short.
	_, _ = m.Exec(guesttest.Context(t), "sh", "-c", "kill -USR1 $(cat "+cfnhup.PIDFile+")")
	m.must(wait.Poll(guesttest.Context(t), wait.Steady(100*time.Millisecond), func() bool {
		log, _ := m.ReadFile(cfnlog.Hup)
		return strings.Contains(string(log), "was cut off 3 times")
	}))
	m.wantFile("/srv/ran", "ran\nran\nran\n")
	m.wantSignal(report.Success)
}
