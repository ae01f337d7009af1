package reportstore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

func success(instance string) report.Report {
	return report.Report{Version: report.Version, Instance: instance, Verdict: report.Success}
}

func from(origin report.Origin, r report.Report) report.Report {
	r.Origin = origin
	return r
}

// storeAgo puts a report in both stores.
func (a account) storeAgo(age time.Duration, r report.Report) {
	document, _ := json.Marshal(r)
	a.bucket.PutAt(time.Now().Add(-age), "web/"+r.Instance+".json", document)
	a.group.Put(fakeaws.LogEvent{Stream: r.Instance, Time: time.Now().Add(-age), Message: string(document)})
}

func (c Contents) ids() string {
	var ids []string
	for _, r := range c.Reports {
		ids = append(ids, r.Instance)
	}
	slices.Sort(ids)
	return strings.Join(ids, " ")
}

func (c Contents) noted(text string) bool { return strings.Contains(strings.Join(c.Notes, "\n"), text) }

func TestFiltersGoByTheLatestReport(t *testing.T) {
	a := newAccount(t)
	digest := report.UserDataID{UserDataSHA256: strings.Repeat("ab", 32)}
	a.storeAgo(3*time.Hour, from(report.Origin{Image: "ami-1", Zone: "a"}, failure("i-2", "before it was rebuilt")))
	a.storeAgo(2*time.Hour, from(report.Origin{Image: "ami-1", Zone: "a"}, success("i-1")))
	a.storeAgo(time.Hour, from(report.Origin{Image: "ami-2", Zone: "a", UserDataID: digest}, success("i-2")))
	a.storeAgo(time.Minute, from(report.Origin{Image: "ami-2", Zone: "b"}, success("i-3")))
	a.storeAgo(time.Minute, success("i-older-agent"))
	for conditions, want := range map[string]string{
		"image=ami-1":                "i-1",
		"Image_ID=ami-2 zone=b":      "i-3",
		"zone=a zone=b":              "i-1 i-2 i-3",
		"user-data=ABABABAB":         "i-2",
		"image=ami":                  "",
		"launch-template-version=12": "",
	} {
		where, err := ParseFilter(strings.Fields(conditions))
		if err != nil {
			t.Fatal(err)
		}
		for store, got := range a.readBoth(t, Reader{Where: where}) {
			if got.ids() != want || got.Others != 4-len(got.Reports) || !got.noted("for lack of") {
				t.Errorf("%s in %s: %q, %d others, %q", conditions, store, got.ids(), got.Others, got.Notes)
			}
		}
	}
	for store, got := range a.readBoth(t, Reader{Since: time.Now().Add(-90 * time.Minute), Until: time.Now().Add(-30 * time.Minute)}) {
		if got.ids() != "i-2" {
			t.Errorf("a period in %s: %q", store, got.ids())
		}
	}
}

func TestAFilterTellsOfFailuresThatItCannotPlace(t *testing.T) {
	a := newAccount(t)
	a.storeAgo(time.Minute, from(report.Origin{Group: "web", Zone: "a"}, success("i-1")))
	a.storeAgo(time.Minute, from(report.Origin{Zone: "a"}, failure("i-no-tags", "broken")))
	a.storeAgo(time.Minute, from(report.Origin{Zone: "b"}, failure("i-other-zone", "broken")))
	a.storeAgo(time.Minute, from(report.Origin{Group: "db", Zone: "a"}, failure("i-other-group", "broken")))
	a.storeAgo(time.Minute, failure("i-older-agent", "broken"))
	a.storeAgo(time.Minute, success("i-older-success"))
	for store, got := range a.readBoth(t, Reader{Where: Filter{"group": {"web"}, "zone": {"a"}}}) {
		if got.ids() != "i-1" || !got.noted("2 FAILURE reports left out") {
			t.Errorf("%s: %q, %q", store, got.ids(), got.Notes)
		}
	}
}

func TestAGroupAwaitsEachMember(t *testing.T) {
	a := newAccount(t)
	web := &fakeaws.Group{Name: "web", Desired: 4}
	for _, id := range []string{"i-new", "i-veteran", "i-silent"} {
		a.Launch(fakeaws.InstanceConfig{ID: id, Group: web})
	}
	a.Launch(fakeaws.InstanceConfig{ID: "i-warm", Group: &fakeaws.Group{Name: "web", Desired: 4, WarmState: "Warmed:Stopped"}})
	a.storeAgo(48*time.Hour, success("i-veteran"))
	a.storeAgo(48*time.Hour, from(report.Origin{Group: "web"}, failure("i-long-gone", "last week's")))
	a.storeAgo(0, success("i-new"))
	a.storeAgo(0, success("i-stranger"))
	a.storeAgo(0, from(report.Origin{Group: "db"}, failure("i-db", "another group's")))

	reader := Reader{Group: "web", OldMembers: true, Since: time.Now().Add(-time.Hour)}
	expect := func(ids string, verdict report.Verdict, cause string, silent ...string) {
		t.Helper()
		for store, got := range a.readBoth(t, reader) {
			o := Summarize(got, 1)
			if got.ids() != ids || o.Verdict != verdict || !strings.Contains(o.Cause, cause) ||
				!slices.EqualFunc(o.Silent, silent, func(s Silent, id string) bool { return s.ID == id }) {
				t.Errorf("%s has %q:\n%s", store, got.ids(), o.Text())
			}
		}
	}
	expect("i-new i-veteran", report.Pending, "no report from 1 instance", "i-silent")
	a.storeAgo(0, success("i-silent"))
	expect("i-new i-silent i-veteran", report.Pending, "1 below its desired capacity")
	a.Launch(fakeaws.InstanceConfig{ID: "i-last", Group: web})
	a.storeAgo(0, success("i-last"))
	expect("i-last i-new i-silent i-veteran", report.Success, "all 4")
	reader.OldMembers = false
	expect("i-last i-new i-silent", report.Pending, "no report from 1 instance", "i-veteran")
	a.storeAgo(0, failure("i-ended", "it names no group"))
	expect("i-ended i-last i-new i-silent", report.Failure, "it names no group", "i-veteran")

	for store, got := range a.readBoth(t, Reader{Group: "db"}) {
		if got.ids() != "i-db i-ended" || !got.noted("no Auto Scaling group db") || !got.noted("1 failed instance counted") {
			t.Errorf("a deleted group in %s: %q, %q", store, got.ids(), got.Notes)
		}
	}
	a.publishDrift(t, drift("i-new"))
	for store, got := range a.readBoth(t, Reader{Group: "web", Drift: true}) {
		if o := SummarizeDrift(got, 1); o.Status != report.NotChecked || len(o.Silent) != 3 {
			t.Errorf("drift in %s:\n%s", store, o.Text())
		}
	}
}

func TestALargeReadKeepsEveryVerdictAndOneOutputOfEachCause(t *testing.T) {
	a := accountIn(t, fakeaws.New(fakeaws.Config{}))
	for i := range 200 {
		r := failure(fmt.Sprintf("i-%03d", i), fmt.Sprint("no route to 10.0.0.", i))
		if i == 199 {
			r.Cause = "rare"
		}
		r.LogTail = []string{strings.Repeat("x", 4000), r.Instance}
		a.storeAgo(0, r)
	}
	small := usualLimits
	small.detail, small.bytes = 20_000, 100_000
	for store, got := range a.readBoth(t, Reader{Brief: true, limits: small}) {
		groups := fold(got.Reports)
		if len(groups) != 2 || groups[0].Count != 199 {
			t.Fatalf("%s has %d groups", store, len(groups))
		}
		for _, group := range groups {
			if !slices.Contains(group.LogTail, group.LogTailOf) || !slices.Contains(group.Instances, group.LogTailOf) {
				t.Errorf("%s: %s lacks its output", store, group.Cause)
			}
		}
	}
	few := usualLimits
	few.items = 199
	for _, store := range []string{"s3://reports/web", "/boot/web"} {
		location, _ := ParseLocation(store)
		for _, limits := range []limits{small, few} {
			if _, err := (&Reader{Client: a.client, From: location, limits: limits}).Read(t.Context()); !errors.Is(err, errTooMuch) {
				t.Errorf("whole reports of %s, within %+v: %v", store, limits, err)
			}
		}
	}
}

func TestObjectsAreReadSideBySideOverLastingConnections(t *testing.T) {
	const objects = 5 * concurrentReads
	a := accountIn(t, fakeaws.New(fakeaws.Config{}))
	for i := range objects {
		a.storeAgo(0, success(fmt.Sprint("i-", i)))
	}
	var connections, requests atomic.Int32
	crowded := make(chan struct{})
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// No report is served until many have been asked for.
		if strings.HasSuffix(r.URL.Path, reportSuffix) {
			if requests.Add(1) == concurrentReads {
				close(crowded)
			}
			select {
			case <-crowded:
			case <-r.Context().Done():
			}
		}
		a.ServeHTTP(w, r)
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	defer server.Close()

	var last [2]int
	reader := Reader{
		Client:   awsapi.New(awsapi.Config{Endpoint: server.URL, MetadataEndpoint: server.URL, Region: a.Region(), Credentials: a.client.Credentials()}),
		Progress: func(done, total int) { last = [2]int{done, total} },
	}
	reader.From, _ = ParseLocation("s3://reports/web")
	got, err := reader.Read(t.Context())
	if err != nil || len(got.Reports) != objects || last != [2]int{objects, objects} || connections.Load() > 2*concurrentReads {
		t.Errorf("%d reports over %d connections, progress %v, %v", len(got.Reports), connections.Load(), last, err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	reader.Progress = func(int, int) { cancel() }
	if got, err := reader.Read(ctx); err == nil {
		t.Errorf("an interrupted read gave %d reports", len(got.Reports))
	}
}

func FuzzParseFilter(f *testing.F) {
	f.Add("zone=a", "a")
	f.Add("User_Data=ABCDEF01", "abcdef0123")
	f.Fuzz(func(t *testing.T, condition, value string) {
		filter, err := ParseFilter([]string{condition})
		if err != nil {
			return
		}
		if filter.matches(report.Origin{}) {
			t.Errorf("%q matches a report without an origin", condition)
		}
		if filter.matches(report.Origin{Zone: value}) && !strings.Contains(condition, value) {
			t.Errorf("%q matches the zone %q", condition, value)
		}
	})
}
