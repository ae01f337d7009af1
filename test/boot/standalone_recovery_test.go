package boot

import (
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
	"github.com/liftoff/liftoff/mime"
)

// withLaunchKey is a launch whose guest has the private key too.
func withLaunchKey(t *testing.T, userData []byte) launch {
	t.Helper()
	public, private := sshKey(t)
	return alone(launch{
		userData: userData, instance: fakeaws.InstanceConfig{PublicKey: public},
		guest: container.Config{Files: map[string]container.File{"/root/key": {Data: private, Mode: 0o600}}},
	})
}

func (m machine) wantLogin() {
	m.t.Helper()
	m.sh(`systemctl is-system-running --wait; for _ in $(seq 50); do
		ssh -i /root/key -o BatchMode=yes -o StrictHostKeyChecking=no debian@127.0.0.1 true && exit; sleep 0.1; done; exit 1`)
}

func TestStandaloneMistakesLockNobodyOut(t *testing.T) {
	for words, part := range map[string]mime.Part{
		"invalid YAML":      config("runcmd: [\n"),
		"#include":          {Type: mime.TypeInclude, Body: []byte("#include\nfile:///srv/absent\n")},
		"format version 99": {},
	} {
		t.Run(words, func(t *testing.T) {
			image := onOne(t)
			var userData []byte
			if part.Type == "" {
				userData = tooNew(buildSpec(t, signalsWeb+`parts: [{type: boothook, content: "#!/bin/sh\ntouch /srv/order\n"}]`))
			} else {
				userData = archive(t, traces(mime.TypeBoothook, "hook"), config("power_state: {mode: poweroff}\n"), part)
			}
			m := withLaunchKey(t, userData).boot(t, image)
			m.wantVerdict(report.Failure, words)
			m.wantLogin()
			keys := m.sh("cat /etc/ssh/ssh_host_*.pub")
			m.restart()
			m.settle()
			if now := m.sh("test ! -e /srv/order && cat /etc/ssh/ssh_host_*.pub"); now != keys {
				t.Errorf("the host keys were %s, and are %s", keys, now)
			}
		})
	}
}

func tooNew(userData []byte) []byte {
	return []byte(strings.Replace(string(userData), `#liftoff-plan {"version":1`, `#liftoff-plan {"version":99`, 1))
}

// The crash lets sshd start before it has keys, and it gives up.
func TestStandaloneCrashRepeatsNoBootcmdAndRevivesSshd(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		l := withLaunchKey(t, archive(t, config("bootcmd: ['rm -f /etc/ssh/ssh_host_*', 'echo ran >>/srv/ran', 'sleep 600']\n")))
		l.guest.Files[unitDir+"liftoff.service.d/pause.conf"] = container.File{Data: []byte("[Service]\nRestart=no\n")}
		m := l.boot(t, image)
		_, err := m.WaitFile(guesttest.Context(t), "/srv/ran")
		m.must(err)
		m.sh(`systemctl kill --kill-who=main -s KILL liftoff
			until systemctl -q is-failed ssh && [ "$(systemctl show -p SubState --value ssh)" = failed ]; do sleep 0.1; done
			systemctl start --no-block liftoff`)
		m.wantVerdict(report.Failure, "bootcmd was interrupted")
		m.wantFile("/srv/ran", "ran\n")
		m.wantLogin()
	})
}

func TestStandaloneOutlivesUserDataThatBlocksIMDS(t *testing.T) {
	image := onOne(t)
	const id = "i-0b10c4ed"
	l := alone(launch{instance: fakeaws.InstanceConfig{ID: id}, userData: buildSpec(t, signalsWeb+`
parts: [{content: "#cloud-config\nbootcmd: ['echo ran >>/srv/ran', 'until [ -e /srv/go ]; do sleep 0.1; done']\n"}]
steps: [{name: a, run: 'true', reboot: true}]
`)})
	// Nitro's firmware names the instance.
	l.guest.Files = map[string]container.File{
		"/srv/class/dmi/id/board_asset_tag":    {Data: []byte(id + "\n")},
		unitDir + "liftoff.service.d/dmi.conf": {Data: []byte("[Service]\nBindPaths=/srv/class:/sys/class\n")},
	}
	m := l.boot(t, image)
	_, err := m.WaitFile(guesttest.Context(t), "/srv/ran")
	m.must(err)
	m.cloud.Inject(fakeaws.Fault{Kind: fakeaws.IMDSDown})
	m.sh("touch /srv/go")
	m.wantVerdict(report.Success)
	m.wantFile("/srv/ran", "ran\nran\n")
}

func TestStandaloneNode(t *testing.T) {
	const work = `parts:
- {type: boothook, content: "#!/bin/sh\n[ -e /srv/order ] && echo hook >>/srv/order\n"}
- {content: "#!/bin/sh\nsleep 1; echo part >>/srv/order\n"}
`
	slowConfig := node{config: "sleep 1; echo config >>/srv/order", kubelet: goodKubelet}
	for name, spec := range map[string]string{"with a plan": managedNode, "with none": strings.TrimSuffix(managedNode, signalsWeb)} {
		t.Run("joins after its parts "+name, func(t *testing.T) {
			image := onOne(t)
			m := alone(launch{guest: slowConfig.guest(), userData: buildSpec(t, spec+work)}).boot(t, image)
			m.wantVerdict(report.Success)
			m.wantFile("/srv/order", "config\nhook\npart\nkubelet\n")
		})
	}
	for words, userData := range map[string][]byte{
		`"ntp"`:             buildSpec(t, managedNode+`parts: [{content: "#cloud-config\nntp: {enabled: true}\n"}]`),
		"format version 99": tooNew(buildSpec(t, managedNode)),
	} {
		t.Run("stays out for "+words, func(t *testing.T) {
			image := onOne(t)
			m := alone(launch{guest: node{config: "true", kubelet: goodKubelet}.guest(), userData: userData}).boot(t, image)
			m.wantVerdict(report.Failure, words)
			m.wantAtTheGate()
		})
	}
}

func (m machine) wantAtTheGate() {
	m.t.Helper()
	m.sh(`until [ "$(systemctl show -p SubState --value nodeadm-run)" = start-pre ] || [ -e /srv/order ]; do sleep 0.1; done
		systemctl start kubelet; sleep 0.7; test ! -e /srv/order`)
}

// The agent's unit comes before network-online.target, and _netdev puts a mount after it.
func TestVolumeForTheLogsMakesNoOrderingCycle(t *testing.T) {
	image := onOne(t)
	m := launch{defaults: signalsWeb}.boot(t, image)
	m.wantVerdict(report.Success)
	const unit = "[Mount]\nWhat=tmpfs\nType=tmpfs\nWhere=/var/log/liftoff\nOptions=nofail,_netdev\n"
	m.must(m.WriteFile(unitDir+"var-log-liftoff.mount", container.File{Data: []byte(unit)}))
	m.restart()
	if cycles := m.sh("systemctl is-system-running --wait >/dev/null; systemd-analyze verify liftoff.service 2>&1; journalctl -b | grep -i 'ordering cycle' || true"); cycles != "" {
		t.Error(cycles)
	}
}

// restorecon is a recording stand-in, and SELinux only seems to be on.
func TestStandaloneLabelsNewFiles(t *testing.T) {
	image := onOne(t)
	m := alone(launch{
		userData: archive(t, config("write_files: [{path: /srv/www/site/index.html}, {path: /srv/new}, {path: /srv/old}]\n")),
		guest: container.Config{Files: map[string]container.File{
			"/srv/old": {}, "/srv/fs/selinux/enforce": {},
			"/usr/sbin/restorecon":                     {Data: []byte("#!/bin/sh\necho \"$*\" | grep /srv >>/srv/labelled\nexit 0\n"), Mode: 0o755},
			unitDir + "liftoff.service.d/selinux.conf": {Data: []byte("[Service]\nBindPaths=/srv/fs:/sys/fs\n")},
		}},
	}).boot(t, image)
	m.wantVerdict(report.Success)
	m.wantFile("/srv/labelled", "/srv/www /srv/www/site /srv/www/site/index.html\n/srv/new\n")
}
