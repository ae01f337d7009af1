package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/testkit/cdk"
)

func TestLintReadsTheRealCDKsOutput(t *testing.T) {
	t.Parallel()
	// The CDK's command line sets this, and an app that is run by itself does not.
	for _, context := range []string{`{}`, `{"aws:cdk:enable-path-metadata": true}`} {
		assembly := cdk.Synthesize(t, "testdata/cdk/faults.js", "CDK_CONTEXT_JSON="+context)
		if err := os.WriteFile(filepath.Join(assembly, "Stale.template.json"), []byte(`{"Resources": {`), 0o644); err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		lint := Commands()
		lint.SetArgs([]string{"lint", "--allow", "no-creation-policy", assembly})
		lint.SetOut(&out)
		lint.SetErr(&out)
		if err := lint.ExecuteContext(t.Context()); err == nil {
			t.Error("lint passed")
		}
		for _, want := range []string{
			"the CreationPolicy of Web/Fleet/ASG waits for a signal", "hint: call userData.addSignalOnExitCommand(",
			`Web/Jobs/Worker: cloud-init ignores the key "packges"`, "Prod/Db/Primary: the shell cannot parse this",
			"checked 4 files", "\n2 errors, 1 warning\n",
		} {
			if !strings.Contains(out.String(), want) {
				t.Errorf("with %s, %q is not in:\n%s", context, want, &out)
			}
		}
	}
}
