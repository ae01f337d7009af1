package boot

import (
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

func TestCleanedInstanceForgetsItsUserDataAndStaysSilent(t *testing.T) {
	image := onOne(t)
	m := alone(launch{userData: buildSpec(t, signalsWeb+`env: {WORD: xyzzy}
steps: [{name: a, run: 'echo $WORD; ! liftoff clean 2>/srv/refusal; echo ran >>/srv/ran'}]`)}).boot(t, image)
	m.wantVerdict(report.Success)
	m.sh("grep 'still at work' /srv/refusal; liftoff clean; AWS_EC2_METADATA_SERVICE_ENDPOINT=http://127.0.0.1:1 liftoff clean")
	if left := m.sh("find /var/lib/liftoff /etc/liftoff /var/log -path '*liftoff*' -type f -size +0"); left != "/etc/liftoff/agent.yaml" {
		t.Errorf("left:\n%s", left)
	}
	m.must(m.Shutdown(guesttest.Context(t)))
	m.must(m.Start(guesttest.Context(t)))
	if r := m.status(); !r.Adopted {
		t.Error(r.Text())
	}
	m.wantSignal(report.Success)
	m.wantFile("/srv/ran", "ran\n")
}
