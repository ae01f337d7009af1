package cli

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

func storedDrift(instance string, items ...report.DriftItem) []byte {
	document, _ := json.Marshal(report.NewDrift(instance, time.Now(), items))
	return document
}

func TestStatusDriftIsAsDocumented(t *testing.T) {
	w, bucket := atDesk(t)
	const id = "i-0aaaaaaaaaaaaaaa"
	items := []report.DriftItem{
		{Kind: "file", Name: "/etc/app.conf", Status: report.Modified, Differences: []report.Difference{{Property: "mode", Expected: "0644", Actual: "0666"}}},
		{Kind: "file", Name: "/etc/cron.d/app", Status: report.Deleted},
	}
	stored := time.Now().UTC()
	bucket.PutAt(stored, "web/"+id+"1.drift.json", storedDrift(id+"1", items...))
	bucket.PutAt(stored, "web/"+id+"2.drift.json", storedDrift(id+"2", items...))
	bucket.PutAt(stored, "web/"+id+"3.drift.json", storedDrift(id+"3"))
	bucket.Put("web/"+id+"1.json", storedReport(id+"1", ""))
	bucket.PutAt(time.Now().AddDate(0, 0, -2), "web/i-old.drift.json", storedDrift("i-old", items...))

	got := w.run("liftoff", "status", "--from", "s3://boot-reports/web", "--drift")
	got.want(t, exitFailed, "1 object left out as older")
	wantInManual(t, "web --drift", strings.ReplaceAll(got.stdout, stored.Format(time.RFC3339), documentedTime.Format(time.RFC3339)))
	for flags, want := range map[string]struct {
		status int
		text   string
	}{
		"web":                                 {0, "SUCCESS  " + id + "1"},
		"web --drift --since 3d":              {exitFailed, "3 of 4 instances drifted"},
		"web --drift --by image":              {exitFailed, "DRIFTED on 2 instances with image unknown"},
		"web --drift --where zone=a":          {exitPending, "no result that matches"},
		"web --drift --json":                  {exitFailed, `"drift_status": "DRIFTED"`},
		"web --drift --instance i-old":        {exitFailed, "DRIFTED  i-old: 1 modified, 1 deleted"},
		"web/" + id + "3.drift.json --drift":  {0, "Checked at"},
		"other --drift":                       {exitPending, "NOT_CHECKED  there is no result yet"},
		"other --drift --wait --timeout 10ms": {exitPending, "gave up waiting"},
		"web/" + id + "3.drift.json":          {exitUsage, "add --drift"},
		"web/" + id + "1.json --drift":        {exitUsage, "ends in .drift.json"},
	} {
		got := w.run("liftoff", strings.Fields("status --from s3://boot-reports/"+flags)...)
		if got.status != want.status || !strings.Contains(got.stdout+got.stderr, want.text) {
			t.Errorf("%s: %+v", flags, got)
		}
	}
	w.run("liftoff", "status", "--drift").want(t, exitUsage, "run liftoff verify")
}

func TestStatusDriftWaitsForTheFleet(t *testing.T) {
	w, _ := atDesk(t)
	group := w.CreateLogGroup("/boot/web")
	group.Put(fakeaws.LogEvent{Stream: "i-1.drift", Time: time.Now(), Message: string(storedDrift("i-1"))})
	go func() {
		for t.Context().Err() == nil && len(w.CallsTo(fakeaws.Logs)) == 0 {
			time.Sleep(time.Millisecond)
		}
		group.Put(fakeaws.LogEvent{Stream: "i-2.drift", Time: time.Now(), Message: string(storedDrift("i-2"))})
	}()
	got := w.run("liftoff", "status", "--from", "/boot/web", "--region", w.Region(), "--drift", "--wait", "--timeout", "1m", "--count", "2")
	if got.status != 0 || !strings.HasPrefix(got.stdout, "IN_SYNC  no drift on 2 instances") {
		t.Errorf("got %+v", got)
	}
}
