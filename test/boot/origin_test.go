package boot

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
	"github.com/liftoff/liftoff/internal/testkit/oracle"
)

func TestStoredReportKnowsItsUserDataAfterARewrite(t *testing.T) {
	const spec = "target: karpenter\nsignal: {stack: web, resource: WebGroup}\nreport: {s3: \"s3://reports/web\", log_group: /boot/web}\n"
	for writer, verdict := range map[string]report.Verdict{"agent": report.Success, "boothook": report.Failure} {
		t.Run(writer, func(t *testing.T) {
			onBoth(t, func(t *testing.T, image container.Image) {
				account, built := newAccount(), buildSpec(t, spec)
				bucket, group := account.cloud.CreateBucket("reports"), account.cloud.CreateLogGroup("/boot/web")
				l := launch{
					account: account, userData: oracle.Karpenter(t, built),
					instance: fakeaws.InstanceConfig{Role: mayDoAll, Group: &fakeaws.Group{Name: "web-asg"}, LaunchTemplate: "lt-1", TagsInMetadata: true},
				}
				if writer == "boothook" {
					l.noAgent, l.guest = true, bareGuest(http.NotFound)
				}
				m := l.boot(t, image)
				if writer == "boothook" {
					m.wantBoothookFailure("this image has no liftoff agent")
				} else {
					m.wantVerdict(verdict)
					m.must(m.WaitCloudInit(guesttest.Context(t)))
				}

				events := group.Events()
				if len(events) != 1 {
					t.Fatalf("the log group has %+v", events)
				}
				for _, document := range [][]byte{bucket.Objects()["web/"+m.Instance().ID()+".json"], []byte(events[0].Message)} {
					var stored report.Report
					m.must(json.Unmarshal(document, &stored))
					o := stored.Origin
					if stored.Verdict != verdict || o.Group != "web-asg" || o.LaunchTemplate != "lt-1" || o.UserDataSHA256 != userdata.Identify(l.userData).UserDataSHA256 ||
						!o.Ran(userdata.Identify(built)) || o.Ran(userdata.Identify(buildSpec(t, spec+"env: {A: a}\n"))) {
						t.Errorf("the store has %s", document)
					}
				}
			})
		})
	}
}
