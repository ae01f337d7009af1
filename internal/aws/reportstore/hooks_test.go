package reportstore

import (
	"errors"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
)

func TestHooksAreFoldedAndAreNoBoots(t *testing.T) {
	a := newAccount(t)
	a.publish(t, report.Report{Version: report.Version, Instance: "i-1", Verdict: report.Success})
	for _, c := range []struct {
		instance string
		state    report.State
	}{{"i-1", report.Failed}, {"i-2", report.Failed}, {"i-3", report.Failed}, {"i-3", report.Done}} {
		hooks := report.Hooks{Version: report.Version, Instance: c.instance, Hooks: []report.Hook{{Name: "reload", State: c.state, Summary: "broke\x1b[2J"}}}
		if err := errors.Join(PublishHooks(t.Context(), a.client, a.both, hooks)...); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := decode(a.bucket.Objects()["web/i-2.cfn-hup.json"]); !errors.Is(err, errForeign) {
		t.Errorf("a reader that knows only boots gets %v", err)
	}
	for _, store := range []string{"s3://reports/web", "/boot/web"} {
		from, _ := ParseLocation(store)
		contents, err := (&Reader{Client: a.client, From: from}).Read(t.Context())
		o := Summarize(contents, 1)
		if text := o.Text(); err != nil || o.Verdict != report.Success || len(o.Reports) != 1 || len(o.Notes) > 0 ||
			!strings.Contains(text, "cfn-hup on 2 instances: i-1 i-2\n  hook reload: failed") || strings.Contains(text, "\x1b") {
			t.Errorf("%s: %v, %q\n%s", store, err, o.Notes, text)
		}
	}
}
