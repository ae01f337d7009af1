package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// largeTemplate has 500 instances, each with a script of its own that signals. Nearly
// all of its megabyte is shell, which is the most work that lint can be given.
func largeTemplate(format string) string {
	var resources []string
	for i := range 500 {
		_, script := inputs(2)
		if format == "json" && i%4 == 0 {
			_, script = inputs(3) // It makes up for YAML's indentation.
		}
		script = strings.Replace(script, "pipefail\n", fmt.Sprintf(
			"pipefail\ntrap 'cfn-signal -e $? --stack ${AWS::StackId} --resource Web%d --region ${AWS::Region}' EXIT\n", i), 1)
		if format == "json" {
			quoted, _ := json.Marshal(script)
			resources = append(resources, fmt.Sprintf(`"Web%d": {"Type": "AWS::EC2::Instance", "CreationPolicy": {"ResourceSignal": {"Timeout": "PT15M"}},
"Properties": {"UserData": {"Fn::Base64": {"Fn::Sub": %s}}}}`, i, quoted))
		} else {
			resources = append(resources, fmt.Sprintf(` Web%d:
  Type: AWS::EC2::Instance
  CreationPolicy: {ResourceSignal: {Timeout: PT15M}}
  Properties:
   UserData:
    Fn::Base64: !Sub |
     %s`, i, strings.ReplaceAll(strings.TrimSpace(script), "\n", "\n     ")))
		}
	}
	if format == "json" {
		return `{"Resources": {` + strings.Join(resources, ",") + "}}"
	}
	return "Resources:\n" + strings.Join(resources, "\n")
}

// BenchmarkTemplate lints a template at CloudFormation's limits of size and resources.
func BenchmarkTemplate(b *testing.B) {
	for _, format := range []string{"yaml", "json"} {
		b.Run(format, func(b *testing.B) {
			text, name := largeTemplate(format), filepath.Join(b.TempDir(), "template."+format)
			if len(text) < 1e6 {
				b.Fatalf("the template has only %d bytes", len(text))
			}
			must(b, os.WriteFile(name, []byte(text), 0o600))
			binary := guesttest.Binary(b)
			var times []time.Duration
			for b.Loop() {
				times = append(times, timed(b, fakeaws.Env("http://127.0.0.1:1"), binary, "lint", name))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(len(text))/1e6, "MB")
			b.ReportMetric(medianMilliseconds(times), "ms")
		})
	}
}
