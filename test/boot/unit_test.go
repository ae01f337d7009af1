package boot

import (
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

func TestBakedAgentJudgesUserDataWithoutAPlan(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		m := launch{userData: fault(t, "fails/script-exits-3"), defaults: signalsWeb}.boot(t, image)
		m.wantVerdict(report.Failure, "exited with status 3", "cannot reach the database")
	})
}

func TestUnitHoldsNothingUp(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		m := launch{userData: buildSpec(t, signalsWeb+`
steps:
  - {name: wait, run: "touch /srv/waiting; until [ -e /srv/go ]; do sleep 0.1; done"}
`)}.boot(t, image)
		_, err := m.WaitFile(guesttest.Context(t), "/srv/waiting")
		m.must(err)

		if state := m.sh("systemctl is-system-running --wait"); state != "running" {
			t.Errorf("while a step runs the system is %s", state)
		}
		if text := m.sh("systemctl show -p StatusText --value liftoff"); text != "running step wait" {
			t.Errorf("the status text is %q", text)
		}
		if complaints := m.sh("systemd-analyze verify liftoff.service 2>&1; journalctl -b | grep -i 'ordering cycle' || true"); complaints != "" {
			t.Errorf("systemd complains: %s", complaints)
		}
		if pending := m.sh("liftoff status || echo exit $?"); !strings.HasPrefix(pending, "PENDING") || !strings.HasSuffix(pending, "exit 3") {
			t.Errorf("status while a step runs:\n%s", pending)
		}

		if waited := m.sh("(sleep 0.3; touch /srv/go) & liftoff status --wait"); !strings.HasPrefix(waited, "SUCCESS") {
			t.Errorf("status --wait:\n%s", waited)
		}
		m.wantVerdict(report.Success)
		if logged := m.sh("journalctl -t liftoff -p info -o cat"); !strings.Contains(logged, "running step wait") {
			t.Errorf("the journal has:\n%s", logged)
		}
	})
}

func TestScriptsRunInTheOrderGiven(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		spec, want := "parts:\n  - {content: \"#cloud-config\\nruncmd: [echo runcmd >>/srv/order]\"}\n", ""
		for name := range strings.FieldsSeq("z 9 10 y x w v u t s r q") {
			spec += `  - {content: "#!/bin/sh\necho ` + name + ` >>/srv/order\n"}` + "\n"
			want += name + "\n"
		}
		spec += "steps: [{name: b, run: echo b >>/srv/order}, {name: a, run: echo a >>/srv/order}]\n"
		m := launch{guest: container.Config{NoCloud: true}, userData: buildSpec(t, signalsWeb+spec)}.boot(t, image)
		m.wantVerdict(report.Success)
		m.wantFile("/srv/order", want+"runcmd\nb\na\n")
	})
}
