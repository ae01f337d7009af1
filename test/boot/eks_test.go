package boot

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

const (
	unitDir     = "/etc/systemd/system/"
	managedNode = "target: eks-managed\neks: {labels: {tier: web}}\n" + signalsWeb
	// goodKubelet leaves its mark in /srv/order.
	goodKubelet = "echo kubelet >>/srv/order; exec sleep infinity"
)

// node is an image whose stand-ins for nodeadm and the kubelet are ordered as on
// Amazon Linux 2023. Each is a line of shell.
type node struct {
	config, kubelet string
	// enabled are further units that start with every boot.
	enabled []string
}

func (n node) guest() container.Config {
	unit := func(order, service, script string) container.File {
		return container.File{Data: fmt.Appendf(nil, "[Unit]\n%s\n[Service]\n%s\nExecStart=/bin/sh -c '%s'\n", order, service, script)}
	}
	return container.Config{
		Files: map[string]container.File{
			// Debian's cloud-init.service comes before sysinit.target.
			unitDir + "nodeadm-config.service": unit("DefaultDependencies=no\nAfter=systemd-journald.socket\nBefore=cloud-init.service", "Type=oneshot", n.config),
			unitDir + "nodeadm-run.service": unit("After=nodeadm-config.service cloud-final.service\nRequires=nodeadm-config.service", "Type=oneshot",
				"systemctl restart kubelet; until systemctl -q is-active kubelet; do sleep 0.1; done"),
			unitDir + "kubelet.service": unit("StartLimitIntervalSec=0", "Restart=always\nRestartSec=0.3", n.kubelet),
		},
		Prepare: func(root string) error {
			for _, name := range append(n.enabled, "nodeadm-config.service", "nodeadm-run.service") {
				if err := os.Symlink(unitDir+name, filepath.Join(root, unitDir, "multi-user.target.wants", name)); err != nil && !os.IsExist(err) {
					return err
				}
			}
			// A drop-in cannot take an ordering away.
			final, err := os.ReadFile(filepath.Join(root, "usr/lib/systemd/system/cloud-final.service"))
			if err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(root, unitDir, "cloud-final.service"), []byte(strings.ReplaceAll(string(final), "multi-user.target", "")), 0o644)
		},
	}
}

func bootNode(t *testing.T, l launch) machine {
	t.Helper()
	return l.boot(t, guesttest.Image(t, container.Debian12))
}

// wantHeld waits until nodeadm-run is at the gate, and sees that it stays there.
func (m machine) wantHeld() {
	m.t.Helper()
	m.must(m.WaitCloudInit(guesttest.Context(m.t)))
	state := m.sh(`until journalctl -b -u nodeadm-run | grep -q 'keeps this node out of the cluster' || [ -e /srv/order ]; do sleep 0.1; done
		systemctl start kubelet; sleep 0.7; systemctl show -p SubState --value nodeadm-run; cat /srv/order 2>/dev/null || :`)
	if state != "start-pre" {
		m.t.Errorf("the node is not held: %q", state)
	}
}

// sshKey returns a line for authorized_keys, and the private key in a form that ssh reads.
func sshKey(t *testing.T) (public string, private []byte) {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	var wire []byte
	for _, field := range [][]byte{[]byte("ssh-rsa"), big.NewInt(int64(key.E)).Bytes(), append([]byte{0}, key.N.Bytes()...)} {
		wire = append(binary.BigEndian.AppendUint32(wire, uint32(len(field))), field...)
	}
	return "ssh-rsa " + base64.StdEncoding.EncodeToString(wire), pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
}

func TestNodeJoinsAfterItsStepsAndTakesTheSSHKey(t *testing.T) {
	guesttest.Quick(t)
	t.Parallel()
	public, private := sshKey(t)
	guest := node{config: "true", kubelet: goodKubelet}.guest()
	guest.Files["/root/key"] = container.File{Data: private, Mode: 0o600}
	m := bootNode(t, launch{guest: guest, userData: buildSpec(t, managedNode+`
ssh_authorized_keys: ["`+public+`"]
parts: [{content: "#!/bin/sh\necho part >>/srv/order\n"}]
steps:
  - {name: first, run: sleep 1; echo first >>/srv/order, reboot: true}
  - {name: second, run: sleep 1; echo second >>/srv/order}
checks: [{command: grep kubelet /srv/order}]
`)})
	m.wantVerdict(report.Success)
	m.wantFile("/srv/order", "part\nfirst\nsecond\nkubelet\n")
	if user := m.sh("ssh -i /root/key -o BatchMode=yes -o StrictHostKeyChecking=no -o LogLevel=error debian@127.0.0.1 id -un"); user != "debian" {
		t.Errorf("ssh says %q", user)
	}

	// A later boot needs no agent.
	m.sh("rm /srv/order; systemctl mask liftoff")
	m.restart()
	_, err := m.WaitFile(guesttest.Context(t), "/srv/order")
	m.must(err)
}

func TestEKSLikeImageTakesANodeOrPlainUserData(t *testing.T) {
	t.Parallel()
	image := guesttest.Image(t, container.EKSLike)
	m := launch{userData: buildSpec(t, managedNode+`
steps: [{name: early, run: '! systemctl is-active kubelet'}]
checks: [{unit: kubelet.service}]
`)}.boot(t, image)
	m.wantVerdict(report.Success)
	judged("#!/bin/sh\nid ec2-user\n").boot(t, image).wantVerdict(report.Success)
}

func TestFailedScriptKeepsTheNodeOutButNotItsClone(t *testing.T) {
	t.Parallel()
	guest := node{config: "true", kubelet: goodKubelet, enabled: []string{"kubelet.service"}}.guest()
	m := bootNode(t, launch{guest: guest, userData: buildSpec(t, managedNode+`parts: [{content: "#!/bin/sh\nexit 3\n"}]`)})
	m.wantVerdict(report.Failure, "exited with status 3")
	m.wantHeld()
	m.restart()
	m.wantHeld()

	m.sh("systemctl mask liftoff")
	m.must(m.Shutdown(guesttest.Context(t)))
	m.must(m.StartAs(guesttest.Context(t), m.cloud.Launch(fakeaws.InstanceConfig{})))
	_, err := m.WaitFile(guesttest.Context(t), "/srv/order")
	m.must(err)
}

func TestNodeWithNoAgentStaysOutUntilLetIn(t *testing.T) {
	t.Parallel()
	binary, err := os.ReadFile(guesttest.Binary(t))
	if err != nil {
		t.Fatal(err)
	}
	guest := node{config: "true", kubelet: goodKubelet}.guest()
	guest.Files["/root/liftoff"] = container.File{Data: binary, Mode: 0o755}
	m := bootNode(t, launch{noAgent: true, guest: guest, userData: buildSpec(t, managedNode)})
	m.wantHeld()
	m.wantSignal(report.Failure)

	// Adoption opens no gate.
	m.sh("/root/liftoff install 2>&1 | grep Adopted && systemctl start liftoff")
	m.settle()
	m.wantHeld()
	m.sh("rm " + journal.GateFile(m.Instance().ID()))
	_, err = m.WaitFile(guesttest.Context(t), "/srv/order")
	m.must(err)

	// Nor does the boothook close it again, even if cloud-init forgets the first boot.
	m.sh("rm /srv/order /var/lib/cloud/instance/sem/config_*")
	m.restart()
	_, err = m.WaitFile(guesttest.Context(t), "/srv/order")
	m.must(err)
}

func TestVerdictAheadOfTheBoothookStillKeepsTheNodeOut(t *testing.T) {
	t.Parallel()
	tooNew := strings.Replace(string(buildSpec(t, managedNode)), `#liftoff-plan {"version":1`, `#liftoff-plan {"version":99`, 1)
	guest := node{config: "until ls /var/lib/liftoff/instances/*/settled; do sleep 0.1; done", kubelet: goodKubelet}.guest()
	m := bootNode(t, launch{guest: guest, userData: []byte(tooNew)})
	m.wantVerdict(report.Failure, "format version 99")
	m.wantHeld()
}

func TestFailedNodeadmFailsAnImageWithNoPlan(t *testing.T) {
	t.Parallel()
	guest := node{config: "echo no config in chain; exit 1", kubelet: goodKubelet}.guest()
	m := bootNode(t, launch{guest: guest, defaults: signalsWeb, userData: []byte("#!/bin/sh\nsleep 600\n")})
	m.wantVerdict(report.Failure, "nodeadm-config.service failed", "no config in chain")
}

func TestCrashingKubeletFailsWithItsLastWords(t *testing.T) {
	t.Parallel()
	guest := node{config: "true", kubelet: "echo unknown flag --pods; sleep 0.3; exit 1"}.guest()
	m := bootNode(t, launch{guest: guest, userData: buildSpec(t, managedNode+"checks: [node_ready]\n")})
	m.wantVerdict(report.Failure, "kubelet.service keeps crashing", "unknown flag --pods")
}
