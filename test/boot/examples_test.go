package boot

import (
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

func bootExample(t *testing.T, image container.Image, name string, flags ...string) machine {
	t.Helper()
	account := newAccount()
	args := append([]string{repo + "/examples/" + name + "/liftoff.yaml", "--set", "AWS::StackId=" + account.stack.ID()}, flags...)
	return launch{userData: build(t, args...), account: account}.boot(t, image)
}

func (m machine) wantCleanSuccess() {
	m.t.Helper()
	if r := m.wantVerdict(report.Success); len(r.Notes) > 0 {
		m.t.Errorf("notes: %q", r.Notes)
	}
	if status := m.stack.Status(); status != fakeaws.CreateComplete {
		m.t.Errorf("the stack is %s", status)
	}
	if warnings := guesttest.CloudInitWarnings(m.t, m.Guest); len(warnings) > 0 {
		m.t.Errorf("cloud-init warned: %q", warnings)
	}
}

func TestWebServerExample(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		m := bootExample(t, image, "web-server")
		m.wantCleanSuccess()
		if page := m.sh("curl -fsS http://127.0.0.1:8080/"); !strings.Contains(page, "안녕하세요 🚀") {
			t.Errorf("the page is %q", page)
		}
	})
}

func TestArchiveExample(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		m := bootExample(t, image, "archive")
		m.wantCleanSuccess()
		m.wantFile("/etc/app/app.conf", "tier=web\n")
		if owner := m.sh("stat -c %U /etc/app/app.conf"); owner != "app" {
			t.Errorf("runcmd did not run after the script: the owner is %s", owner)
		}

		m.restart()
		m.must(m.WaitCloudInit(guesttest.Context(t)))
		m.wantVerdict(report.Success)
		m.wantFile("/var/log/boots.log", strings.Repeat(m.Instance().ID()+" booted\n", 2))
	})
}

func TestStepsExample(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		m := bootExample(t, image, "steps", "--set", "Port=8080")
		m.wantCleanSuccess()
		m.wantFile("/etc/app/app.conf", "port=8080\n")
	})
}

func TestBrokenExample(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		m := bootExample(t, image, "broken")
		m.wantVerdict(report.Failure, "script migrate.sh exited with status 7")
		if status := m.stack.Status(); status != fakeaws.RollbackComplete {
			t.Errorf("the stack is %s", status)
		}
		if text := m.sh("liftoff status || true"); !strings.Contains(text, "migrate.sh") || !strings.Contains(text, "port 5432") {
			t.Errorf("status does not explain the failure:\n%s", text)
		}
	})
}
