package boot

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// fromReportsPage returns the pattern's one group.
func fromReportsPage(t *testing.T, pattern string) string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(repo, "docs/guides/reports.md"))
	match := regexp.MustCompile(pattern).FindSubmatch(page)
	if match == nil {
		t.Fatalf("the manual has nothing like %s: %v", pattern, err)
	}
	return string(match[1])
}

func TestTheManualsTimerAndAssociationReportDrift(t *testing.T) {
	image := onOne(t)
	const (
		managed = "/etc/systemd/system/liftoff-verify.service"
		sooner  = "[Timer]\nOnActiveSec=\nOnActiveSec=1s\nOnUnitActiveSec=2s\nRandomizedDelaySec=0\nAccuracySec=100ms\n"
	)
	l := launch{userData: buildSpec(t, signalsWeb+fromReportsPage(t, "(?s)### From a timer.*?```yaml\n(.*?)```")), account: newAccount()}
	l.guest.Files = map[string]container.File{"/etc/systemd/system/liftoff-verify.timer.d/sooner.conf": {Data: []byte(sooner)}}
	l.instance.Role = &fakeaws.Role{Name: "web", Allow: []fakeaws.Permission{{Action: "s3:PutObject", Resource: "arn:aws:s3:::boot-reports/web/i-*.json"}}}
	bucket := l.account.cloud.CreateBucket("boot-reports")
	m := l.boot(t, image)
	m.wantVerdict(report.Success)
	await := func(want report.DriftStatus) {
		t.Helper()
		var got report.Drift
		since := time.Now()
		if wait.Poll(guesttest.Context(t), wait.Steady(100*time.Millisecond), func() bool {
			err := json.Unmarshal(bucket.Objects()["web/"+m.Instance().ID()+".drift.json"], &got)
			return err == nil && got.Status == want && got.CheckedAt.After(since)
		}) != nil {
			t.Fatalf("want a new %s, and the store has\n%s", want, got.Text())
		}
	}

	await(report.InSync)
	m.restart()
	await(report.InSync)
	m.sh("chmod 600 " + managed)
	await(report.Drifted)
	m.sh("systemctl stop liftoff-verify.timer && systemctl start liftoff-verify.service")

	association := fromReportsPage(t, `commands: \["(.*)"\]`)
	if result, err := m.Exec(guesttest.Context(t), "sh", "-c", association); err != nil || result.ExitCode == 0 {
		t.Errorf("with drift, the association's command gives %+v, %v", result, err)
	}
	m.sh("chmod 644 " + managed + " && { " + association + "; }")
	reader := m.cloud.CreateUser("ops", fakeaws.Permission{Action: "s3:ListBucket"}, fakeaws.Permission{Action: "s3:GetObject"})
	m.sh("AWS_ACCESS_KEY_ID=" + reader.AccessKeyID + " AWS_SECRET_ACCESS_KEY=" + reader.SecretAccessKey + " liftoff status --from s3://boot-reports/web --drift")
}
