package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// fleetReport has a timeline of ten steps. Every other one is a FAILURE with 40 lines of output.
func fleetReport(n int) report.Report {
	r := report.Report{Version: report.Version, Instance: fmt.Sprintf("i-%017x", n), Verdict: report.Success, Elapsed: report.Seconds(30 + n%60)}
	r.Origin = report.Origin{Group: "web", Image: "ami-0123456789abcdef0", Zone: fmt.Sprintf("eu-west-1%c", 'a'+n%3), InstanceType: "t3.micro"}
	for step := range 10 {
		r.Record(report.Entry{Kind: report.Step, Name: fmt.Sprint("step-", step), State: report.Done, Start: report.Seconds(step), End: report.Seconds(step + 1)})
	}
	if n%2 == 1 {
		finding := report.Finding{Rule: "step-failed", Summary: "step migrate exited 1", LastOutput: fmt.Sprintf("no route to 10.0.%d.%d", n/256, n%256)}
		for line := range 40 {
			finding.LogTail = append(finding.LogTail, fmt.Sprint(r.Instance, line, strings.Repeat(" output", 12)))
		}
		r.Fail(finding)
	}
	return r
}

// fleetStores serves the reports from a bucket and a log group, and returns the environment of a reader.
// Each answer takes 20 ms, as it might from a desk.
func fleetStores(b *testing.B, reports int) []string {
	b.Helper()
	cloud := fakeaws.New(fakeaws.Config{})
	bucket, group := cloud.CreateBucket("reports"), cloud.CreateLogGroup("/boot/web")
	for n := range reports {
		r := fleetReport(n)
		object, err := json.MarshalIndent(r, "", "  ")
		must(b, err)
		event, err := json.Marshal(r)
		must(b, err)
		bucket.Put("web/"+r.Instance+".json", object)
		group.Put(fakeaws.LogEvent{Stream: r.Instance, Time: time.Now(), Message: string(event)})
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(20 * time.Millisecond)
		cloud.ServeHTTP(w, r)
	}))
	b.Cleanup(server.Close)
	keys := cloud.CreateUser("ops", fakeaws.Permission{Action: "*"})
	return append(fakeaws.Env(server.URL), "AWS_REGION="+cloud.Region(), "AWS_ACCESS_KEY_ID="+keys.AccessKeyID, "AWS_SECRET_ACCESS_KEY="+keys.SecretAccessKey)
}

// BenchmarkReports times the whole of status --from, and takes its peak memory.
func BenchmarkReports(b *testing.B) {
	for _, reports := range []int{1000, 10_000} {
		for _, read := range []struct{ name, flags, want string }{
			{"s3", "--from s3://reports/web --by zone", fmt.Sprintf("%d of %d instances failed", reports/2, reports)},
			{"s3-json", "--from s3://reports/web --json", fmt.Sprintf(`"count": %d,`, reports/2)},
			{"logs", "--from /boot/web --by zone", fmt.Sprintf("%d of %d instances failed", reports/2, reports)},
		} {
			b.Run(fmt.Sprint(reports, "-", read.name), func(b *testing.B) {
				env, status := fleetStores(b, reports), append([]string{guesttest.Binary(b), "status"}, strings.Fields(read.flags)...)
				var times []time.Duration
				for b.Loop() {
					cmd := exec.CommandContext(b.Context(), status[0], status[1:]...)
					cmd.Env = env
					started := time.Now()
					out, err := cmd.CombinedOutput()
					if times = append(times, time.Since(started)); !strings.Contains(string(out), read.want) {
						b.Fatalf("%v\n%.500s", err, out)
					}
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(medianMilliseconds(times), "median-ms")
				b.ReportMetric(peakMiB(b, env, append([]string{"sh", "-c", `"$@" >/dev/null 2>&1; [ $? = 1 ]`, "sh"}, status...)...), "peak-MiB")
			})
		}
	}
}
