package boot

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

func TestKilledAtRandomMomentsOfARealBoot(t *testing.T) {
	t.Parallel()
	const seed, moments = 4, 20
	traced := func(name string) string {
		return fmt.Sprintf("echo start >>/srv/%[1]s; sleep 0.2; echo end >>/srv/%[1]s", name)
	}
	spec := signalsWeb + fmt.Sprintf(`
parts: [{content: "#!/bin/sh\n%s\n"}]
steps: [{name: a, retries: 2, run: %q}, {name: b, run: %q}]
`, traced("script"), traced("a"), traced("b"))

	random := rand.New(rand.NewPCG(seed, seed))
	for run := range moments {
		// A moment is a delay after one of these files appears, so that the moments
		// cover the whole boot on a machine of any speed.
		landmark := []string{"/run/liftoff/journal.json", "/run/cloud-init/status.json", "/etc/liftoff/env", "/srv/script", "/srv/a", "/srv/b"}[random.IntN(6)]
		delay, powerCut := time.Duration(random.IntN(400))*time.Millisecond, run%4 < 2
		name := []string{container.Debian12, container.Debian13}[run%2]
		t.Run(fmt.Sprint(run), func(t *testing.T) {
			t.Parallel()
			image := guesttest.Image(t, name)
			m := launch{userData: buildSpec(t, spec)}.boot(t, image)
			ctx := guesttest.Context(t)
			m.awaitFile(landmark)
			time.Sleep(delay)
			if powerCut {
				m.must(m.PowerCut(ctx))
			} else {
				m.sh("systemctl kill --signal=KILL --kill-who=main liftoff || true")
			}
			var before journal.Journal
			stored, err := m.ReadFile(journal.StoredAt(m.Instance().ID()))
			if err == nil {
				m.must(json.Unmarshal(stored, &before))
			}
			traceOfA, _ := m.ReadFile("/srv/a")
			if powerCut {
				m.must(m.Start(ctx))
			}
			_, err = m.stack.WaitSignals(ctx, 1)
			m.must(err)
			after := m.status()
			t.Logf("%s after %s, power cut %v: %s %s", delay, landmark, powerCut, after.Verdict, after.Summary)

			m.checkOneVerdict(after)
			if before.Report.Entry(report.Step, "a").State == report.Done {
				m.wantFile("/srv/a", string(traceOfA))
			}
			if after.Verdict == report.Success {
				m.wantFile("/srv/script", "start\nend\n")
				m.wantFile("/srv/b", "start\nend\n")
				m.sh("tail -n 1 /srv/a | grep end")
			} else if cutCloudInit := powerCut && after.Rule == "cloud-init-interrupted"; !cutCloudInit && !strings.HasPrefix(after.Cause, "step b was interrupted") {
				t.Errorf("a needless FAILURE:\n%s", after.Text())
			}
		})
	}
}

// checkOneVerdict allows a signal that is sent again because its fate was unknown.
func (m machine) checkOneVerdict(r report.Report) {
	m.t.Helper()
	for i, signal := range m.stack.Signals() {
		if signal.Status != string(r.Verdict) || (signal.Refusal == "") != (i == 0) {
			m.t.Errorf("the stack got %+v for %s", m.stack.Signals(), r.Verdict)
		}
	}
}
