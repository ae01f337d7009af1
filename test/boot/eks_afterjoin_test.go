package boot

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
	"github.com/liftoff/liftoff/internal/testkit/oracle"
)

// afterJoin is that key, with a script for each line of shell.
func afterJoin(lines ...string) string {
	var entries []string
	for _, line := range lines {
		entries = append(entries, fmt.Sprintf("{content: %q}", "#!/bin/sh\n"+line+"\n"))
	}
	return "after_join: [" + strings.Join(entries, ", ") + "]"
}

func (m machine) awaitAfterJoin(state string) {
	m.t.Helper()
	m.must(m.WaitCloudInit(guesttest.Context(m.t)))
	m.sh(`until [ "$(systemctl is-active ` + plan.AfterJoinUnit + `)" = ` + state + ` ]; do sleep 0.1; done`)
}

func TestAfterJoinRunsOnceAfterTheKubeletWithNoAgent(t *testing.T) {
	guesttest.Quick(t)
	t.Parallel()
	userData := buildSpec(t, `target: karpenter
parts: [{content: "#!/bin/sh\nsleep 1; echo part $(systemctl is-active kubelet) >>/srv/order\n"}]
eks: {registries: {docker.io: {mirrors: ["https://mirror.internal"]}}, `+afterJoin(
		"echo 첫째 $(systemctl is-active kubelet) $HOME >>/srv/order; systemctl restart kubelet",
		"echo second >>/srv/order; [ -e /srv/waited ] || { touch /srv/waited; sleep 600; }",
		"echo third >>/srv/order")+"}")
	m := launch{noAgent: true, userData: oracle.Karpenter(t, userData)}.boot(t, guesttest.Image(t, container.EKSLike))
	_, err := m.WaitFile(guesttest.Context(t), "/srv/waited")
	m.must(err)
	m.sh("grep mirror.internal /etc/containerd/certs.d/docker.io/hosts.toml")

	// Only the script that a reboot interrupts runs again.
	for range 2 {
		m.restart()
		m.awaitAfterJoin("active")
		m.wantFile("/srv/order", "part inactive\n첫째 active /root\nsecond\nsecond\nthird\n")
	}
}

func TestSuccessWaitsForAfterJoin(t *testing.T) {
	t.Parallel()
	l, _ := withAssets(t, "target: eks-managed\nsteps: [{name: a, run: echo step >>/srv/order}]\neks: {after_join: [post.sh]}",
		map[string]string{"post.sh": "#!/bin/sh\nsleep 6; echo after >>/srv/order\n"})
	l.guest = node{config: "true", kubelet: goodKubelet}.guest()
	m := bootNode(t, l)
	m.wantVerdict(report.Success)
	m.wantFile("/srv/order", "step\nkubelet\nafter\n")
}

func TestFailedAfterJoinStopsTheRestAndFailsTheBoot(t *testing.T) {
	t.Parallel()
	m := launch{userData: buildSpec(t, "target: eks-managed\nsignal: {stack: web, resource: WebGroup, timeout: 40s}\neks: {"+
		afterJoin("echo first >>/srv/order; exit 7", "echo second >>/srv/order")+"}")}.boot(t, guesttest.Image(t, container.EKSLike))
	if r := m.wantVerdict(report.Failure, plan.AfterJoinUnit, "failed"); !strings.Contains(r.Text(), "01-inline exited with status 7") {
		t.Errorf("the report does not name the script:\n%s", r.Text())
	}
	m.restart()
	m.awaitAfterJoin("failed")
	m.wantFile("/srv/order", "first\n")
}

func TestRehearsalJudgesAfterJoinOrSaysThatItCannot(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	spec := "version: 1\ntarget: eks-managed\neks: {" + afterJoin("exit 4") + "}"
	if err := os.WriteFile(filepath.Join(dir, "node.yaml"), []byte(spec), 0o600); err != nil {
		t.Fatal(err)
	}
	wantRehearsal(t, rehearsal(t, dir, "node.yaml"), 1, "add --image eks-like")
	wantRehearsal(t, rehearsal(t, dir, "node.yaml --image eks-like --timeout 40s"), 1, "01-inline exited with status 4")
}
