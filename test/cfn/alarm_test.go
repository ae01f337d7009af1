package cfn

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/testkit/cfnlint"
)

const alarmTemplate = "../../examples/alarm/template.yaml"

func TestAlarmPassesCfnLint(t *testing.T) {
	if out, err := cfnlint.Find(t)(alarmTemplate); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestAlarmPatternsNameWhatIsStored(t *testing.T) {
	stored, err := json.Marshal([]any{
		report.Report{Verdict: report.Failure, Origin: report.Origin{Group: "web"}},
		report.NewDrift("i-1", time.Now(), []report.DriftItem{{Status: report.Deleted}}),
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range []string{alarmTemplate, "../../docs/guides/alarms.md"} {
		terms := regexp.MustCompile(`\$\.([\w.]+) = ("\w+")`).FindAllStringSubmatch(string(read(t, file)), -1)
		if len(terms) == 0 {
			t.Errorf("%s has no pattern", file)
		}
		for _, term := range terms {
			if field := fmt.Sprintf(`"%s":%s`, strings.ReplaceAll(term[1], ".", `":{"`), term[2]); !strings.Contains(string(stored), field) {
				t.Errorf("%s: %s is not in %s", file, term[0], stored)
			}
		}
	}
}
