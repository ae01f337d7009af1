package boot

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

const toWeb = " --stack web --resource WebGroup\n"

func TestScriptThatSignalsOnlyOnErrorGetsSuccess(t *testing.T) {
	image := onOne(t)
	userData, err := os.ReadFile(filepath.Join(repo, "testdata/boots/signals-only-on-error"))
	if err != nil {
		t.Fatal(err)
	}
	m := launch{defaults: signalsWeb, userData: userData}.boot(t, image)
	m.wantVerdict(report.Success)
	m.wantFile("/srv/b", "b\n")
}

func TestScriptThatSignalsOnlyOnErrorAndFailsNeverGetsSuccess(t *testing.T) {
	m := launch{defaults: signalsWeb, userData: []byte("#!/bin/sh\nfalse || cfn-signal -e $?" + toWeb + "exit 0\n")}.boot(t, onOne(t))
	r, signals := m.status(), m.stack.Signals()
	if r.Rule != "failure-signalled" || len(signals) == 0 || slices.ContainsFunc(signals, func(s fakeaws.Signal) bool { return s.Status != "FAILURE" }) {
		t.Errorf("the stack got %+v after\n%s", signals, r.Text())
	}
}

func TestCallThatSendsNothingIsAFailure(t *testing.T) {
	m := launch{defaults: signalsWeb, userData: []byte("#!/bin/sh\ncfn-signal -e \"$UNSET\"" + toWeb + "echo $? >/srv/status\n")}.boot(t, onOne(t))
	m.wantVerdict(report.Failure, "without sending a signal", "not an integer")
	m.wantFile("/srv/status", "2\n")
}

func TestScriptMakesItsOwnCFNSignalLinks(t *testing.T) {
	m := launch{defaults: signalsWeb, userData: []byte(`#!/bin/bash -e
printf '#!/bin/sh\necho own >/srv/called; exec liftoff signal "$@"\n' >/usr/local/bin/cfn-signal
chmod +x /usr/local/bin/cfn-signal
mkdir /opt/aws /opt/aws/bin
ln -s /usr/local/bin/cfn-* /opt/aws/bin/
ln -s /opt/aws/bin/cfn-signal /usr/bin/cfn-signal
/opt/aws/bin/cfn-signal -e $?` + toWeb)}.boot(t, onOne(t))
	m.wantVerdict(report.Success)
	m.wantFile("/srv/called", "own\n")
}

func TestScriptLinksToACFNSignalThatItNoLongerInstalls(t *testing.T) {
	const script = "#!/bin/bash -e\nmkdir -p /opt/aws/bin\nln -s /usr/local/bin/cfn-* /opt/aws/bin/\n/opt/aws/bin/cfn-signal -e $?"
	launch{defaults: signalsWeb, userData: []byte(script + toWeb)}.boot(t, onOne(t)).wantVerdict(report.Success)
}

func TestStandaloneRefusalLetsOnlyTheLaunchKeyIn(t *testing.T) {
	image := onOne(t)
	public, private := sshKey(t)
	m := alone(launch{
		instance: fakeaws.InstanceConfig{PublicKey: public},
		guest:    container.Config{Files: map[string]container.File{"/root/key": {Data: private, Mode: 0o600}}},
		userData: archive(t, config(`ntp: {enabled: true}
users: [default, app]
user: {name: ops, plain_text_passwd: secret, lock_passwd: false, ssh_authorized_keys: [ssh-ed25519 AAAAown own]}
ssh_authorized_keys: [ssh-ed25519 AAAAmore more]
disable_root: false
`)),
	}).boot(t, image)
	m.wantVerdict(report.Failure, `"ntp"`)
	m.wantOutput(sshWithKey+"ops@127.0.0.1 'sudo passwd -S ops | cut -d\\  -f2; wc -l <.ssh/authorized_keys; id app 2>/dev/null || echo no app'", "L\n1\nno app")
	m.sh("grep -q 'command=.*ops.*root' /root/.ssh/authorized_keys")

	hostKeys := m.sh("cat /etc/ssh/ssh_host_*.pub")
	m.restart()
	m.wantVerdict(report.Failure, `"ntp"`)
	m.wantOutput(sshWithKey+"ops@127.0.0.1 'cat /etc/ssh/ssh_host_*.pub'", hostKeys)
}
