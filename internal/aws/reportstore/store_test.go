package reportstore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

type account struct {
	*fakeaws.Cloud

	bucket *fakeaws.Bucket
	group  *fakeaws.LogGroup
	client *awsapi.Client
	both   plan.Report
}

func newAccount(t *testing.T) account {
	t.Helper()
	return accountIn(t, fakeaws.New(fakeaws.Config{PageSize: 2}))
}

func accountIn(t *testing.T, cloud *fakeaws.Cloud) account {
	t.Helper()
	server := httptest.NewServer(cloud.Launch(fakeaws.InstanceConfig{Role: &fakeaws.Role{Name: "web", Allow: []fakeaws.Permission{{Action: "*"}}}}))
	t.Cleanup(server.Close)
	return account{
		cloud, cloud.CreateBucket("reports"), cloud.CreateLogGroup("/boot/web"),
		awsapi.New(awsapi.Config{Endpoint: server.URL, MetadataEndpoint: server.URL}),
		plan.Report{S3: plan.Value{Text: "s3://reports/web/"}, LogGroup: plan.Value{Text: "/boot/web"}},
	}
}

func failure(instance, cause string) report.Report {
	return report.Report{Version: report.Version, Instance: instance, Verdict: report.Failure, Cause: cause}
}

func (a account) publish(t *testing.T, r report.Report) {
	t.Helper()
	if err := errors.Join(Publish(t.Context(), a.client, a.both, r)...); err != nil {
		t.Fatal(err)
	}
}

func TestPublishOutlastsFaults(t *testing.T) {
	a := newAccount(t)
	if errs := Publish(t.Context(), a.client, plan.Report{}, failure("i-1", "")); len(errs)+len(a.Calls()) > 0 {
		t.Fatalf("with no store: %v, %v", errs, a.Calls())
	}
	a.Inject(fakeaws.Fault{Kind: fakeaws.Throttle, Service: fakeaws.S3, Times: 1})
	a.Inject(fakeaws.Fault{Kind: fakeaws.DropReply, Action: "CreateLogStream", Times: 1})
	large := failure("i-1", "broken")
	large.LogTail = append(slices.Repeat([]string{strings.Repeat("x", 1000)}, 300), "the end")
	a.publish(t, large)
	for _, document := range []string{string(a.bucket.Objects()["web/i-1.json"]), a.group.Events()[0].Message} {
		if got, err := decode([]byte(document)); err != nil || got.Cause != "broken" || !slices.Contains(got.LogTail, "the end") {
			t.Errorf("got %.100s, %v", document, err)
		}
	}
}

func TestAHungStoreDoesNotHoldUpTheOther(t *testing.T) {
	a := newAccount(t)
	a.Inject(fakeaws.Fault{Kind: fakeaws.Delay, Service: fakeaws.S3, Delay: time.Hour})
	ctx, cancel := context.WithCancel(t.Context())
	a.both.LogGroup.Text = "/missing"
	go func() {
		for ctx.Err() == nil && len(a.CallsTo(fakeaws.Logs)) == 0 {
			time.Sleep(time.Millisecond)
		}
		cancel()
	}()
	errs := Publish(ctx, a.client, a.both, failure("i-1", ""))
	if len(errs) != 2 || !strings.HasPrefix(errs[0].Error(), "s3://reports/web/: ") || !strings.HasPrefix(errs[1].Error(), "log group /missing: ") {
		t.Errorf("got %v", errs)
	}
}

func TestReadTakesTheLatestOfEachAndSkipsTheRest(t *testing.T) {
	a := newAccount(t)
	old, _ := json.Marshal(failure("i-old", "last week's"))
	a.bucket.PutAt(time.Now().Add(-time.Hour), "web/i-old.json", old)
	a.bucket.Put("web/deeper/i-old.json", old)
	a.bucket.Put("website/i-old.json", old)
	for range 4 {
		a.group.Put(fakeaws.LogEvent{Stream: "i-old", Time: time.Now().Add(-time.Hour), Message: string(old)})
	}
	for name, content := range map[string]string{
		"foreign": "<html>", "newer": `{"version": 2, "verdict": {}}`, "damaged": `{"version": 1, "verdict": "FINE", "instance_id": "i-9"}`,
		"large": string(old) + strings.Repeat(" ", maxReportSize),
	} {
		a.bucket.Put("web/"+name+".json", []byte(content))
		a.group.Put(fakeaws.LogEvent{Stream: name, Time: time.Now(), Message: content})
	}
	for _, cause := range []string{"first", "second"} {
		for i := range 3 {
			a.publish(t, failure(fmt.Sprint("i-", i), cause))
		}
	}
	for _, store := range []string{"s3://reports/web", "logs:/boot/web"} {
		from, _ := ParseLocation(store)
		reader := Reader{Client: a.client, From: from, Since: time.Now().Add(-time.Minute)}
		got, err := reader.Read(t.Context())
		notes := strings.Join(got.Notes, "\n")
		if groups := fold(got.Reports); err != nil || len(groups) != 1 || groups[0].Count != 3 || groups[0].Cause != "second" ||
			strings.Count(notes, "skipped") != 4 || !strings.Contains(notes, "upgrade liftoff") {
			t.Errorf("%s: got %+v, %v", store, got, err)
		}
		before := len(a.Calls())
		if _, err := reader.Read(t.Context()); err != nil || slices.ContainsFunc(a.Calls()[before:], func(c fakeaws.Call) bool { return c.Action == "GetObject" }) {
			t.Errorf("%s: a second read downloaded again, or failed: %v", store, err)
		}
	}
}

func TestAReadPastTheLimitsIsAnError(t *testing.T) {
	a := newAccount(t)
	for range 2*usualLimits.pages + 1 {
		a.group.Put(fakeaws.LogEvent{Stream: "app", Time: time.Now(), Message: "hello"})
	}
	if _, err := (&Reader{Client: a.client, From: Location{logGroup: "/boot/web"}}).Read(t.Context()); !errors.Is(err, errTooMuch) {
		t.Errorf("got %v", err)
	}
}

func TestFolding(t *testing.T) {
	for _, c := range []struct {
		a, b   string
		groups int
	}{
		{"no tag on i-0123456789abcdef0", "no tag on i-0fedcba987654321f", 1},
		{"read 10.0.0.7:40112->10.0.9.9:5432", "read 10.0.1.81:51000->10.0.9.9:5432", 1},
		{"ip-10-0-0-7 cannot reach 2600:1f18::a:1", "ip-10-0-3-44 cannot reach 2600:1f18:0:1:2:3:4:5", 1},
		{"2026-01-31T23:59:59.1Z gave up after 59.5s", "2026-02-01T00:00:03Z gave up after 1m2s", 1},
		{"timed out after 5001 milliseconds", "timed out after 5003 milliseconds", 1},
		{"step a exited 1", "step a exited 2", 2},
		{"step a exited 1", "step b exited 1", 2},
		{"10.0.0.1:80 refused", "10.0.0.1:443 refused", 2},
	} {
		if got := fold([]Stored{{Report: failure("i-1", c.a)}, {Report: failure("i-2", c.b)}}); len(got) != c.groups {
			t.Errorf("%q and %q make %d groups", c.a, c.b, len(got))
		}
	}
}

func FuzzStoredReportIsSafeToShow(f *testing.F) {
	f.Add([]byte(`{"version":1,"verdict":"FAILURE","instance_id":"\u001b[2J","cause":"\u009b","origin":{"zone":"\u001b"},"summary":"\r","log_tail":["\u0007"],
		"elapsed_seconds":-1,"timeline":[{"name":"a","state":"running","start_seconds":1e308,"end_seconds":-1e308}]}`))
	f.Fuzz(func(t *testing.T, document []byte) {
		r, err := decode(document)
		if err != nil {
			return
		}
		for _, reports := range [][]Stored{{{Report: r}}, {{Report: r}, {Report: r}}} {
			text := Summarize(Contents{Reports: reports}, 1, fields...).Text()
			if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
				t.Errorf("shown as %q", text)
			}
		}
	})
}
