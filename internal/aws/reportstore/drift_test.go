package reportstore

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

func drift(instance string, items ...report.DriftItem) report.Drift {
	return report.NewDrift(instance, time.Now(), items)
}

func modified(name, property, expected, actual string) report.DriftItem {
	return report.DriftItem{Kind: "file", Name: name, Status: report.Modified, Differences: []report.Difference{{Property: property, Expected: expected, Actual: actual}}}
}

func (a account) publishDrift(t *testing.T, d report.Drift) {
	t.Helper()
	if err := errors.Join(PublishDrift(t.Context(), a.client, a.both, d)...); err != nil {
		t.Fatal(err)
	}
}

// readBoth reads the bucket and the log group in the same way.
func (a account) readBoth(t *testing.T, reader Reader) map[string]Contents {
	t.Helper()
	found := map[string]Contents{}
	for _, store := range []string{"s3://reports/web", "/boot/web"} {
		reader.Client = a.client
		reader.From, _ = ParseLocation(store)
		contents, err := reader.Read(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		found[store] = contents
	}
	return found
}

func TestDriftAndBootsAreKeptApart(t *testing.T) {
	a := newAccount(t)
	a.publish(t, report.Report{Version: report.Version, Instance: "i-1", Verdict: report.Success})
	a.publishDrift(t, drift("i-1", modified("/a", "mode", "0644", "0666")))
	a.publishDrift(t, drift("i-1"))
	a.publishDrift(t, drift("i-12", modified("/a", "mode", "0644", "0666")))

	stored := a.bucket.Objects()["web/i-12.drift.json"]
	if _, err := decode(stored); len(stored) == 0 || !errors.Is(err, errForeign) {
		t.Errorf("a reader that knows only boots gets %v from %s", err, stored)
	}
	if _, ok := decodeHooks(stored); ok {
		t.Error("it passes for cfn-hup's results")
	}
	for store, got := range a.readBoth(t, Reader{}) {
		if len(got.Reports) != 1 || len(got.Drifts)+len(got.Notes)+len(got.Hooks) > 0 {
			t.Errorf("boots in %s: %+v", store, got)
		}
	}
	for store, got := range a.readBoth(t, Reader{Drift: true}) {
		if o := SummarizeDrift(got, 1); o.Cause != "1 of 2 instances drifted" || len(got.Reports)+len(got.Notes) > 0 {
			t.Errorf("drift in %s: %+v", store, got)
		}
	}
	for store, got := range a.readBoth(t, Reader{Drift: true, Instance: "i-1"}) {
		if o := SummarizeDrift(got, 1); o.Status != report.InSync || len(o.Results) != 1 {
			t.Errorf("one instance in %s: %+v", store, got)
		}
	}
	if errs := PublishDrift(t.Context(), a.client, a.both, drift("")); len(errs) != 1 {
		t.Errorf("without an id: %v", errs)
	}
}

func TestResultsFromATimerDoNotFillARead(t *testing.T) {
	a := accountIn(t, fakeaws.New(fakeaws.Config{}))
	a.publish(t, failure("i-1", "broken"))
	a.publishDrift(t, drift("i-1", modified("/a", "mode", "0644", "0666")))
	earlier, _ := json.Marshal(drift("i-1"))
	few := usualLimits
	few.items, few.bytes = 20, 20*len(earlier)
	for i := range 2 * few.items {
		a.group.Put(fakeaws.LogEvent{Stream: "i-1.drift", Time: time.Now().Add(time.Duration(i)*time.Millisecond - time.Hour), Message: string(earlier)})
		a.bucket.PutAt(time.Now().Add(-time.Hour), fmt.Sprintf("web/i-gone%d.drift.json", i), earlier)
	}
	for store, got := range a.readBoth(t, Reader{limits: few}) {
		if len(got.Reports) != 1 || len(got.Notes) > 0 {
			t.Errorf("boots in %s: %+v", store, got)
		}
	}
	got, err := (&Reader{Client: a.client, From: Location{logGroup: "/boot/web"}, Drift: true, limits: few}).Read(t.Context())
	if err != nil || len(got.Drifts) != 1 || got.Drifts[0].Status != report.Drifted {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestALargeResultKeepsItsCountsAndItsDrift(t *testing.T) {
	a := newAccount(t)
	var items []report.DriftItem
	for _, status := range []report.DriftStatus{report.InSync, report.NotChecked, report.Deleted} {
		for i := range 2000 {
			items = append(items, report.DriftItem{Kind: "file", Name: fmt.Sprint("/srv/", i), Status: status})
		}
	}
	items[4000].Detail = strings.Repeat("é", maxDriftSize)
	items[4001].Differences = []report.Difference{{Property: "result", Actual: items[4000].Detail}}
	whole := drift("i-1", items...)
	a.publishDrift(t, whole)
	if !slices.EqualFunc(whole.Items, items, func(a, b report.DriftItem) bool { return a.Status == b.Status && a.Detail == b.Detail }) ||
		whole.Items[4001].Differences[0].Actual != items[4000].Detail {
		t.Error("the caller's result was changed")
	}
	for store, got := range a.readBoth(t, Reader{Drift: true}) {
		d := got.Drifts[0]
		if d.Counts != whole.Counts || len(d.Items) < 100 || len(d.DriftedItems()) != len(d.Items) ||
			!strings.Contains(d.Text(), fmt.Sprintf("and %d more", 4000-len(d.Items))) {
			t.Errorf("%s: %+v, %d items", store, d.Counts, len(d.Items))
		}
		if text := SummarizeDrift(Contents{Drifts: []StoredDrift{d, d}}, 1).Text(); !strings.Contains(text, "and 1990 more") {
			t.Errorf("%s:\n%s", store, text)
		}
	}
}

func TestBadResultsAreSkippedWithANote(t *testing.T) {
	for document, note := range map[string]string{
		`<html>`: "not a result of liftoff verify",
		`{"version":1,"verdict":"SUCCESS","instance_id":"i-1"}`:                                     "not a result of liftoff verify",
		`{"version":2,"drift_status":{}}`:                                                           "upgrade liftoff",
		`{"version":1,"drift_status":"FINE","instance_id":"i-1"}`:                                   "damaged",
		`{"version":1,"drift_status":"IN_SYNC"}`:                                                    "damaged",
		`{"version":1,"drift_status":"IN_SYNC","instance_id":"i-1","counts":{"deleted":1}}`:         "damaged",
		`{"version":1,"drift_status":"IN_SYNC","instance_id":"i-1","items":[{"status":"DELETED"}]}`: "damaged",
	} {
		a := newAccount(t)
		a.bucket.Put("web/i-1.drift.json", []byte(document))
		a.group.Put(fakeaws.LogEvent{Stream: "i-1.drift", Time: time.Now(), Message: document})
		for store, got := range a.readBoth(t, Reader{Drift: true}) {
			if len(got.Drifts) > 0 || len(got.Notes) != 1 || !strings.Contains(got.Notes[0], note) {
				t.Errorf("%s in %s: %+v", document, store, got)
			}
		}
	}
}

func TestFoldingDrift(t *testing.T) {
	type items = []report.DriftItem
	mode, gone := modified("/a", "mode", "0644", "0666"), report.DriftItem{Kind: "file", Name: "/b", Status: report.Deleted}
	edited := func(from, to string) items {
		return items{modified("/a", "content", "sha256:"+strings.Repeat(from, 64), "sha256:"+strings.Repeat(to, 64))}
	}
	failing := func(detail string) items {
		return items{{Kind: "check", Name: "http", Status: report.Modified, Differences: []report.Difference{{Property: "result", Actual: detail}}}}
	}
	for name, c := range map[string]struct {
		a, b   items
		groups int
	}{
		"order":         {items{mode, gone}, items{gone, mode}, 1},
		"digests":       {edited("a", "b"), edited("c", "0"), 1},
		"addresses":     {failing("10.0.0.7:80 refused"), failing("10.0.1.9:80 refused"), 1},
		"not checked":   {items{mode}, items{mode, {Name: "/c", Status: report.NotChecked}}, 1},
		"another mode":  {items{mode}, items{modified("/a", "mode", "0644", "0600")}, 2},
		"another file":  {items{mode}, items{modified("/b", "mode", "0644", "0666")}, 2},
		"another cause": {failing("status 500"), failing("status 404"), 2},
		"property":      {items{mode}, edited("a", "b"), 2},
		"version":       {items{modified("a", "version", "1", "1.2.3.4")}, items{modified("a", "version", "1", "1.2.3.5")}, 2},
		"one more":      {items{mode}, items{mode, gone}, 2},
	} {
		if got := foldDrift([]StoredDrift{{Drift: drift("i-1", c.a...)}, {Drift: drift("i-2", c.b...)}}); len(got) != c.groups {
			t.Errorf("%s: %d groups", name, len(got))
		}
	}
}

func TestAFleetIsInSyncOnlyIfAllOfItIs(t *testing.T) {
	clean, partly := StoredDrift{Drift: drift("i-1")}, StoredDrift{Drift: drift("i-2", report.DriftItem{Status: report.NotChecked})}
	early := StoredDrift{Drift: report.Drift{Instance: "i-3", Status: report.NotChecked, Cause: "no verdict yet"}}
	drifted := StoredDrift{Drift: drift("i-4", modified("/key", "content", "", ""))}
	for _, c := range []struct {
		results  []StoredDrift
		expected int
		status   report.DriftStatus
		text     string
	}{
		{nil, 1, report.NotChecked, "no result yet"},
		{[]StoredDrift{clean}, 2, report.NotChecked, "1 of 2 instances have reported"},
		{[]StoredDrift{clean, early}, 1, report.NotChecked, "i-3\n  no verdict yet"},
		{[]StoredDrift{clean, partly}, 2, report.InSync, "i-1 i-2\n  some items were not checked on 1 instance"},
		{[]StoredDrift{clean, early, drifted}, 9, report.Drifted, "drifted\n\nDRIFTED on 1 instance: i-4\n  MODIFIED  file /key\n    content differs"},
	} {
		if o := SummarizeDrift(Contents{Drifts: c.results}, c.expected); o.Status != c.status || !strings.Contains(o.Text(), c.text) {
			t.Errorf("want %s and %q, got\n%s", c.status, c.text, o.Text())
		}
	}
}

func FuzzStoredDriftIsSafeToShow(f *testing.F) {
	f.Add([]byte(`{"version":1,"drift_status":"DRIFTED","instance_id":"\u001b[2J","cause":"\u009b","counts":{"modified":-1},"notes":["\r"],
		"items":[{"kind":"\u0007","name":"\r","status":"MODIFIED","detail":"\b","differences":[{"property":"\u001b","actual":"\u0000"}]},{"status":"\u001b"}]}`))
	f.Fuzz(func(t *testing.T, document []byte) {
		d, err := decodeDrift(document)
		if err != nil {
			return
		}
		for _, results := range [][]StoredDrift{{{Drift: d}}, {{Drift: d}, {Drift: d}}} {
			text := SummarizeDrift(Contents{Drifts: results}, 1).Text()
			if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
				t.Errorf("shown as %q", text)
			}
		}
	})
}
