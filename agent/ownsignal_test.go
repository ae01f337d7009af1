//go:build linux

package agent

import (
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/journal"
)

func TestOwnSignalFindings(t *testing.T) {
	const logged = "[DEBUG] Signaling resource Node in stack web with unique ID "
	for name, c := range map[string]struct{ file, text, want string }{
		"our FAILURE":           {journal.SentFailure, "", rule.FailureSignalled.ID},
		"a call that sent none": {journal.UnsentSignal, "why", rule.SignalNotSent.ID + "why"},
		"AWS's FAILURE":         {awsSignalLog, logged + "i-1 and status FAILURE\n", rule.FailureSignalled.ID},
		"AWS's SUCCESS":         {awsSignalLog, logged + "i-1 and status SUCCESS\n", ""},
		"the builder's FAILURE": {awsSignalLog, logged + "i-2 and status FAILURE\n", ""},
	} {
		h := host.Host{Root: t.TempDir()}
		if err := h.WriteFile(c.file, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		for _, finding := range ownSignalFindings(h, "i-1") {
			got.WriteString(finding.Rule + finding.LastOutput)
		}
		if got.String() != c.want {
			t.Errorf("%s: got %q, want %q", name, &got, c.want)
		}
	}
}
