package boot

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

func TestVerdictOutlivesAMovedVar(t *testing.T) {
	onAny(t, func(t *testing.T, image container.Image) {
		l := judgedFile(t, "var-moved")
		l.defaults = "signal: {stack: web, resource: WebGroup, mark_unhealthy: true}"
		l.instance = fakeaws.InstanceConfig{Role: mayDoAll, Group: &fakeaws.Group{Name: "web-asg"}}
		m := l.boot(t, image)
		m.wantJobDone(1)
		m.wantQuietRestart(report.Success)
		if m.sh("mountpoint /var"); m.Instance().Lifecycle().Unhealthy {
			t.Error("the instance was marked unhealthy")
		}
	})
}

func TestVarMovedBeforeAReboot(t *testing.T) {
	onAny(t, func(t *testing.T, image container.Image) {
		judgedFile(t, "var-moved-then-reboot").boot(t, image).wantJobDone(2)
	})
}

func TestOldInstanceIsAdoptedWhateverItsModules(t *testing.T) {
	onAny(t, func(t *testing.T, image container.Image) {
		binary, ctx := agentBytes(t), guesttest.Context(t)
		l := judgedFile(t, "scripts-every-boot")
		l.noAgent, l.defaults, l.guest = true, "", bareGuest(serving(binary))
		m := l.boot(t, image)
		m.must(m.WaitCloudInit(ctx))
		m.must(m.Shutdown(ctx))
		m.Instance().SetUserData(buildSpec(t, signalsWeb+fmt.Sprintf("parts: [{content: %q}]\nsteps: [{name: a, run: touch /srv/step}]\nagent: %s",
			l.userData, agentFrom(mirrorURL, binary))))
		m.must(m.Start(ctx))
		m.must(m.WaitCloudInit(ctx))
		if m.sh("test ! -e /usr/bin/liftoff; test ! -e /srv/curl; test ! -e /srv/step"); len(m.stack.Signals()) > 0 {
			t.Errorf("the stack got %+v", m.stack.Signals())
		}
	})
}

func TestScriptsInEveryBootAreHealthy(t *testing.T) {
	onAny(t, func(t *testing.T, image container.Image) {
		m := judgedFile(t, "scripts-every-boot").boot(t, image)
		m.wantJobDone(1)
		m.wantQuietRestart(report.Success)
	})
}

func TestScriptThatCleansCloudInit(t *testing.T) {
	onAny(t, func(t *testing.T, image container.Image) {
		m := judgedFile(t, "cleans-cloud-init").boot(t, image)
		wantJudgeNotes(t, m.wantJobDone(1), "removed cloud-init's state")
		m.restart()
		m.wantVerdict(report.Success)

		m = m.clone(judged(judgedArchive("text/x-shellscript", "#!/bin/sh\ncloud-init clean --logs", "text/cloud-config", "runcmd: [touch /srv/late]")))
		m.wantBrokenRule("script-not-run", "runcmd", "removed cloud-init's state")
	})
}

func TestScriptThatStopsTheAgent(t *testing.T) {
	onAny(t, func(t *testing.T, image container.Image) {
		m := judgedFile(t, "stops-the-agent").boot(t, image)
		m.wantJobDone(1)
		m.sh("test ! -e /etc/systemd/system/liftoff-resume.service")
	})
}

// upheavals are things that user data does to a machine. bootcmd runs in the network
// stage of the first boot, and script in its final stage.
var upheavals = map[string]struct {
	bootcmd, script string
	// agentOnly touches nothing of cloud-init's or systemd's, so one image will do.
	agentOnly bool
}{
	"a used volume over the logs": {bootcmd: `mkdir /srv/log
		old='2020-01-02 03:04:05,678 - util.py[DEBUG]:'
		printf '%s\n' "$old Cloud-init v. 22.2 running 'init' at Thu, 02 Jan 2020 03:04:05 +0000. Up 9.1 seconds." \
			"$old [net] init will now be targeting instance id: i-builder. new=True" \
			"$old Running module scripts-user (builder) failed" >/srv/log/cloud-init.log
		echo the builder >/srv/log/cloud-init-output.log; touch -d 2020-01-02 /srv/log/*
		echo '/srv/log /var/log none bind' >>/etc/fstab; mount /var/log; sleep 0.6`},
	"emptied logs":                   {script: "truncate -s0 /var/log/cloud-init.log; sleep 0.6; rm -rf /var/log/*"},
	"an empty volume over /var/lib":  {agentOnly: true, script: "mkdir /srv/state; echo '/srv/state /var/lib/liftoff none bind' >>/etc/fstab; mount /var/lib/liftoff"},
	"the agent's state removed":      {agentOnly: true, script: "rm -rf /var/lib/liftoff /run/liftoff /tmp/* /var/tmp/*"},
	"/var copied and mounted":        {script: "cp -a /var /srv/var; echo '/srv/var /var none bind' >>/etc/fstab; mount /var"},
	"/var copied for the next boot":  {script: "cp -a /var /srv/var; echo '/srv/var /var none bind' >>/etc/fstab"},
	"another host name and timezone": {bootcmd: "hostname web-1; echo web-1 >/etc/hostname; ln -sf /usr/share/zoneinfo/Pacific/Honolulu /etc/localtime"},
	// A container shares the host's clock, so only Python's is set.
	"the clock set back": {bootcmd: `echo 'import time; time.time = lambda now=time.time: now() - 86400' >/usr/lib/python3/dist-packages/clock.pth
		touch -d yesterday /var/lib/cloud/instance/sem/config_*`},
	"systemd upgraded":          {script: "DEBIAN_FRONTEND=noninteractive dpkg-reconfigure systemd; systemctl daemon-reexec; systemctl restart systemd-journald dbus"},
	"cloud-init upgraded":       {script: "/var/lib/dpkg/info/cloud-init.postinst configure 1 || true; find /usr/lib/python3/dist-packages/cloudinit -name '*.pyc' -delete; systemctl daemon-reload"},
	"a stage run again":         {script: "cloud-init modules --mode=config; sleep 0.6; cloud-init modules --mode=final; sleep 0.6"},
	"cloud-init disabled":       {script: "touch /etc/cloud/cloud-init.disabled"},
	"semaphores removed":        {script: "rm -f /var/lib/cloud/instance/sem/config_scripts_user /var/lib/cloud/instance/user-data.txt* /var/lib/cloud/instance/cloud-config.txt"},
	"hardening":                 {script: "for d in /tmp /var/tmp /var/lib/liftoff /dev/shm; do mount --bind $d $d; mount -o remount,bind,noexec,nosuid $d; done; chmod -R go= /var/log /etc/liftoff; mount --bind -o ro /etc/liftoff /etc/liftoff"},
	"the agent killed":          {agentOnly: true, script: "pkill -KILL -x liftoff"},
	"the agent terminated":      {agentOnly: true, script: "pkill -x liftoff"},
	"the agent's unit masked":   {script: "systemctl mask --now liftoff"},
	"the agent's unit disabled": {script: "systemctl disable liftoff"},
}

// Each upheaval is followed by two reboots and a step, and by one more boot after the
// verdict. Another boot has a script that fails after it.
func TestUpheavals(t *testing.T) {
	t.Parallel()
	guesttest.Require(t)
	for name, c := range upheavals {
		once := func(name, script string) string {
			return fmt.Sprintf("#!/bin/sh -e\n[ ! -e /srv/%s ] || exit 0\ntouch /srv/%[1]s\n%s\n", name, script)
		}
		spec := func(last string) string {
			return signalsWeb + fmt.Sprintf("parts:\n- {content: %q}\n- {content: %q}\n- {content: %q}\n",
				"#cloud-boothook\n"+once("early", c.bootcmd), once("late", c.script), "#!/bin/sh\n"+last+"\n")
		}
		t.Run(strings.ReplaceAll(name, "/", ""), func(t *testing.T) {
			images := []string{container.AL2023Like, container.Debian13}
			if c.agentOnly {
				images = images[1:]
			}
			t.Parallel()
			guesttest.EachOf(t, images, func(t *testing.T, image container.Image) {
				m := launch{userData: buildSpec(t, spec("touch /srv/a")+`
steps:
- {name: one, run: echo one >>/srv/b, reboot: true}
- {name: two, run: echo two >>/srv/b, reboot: true}
- {name: three, run: echo three >>/srv/b}
`)}.boot(t, image)
				wantNothingOfTheBuilder(t, m.wantJobDone(3))
				m.restart()
				m.sh("systemctl is-system-running --wait || true; liftoff agent")
				m.wantSignal(report.Success)
				m.wantFile("/srv/b", "one\ntwo\nthree\n")
			})
		})
		t.Run(strings.ReplaceAll(name, "/", "")+", then a failure", func(t *testing.T) {
			image := onImage(t, container.AL2023Like)
			m := launch{userData: buildSpec(t, spec("exit 4"))}.boot(t, image)
			wantNothingOfTheBuilder(t, m.wantBrokenRule("script-failed", "status 4"))
		})
	}
}

func TestMachineGoesDownWhileTheAgentIsStopped(t *testing.T) {
	t.Parallel()
	t.Run("poweroff", func(t *testing.T) {
		m := judged("#!/bin/sh\nsystemctl stop liftoff\nsleep 1\npoweroff\nsleep 60\n").boot(t, onImage(t, container.AL2023Like))
		m.must(m.WaitOff(guesttest.Context(t)))
		m.wantSignal(report.Failure)
	})
	t.Run("reboot", func(t *testing.T) {
		judged("#cloud-config\nruncmd: [systemctl stop liftoff, touch /srv/a /srv/b /etc/cloud/cloud-init.disabled]\npower_state: {mode: reboot, condition: true}\n").
			boot(t, onImage(t, container.AL2023Like)).wantJobDone(2)
	})
}

func TestAgentDisabledBeforeARebootWithNoPlan(t *testing.T) {
	m := judged("#cloud-config\nruncmd: [touch /srv/a /srv/b, systemctl disable liftoff]\npower_state: {mode: reboot, condition: true}\n").boot(t, onOne(t))
	m.wantJobDone(2)
	if unit, _ := m.ReadFile("/etc/systemd/system/liftoff-resume.service"); bytes.Contains(unit, []byte("liftoff")) {
		t.Error("the agent would start again")
	}
}
