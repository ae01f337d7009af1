package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/aws/reportstore"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

// atDesk has a profile that may read the stores, and no IMDS.
func atDesk(t *testing.T) (*world, *fakeaws.Bucket) {
	t.Helper()
	w := setup{}.start(t)
	keys := w.CreateUser("ops", fakeaws.Permission{Action: "s3:ListBucket"}, fakeaws.Permission{Action: "s3:GetObject"},
		fakeaws.Permission{Action: "logs:FilterLogEvents"}, fakeaws.Permission{Action: "autoscaling:DescribeAutoScalingGroups"})
	file := filepath.Join(t.TempDir(), "config")
	profile := "[profile ops]\nregion = us-west-2\naws_access_key_id = " + keys.AccessKeyID + "\naws_secret_access_key = " + keys.SecretAccessKey + "\n"
	if err := os.WriteFile(file, []byte(profile), 0o600); err != nil {
		t.Fatal(err)
	}
	w.env = append(w.env, "AWS_CONFIG_FILE="+file, "AWS_PROFILE=ops", "AWS_EC2_METADATA_SERVICE_ENDPOINT="+deadEndpoint)
	return w, w.CreateBucket("boot-reports")
}

// storedReport is a SUCCESS if there is no output.
func storedReport(instance, output string) []byte {
	r := report.Report{Version: report.Version, Instance: instance, Verdict: report.Success}
	r.Record(report.Entry{Kind: report.Step, Name: "migrate", State: report.Done})
	if output != "" {
		r.Fail(report.Finding{Rule: "step-failed", Summary: "step migrate exited 1", LastOutput: output, LogTail: []string{output}})
	}
	document, _ := json.Marshal(r)
	return document
}

func TestStatusFromAGroupIsAsDocumented(t *testing.T) {
	w, bucket := atDesk(t)
	stored := time.Now().UTC().Truncate(time.Hour)
	for id, output := range map[string]string{"1": "no route to 10.0.1.7", "2": "no route to 10.0.2.9", "3": ""} {
		bucket.PutAt(stored, "web/i-0aaaaaaaaaaaaaaa"+id+".json", storedReport("i-0aaaaaaaaaaaaaaa"+id, output))
	}
	bucket.PutAt(time.Now().AddDate(0, 0, -2), "web/i-old.json", storedReport("i-old", "\x1b[2J\u009b"))
	bucket.Put("web/\x1b[2J.txt", nil)

	got := w.run("liftoff", "status", "--from", "s3://boot-reports/web")
	got.want(t, exitFailed, "only reports since", "1 object left out as older", `skipped web/\x1b[2J.txt`)
	wantInManual(t, "boot-reports/web", strings.ReplaceAll(got.stdout, stored.Format(time.RFC3339), documentedTime.Format(time.RFC3339)))
	for flags, want := range map[string]struct {
		status int
		text   string
	}{
		"s3://boot-reports/web --since 3d":                     {exitFailed, "3 of 4 instances failed"},
		"s3://boot-reports/web/ --instance i-old":              {exitFailed, "Timeline"},
		"s3://boot-reports/web --instance i-old --json":        {exitFailed, `\u001b[2J\u009b`},
		"s3://boot-reports/web/i-0aaaaaaaaaaaaaaa3.json":       {0, "SUCCESS  i-0aaaaaaaaaaaaaaa3"},
		"s3://boot-reports/web/i-none.json":                    {exitPending, "PENDING  there is no report yet"},
		"s3://boot-reports/other --wait --timeout 10ms --json": {exitPending, "gave up waiting"},
	} {
		got := w.run("liftoff", strings.Fields("status --from "+flags)...)
		if got.status != want.status || !strings.Contains(got.stdout, want.text) || strings.ContainsAny(got.stdout, "\x1b\u009b") {
			t.Errorf("%s: %+v", flags, got)
		}
	}
}

func TestStatusFromWaits(t *testing.T) {
	for last, want := range map[string]report.Verdict{"": report.Success, "broken": report.Failure} {
		w, _ := atDesk(t)
		group := w.CreateLogGroup("/boot/web")
		group.Put(fakeaws.LogEvent{Stream: "i-0", Time: time.Now().Add(-time.Hour), Message: string(storedReport("i-0", "the last deployment's"))})
		group.Put(fakeaws.LogEvent{Stream: "i-1", Time: time.Now(), Message: string(storedReport("i-1", ""))})
		go func() {
			for t.Context().Err() == nil && len(w.CallsTo(fakeaws.Logs)) == 0 {
				time.Sleep(time.Millisecond)
			}
			group.Put(fakeaws.LogEvent{Stream: "i-2", Time: time.Now(), Message: string(storedReport("i-2", last))})
		}()
		count := map[report.Verdict]string{report.Success: "2", report.Failure: "9"}[want]
		got := w.run("liftoff", "status", "--from", "/boot/web", "--region", w.Region(), "--wait", "--timeout", "1m", "--count", count, "--json")
		var overview reportstore.Overview
		if json.Unmarshal([]byte(got.stdout), &overview) != nil || overview.Verdict != want || len(overview.Reports) != 2 || !strings.Contains(overview.Cause, last) {
			t.Errorf("got %+v", got)
		}
	}
}

func TestStatusFromRefuses(t *testing.T) {
	w, _ := atDesk(t)
	for flags, text := range map[string]string{
		"--from=":                              "not a report store",
		"--from boot-reports":                  "not a report store",
		"--from s3://":                         "s3://bucket/key",
		"--from /a --since yesterday":          "--since takes",
		"--from /a --count 0":                  "--count",
		"--from /a --timeout 1m":               "goes with --wait",
		"--from /a --instance= --wait":         "--instance is empty",
		"--group web":                          "goes with --from",
		"--from /a --group=":                   "--group is empty",
		"--from /a --group web --instance i-1": "names one instance",
		"--from /a --until soon":               "--until takes",
		"--from /a --until 2h --since 1h":      "is before --since",
		"--from /a --until 1h --wait":          "use --timeout",
		"--from /a --where zone=":              "not FIELD=VALUE",
		"--from /a --where colour=red":         "which has stack, group",
		"--from /a --where user-data=web.mime": "use --user-data",
		"--from /a --user-data missing":        "missing",
		"--from /a --by colour":                "which has stack, group",
		"--from /a --by=":                      "--by is empty",
		"--since 1h":                           "goes with --from",
	} {
		w.run("liftoff", strings.Fields("status "+flags)...).want(t, exitUsage, text)
	}
	w.run("liftoff", "status", "--from", "s3://missing", "--wait").want(t, exitFailed, "NoSuchBucket")
	keys := w.CreateUser("nobody")
	w.env = append(w.env, "AWS_PROFILE=", "AWS_ACCESS_KEY_ID="+keys.AccessKeyID, "AWS_SECRET_ACCESS_KEY="+keys.SecretAccessKey)
	w.run("liftoff", "status", "--from", "s3://boot-reports").want(t, exitFailed, "needs s3:ListBucket")
	w.run("liftoff", "status", "--from", "s3://boot-reports", "--group", "web").want(t, exitUsage, "pass --region")
	w.run("liftoff", "status", "--from", "s3://boot-reports", "--group", "web", "--region", w.Region()).want(t, exitFailed, "needs autoscaling:DescribeAutoScalingGroups")
	w.run("liftoff", "status", "--from", "/boot/web").want(t, exitUsage, "pass --region")
}
