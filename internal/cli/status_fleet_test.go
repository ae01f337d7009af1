package cli

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/aws/reportstore"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/mime"
)

// documentedTime is when the manual's reports were stored.
var documentedTime = time.Date(2026, 1, 31, 9, 0, 0, 0, time.UTC)

func withOrigin(document []byte, origin report.Origin, elapsed report.Seconds) []byte {
	var r report.Report
	_ = json.Unmarshal(document, &r)
	r.Origin, r.Elapsed = origin, elapsed
	document, _ = json.Marshal(r)
	return document
}

func wantInManual(t *testing.T, flags, output string) {
	t.Helper()
	if manual, _ := os.ReadFile("../../docs/guides/reports.md"); !strings.Contains(string(manual), flags+"\n"+output+"```") {
		t.Errorf("for %s, the manual shows something other than:\n%s", flags, output)
	}
}

func TestStatusOfAnAutoScalingGroupIsAsDocumented(t *testing.T) {
	w, bucket := atDesk(t)
	const id = "i-0aaaaaaaaaaaaaaa"
	for i, boot := range []struct {
		version, output string
		elapsed         report.Seconds
	}{{"6", "", 38}, {"6", "", 41}, {"6", "", 55}, {"7", "no route to 10.0.1.7", 12}, {"7", "", 0}} {
		instance := fmt.Sprint(id, i+1)
		w.Launch(fakeaws.InstanceConfig{ID: instance, Group: &fakeaws.Group{Name: "web"}, LaunchTemplate: "lt-0bbbbbbbbbbbbbbb1", LaunchTemplateVersion: boot.version})
		if boot.elapsed > 0 {
			document := withOrigin(storedReport(instance, boot.output), report.Origin{LaunchTemplateVersion: boot.version}, boot.elapsed)
			bucket.PutAt(documentedTime.Add(time.Duration(i)*time.Minute), "web/"+instance+".json", document)
		}
	}
	status := func(flags string) outcome {
		return w.run("liftoff", strings.Fields("status --from s3://boot-reports/web --region "+w.Region()+" "+flags)...)
	}
	got := status("--group web --by version")
	got.want(t, exitFailed, "older ones of the group's present instances")
	wantInManual(t, "--group web --by version", got.stdout)

	for flags, want := range map[string]struct {
		status int
		text   string
	}{
		"--group web --where version=6":            {exitPending, "PENDING  there is no report from 1 instance of the group"},
		"--group web --since 1h":                   {exitPending, "NO REPORT from 5 instances"},
		"--group web --json":                       {exitFailed, `"lifecycle_state": "InService"`},
		"--group wbe":                              {exitPending, "no Auto Scaling group wbe in " + w.Region()},
		"--since all --where version=6":            {0, "all 3 instances succeeded"},
		"--since all --where zone=a":               {exitPending, "4 instances left out for lack of zone"},
		"--since all --by zone":                    {exitFailed, "with zone unknown"},
		"--since all --by version --json":          {exitFailed, `"median": 41`},
		"--until 2026-01-31T09:01:00Z":             {0, "all 2 instances succeeded"},
		"--until 2026-02-01T09:02:30Z":             {exitFailed, "3 objects left out as older"},
		"--until 2026-01-31T09:02:00Z --since all": {0, "1 object left out as newer"},
	} {
		if got := status(flags); got.status != want.status || !strings.Contains(got.stdout+got.stderr, want.text) {
			t.Errorf("%s: %+v", flags, got)
		}
	}
}

func TestStatusTellsOneUserDataFromAnother(t *testing.T) {
	w, bucket := atDesk(t)
	older, newer := []byte("#!/bin/sh\necho 1\n"), mime.Gzip([]byte("#!/bin/sh\necho 2\n"))
	bucket.Put("web/i-old.json", withOrigin(storedReport("i-old", ""), report.Origin{UserDataID: userdata.Identify(older)}, 1))
	bucket.Put("web/i-new.json", withOrigin(storedReport("i-new", "broken"), report.Origin{UserDataID: userdata.Identify(newer)}, 1))
	for content, want := range map[string]struct {
		status int
		text   string
	}{
		string(older): {0, "SUCCESS  i-old"},
		string(newer): {exitFailed, "FAILURE  i-new"},
		base64.StdEncoding.EncodeToString(newer) + "\r\n": {exitFailed, "FAILURE  i-new"},
		"#!/bin/sh\necho 3\n":                             {exitPending, "no report that matches"},
		"version: 1\nparts: [install.sh]\n":               {exitUsage, "is a spec"},
		"":                                                {exitUsage, "is empty"},
	} {
		file := filepath.Join(t.TempDir(), "user-data")
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		got := w.run("liftoff", "status", "--from", "s3://boot-reports/web", "--user-data", file)
		if got.status != want.status || !strings.Contains(got.stdout+got.stderr, want.text) {
			t.Errorf("%q: %+v", content, got)
		}
	}
}

func TestAFleetsJSONIsTheSameInBatches(t *testing.T) {
	var contents reportstore.Contents
	for i := range 250 {
		r := report.Report{Instance: fmt.Sprint("i-", i), Verdict: report.Failure, Cause: "\n  \"reports\": [\u009b", LogTail: []string{"a\n]\n"}}
		contents.Reports = append(contents.Reports, reportstore.Stored{Report: r})
	}
	contents.Notes = []string{"after the reports"}
	var whole, batched strings.Builder
	overview := reportstore.Summarize(contents, 1)
	if printJSON(&whole, overview) != nil || printStatusJSON(&batched, overview) != nil || whole.String() != batched.String() {
		t.Errorf("got %d bytes, want %d", batched.Len(), whole.Len())
	}
}

func TestProgressShowsOnlyInALongRead(t *testing.T) {
	var out strings.Builder
	now := documentedTime
	line := progressLine{out: &out, now: func() time.Time { return now }}
	for _, step := range []time.Duration{time.Millisecond, 300 * time.Millisecond} {
		line.begin()
		for done := range 3 {
			now = now.Add(step)
			line.update(done+1, 3)
		}
		line.end()
	}
	if want := wipeLine + "reading reports: 2 of 3" + wipeLine + "reading reports: 3 of 3" + wipeLine; out.String() != want {
		t.Errorf("got %q", out.String())
	}
}
