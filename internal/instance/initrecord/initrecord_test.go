package initrecord

import (
	"context"
	"fmt"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newHost(t testing.TB) host.Host {
	t.Helper()
	h, err := host.At(t.TempDir())
	must(t, err)
	return h
}

func plainLedger() Ledger {
	return Ledger{Mask: func(text string) string { return text }, Refused: func(line string) bool { return line == "refused" }}
}

func judge(l Ledger, runs []Run) (*journal.Journal, Standing) {
	j := journal.New("i-1")
	j.Boot = 1
	l.Enter(j, runs)
	return j, StandingOf(j, runs, true)
}

type rebooting struct{ host.Systemd }

func (rebooting) Shutdown(context.Context) (host.Shutdown, error) { return host.Rebooting, nil }

func TestWhichFailuresStand(t *testing.T) {
	web := Call{Resource: "Web", ConfigSets: []string{"default"}}
	in := func(h host.Host, call Call, configs ...string) *Recorder {
		record := Begin(h, call)
		for _, config := range configs {
			record.BeginConfig(config)
			record.BeginCommand("x")
		}
		return record
	}
	broken := Failure{Reason: "broke"}
	for name, c := range map[string]struct {
		runs          func(h host.Host)
		failed, notes int
	}{
		"a retry that fails elsewhere": {func(h host.Host) { in(h, web, "a").Fail(broken); in(h, web, "a", "b").Fail(broken) }, 1, 0},
		"the same config in another set": {func(h host.Host) {
			in(h, web, "a").Fail(broken)
			in(h, Call{Resource: "Web", ConfigSets: []string{"repair"}}, "a").Succeed()
		}, 0, 0},
		"another resource's config":   {func(h host.Host) { in(h, web, "a").Fail(broken); in(h, Call{Resource: "DB"}, "a").Succeed() }, 1, 0},
		"a success that came first":   {func(h host.Host) { in(h, web, "a").Succeed(); in(h, web, "a").Fail(broken) }, 1, 0},
		"metadata that came later":    {func(h host.Host) { in(h, web).Fail(broken); in(h, web, "a").Succeed() }, 0, 0},
		"a retry that is under way":   {func(h host.Host) { in(h, web, "a").Fail(broken); in(h, web, "a") }, 0, 1},
		"a stack that waits no more":  {func(h host.Host) { in(h, web, "a").Fail(Failure{Reason: "broke", Output: "refused\n"}) }, 0, 1},
		"a failure during a shutdown": {func(h host.Host) { h.Systemd = rebooting{}; in(h, web, "a").Fail(broken) }, 0, 1},
	} {
		h := newHost(t)
		c.runs(h)
		if _, got := judge(plainLedger(), Runs(h)); len(got.Failed) != c.failed || len(got.Notes) != c.notes {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAKillIsExcusedOnlyByAShutdown(t *testing.T) {
	for _, goingDown := range []bool{false, true} {
		l := plainLedger()
		l.GoingDown = goingDown
		if _, got := judge(l, []Run{{State: report.Running, Killed: true}}); (len(got.Notes) == 1) != goingDown || (len(got.Killed) == 1) == goingDown {
			t.Errorf("going down %v: got %+v", goingDown, got)
		}
	}
}

func TestRecordsStaySmall(t *testing.T) {
	h := newHost(t)
	for range maxRuns + 5 {
		Begin(h, Call{Resource: "Web"})
	}
	if runs := Runs(h); len(runs) != maxRuns {
		t.Errorf("%d runs are kept", len(runs))
	}
	var huge Run
	for i := range 3000 {
		huge.Spans = append(huge.Spans, Span{Config: "a", Command: fmt.Sprint(i, strings.Repeat("x", 1000)), State: report.Done})
	}
	// The first release takes a report with more than 2000 entries, or a name past 256 bytes, for a damaged one.
	if j, _ := judge(plainLedger(), []Run{huge}); len(j.Report.Timeline) != maxEntries || len(j.Report.Timeline[0].Name) > 256 || len(j.Report.Notes) != 1 {
		t.Errorf("got %d entries, and %q", len(j.Report.Timeline), j.Report.Notes)
	}
}

func TestDeclarationsAreTheLatestOfEachConfig(t *testing.T) {
	h := newHost(t)
	must(t, journal.New("i-1").Save(h))
	for _, file := range []string{"/old", "/new"} {
		record := Begin(h, Call{Resource: "Web"})
		record.BeginConfig("a")
		record.Declare(Declared{Files: []string{file}})
		record.Declare(Declared{Packages: []Package{{Manager: "rpm", Name: "app", Versions: []string{"https://example.com/a.rpm?signature=x"}}}})
		record.Succeed()
	}
	want := []DeclaredConfig{{Source: "Web", Config: "a", Declared: Declared{
		Files: []string{"/new"}, Packages: []Package{{Manager: "rpm", Name: "app", Versions: []string{"https://example.com/a.rpm?***"}}},
	}}}
	if got, err := Declarations(h, "i-1"); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if got, err := Declarations(h, "i-clone"); err != nil || got != nil {
		t.Errorf("a clone has %+v, %v", got, err)
	}
}

func TestWhenAHookIsDue(t *testing.T) {
	now := time.Now()
	failed, done := report.Hook{Name: "a", State: report.Failed, Summary: "broke", StartedAt: now}, report.Hook{Name: "a", State: report.Done}
	for name, c := range map[string]struct {
		hook report.Hook
		sent string
		ago  time.Duration
		due  bool
	}{
		"a success":             {done, "", 0, false},
		"a first failure":       {failed, "", 0, true},
		"the same again":        {failed, "broke", time.Hour, false},
		"another cause at once": {failed, "other", time.Minute, false},
		"another cause later":   {failed, "other", time.Hour, true},
		"half a day of it":      {failed, "broke", 13 * time.Hour, true},
		"a recovery":            {done, "broke", 0, true},
	} {
		record := hooksRecord{Hooks: []report.Hook{c.hook}, SentAt: now.Add(-c.ago)}
		if c.sent != "" {
			record.Sent = map[string]string{"a": c.sent}
		}
		if record.isDue(now) != c.due {
			t.Errorf("%s: want due to be %v", name, c.due)
		}
	}
}

func TestAHookReachesTheImagesStoreOnceThatExists(t *testing.T) {
	cloud := fakeaws.New(fakeaws.Config{})
	// This is what liftoff iam grants for reports.
	role := &fakeaws.Role{Name: "web", Allow: []fakeaws.Permission{{Action: "s3:PutObject", Resource: "arn:aws:s3:::reports/web/i-*.json"}}}
	instance := cloud.Launch(fakeaws.InstanceConfig{Role: role})
	server := httptest.NewServer(instance)
	defer server.Close()
	hooks := Hooks{Host: newHost(t), AWS: awsapi.Config{Endpoint: server.URL, MetadataEndpoint: server.URL}}
	must(t, hooks.Host.WriteFile("/etc/liftoff/agent.yaml", []byte(`report: {s3: "s3://reports/web"}`), 0o644))

	run := HookRun{Name: "a", Started: time.Now(), Failure: "broke", Output: "GET https://example.com/?signature=secret"}
	for range 2 {
		if hooks.Record(t.Context(), run) == nil {
			t.Error("a missing bucket is no error")
		}
	}
	bucket := cloud.CreateBucket("reports")
	must(t, hooks.Send(t.Context()))
	if got := string(bucket.Objects()["web/"+instance.ID()+".cfn-hup.json"]); !strings.Contains(got, `"failures": 2`) || strings.Contains(got, "secret") {
		t.Errorf("the store has %q", got)
	}
}

func FuzzRun(f *testing.F) {
	f.Add([]byte(`{"version":1,"state":"failed","spans":[{"config":"a","command":"b","state":"failed","start_ns":-1}],"failure":{"reason":"x"}}`))
	f.Add([]byte(`{"version":2}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var run Run
		if decode(data, &run) != nil {
			return
		}
		j, _ := judge(plainLedger(), []Run{run})
		if IsNews(j, []Run{run}) || j.Report.Text() == "" {
			t.Errorf("entering it once was not enough: %+v", j.CfnInit)
		}
	})
}
