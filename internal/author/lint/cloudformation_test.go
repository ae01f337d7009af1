package lint

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
)

func annotatedTemplates(tb testing.TB) map[string]string {
	tb.Helper()
	names, _ := filepath.Glob("testdata/cloudformation/*.yaml")
	templates := map[string]string{}
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			tb.Fatal(err)
		}
		templates[name] = string(text)
	}
	if len(templates) == 0 {
		tb.Fatal("no templates")
	}
	return templates
}

// Each line that should have a finding ends in "# want RULE", and no other has one.
func TestTemplatesHaveTheirFindingsOnly(t *testing.T) {
	for name, text := range annotatedTemplates(t) {
		var want []string
		for i, line := range strings.Split(text, "\n") {
			if _, rule, wanted := strings.Cut(line, "# want "); wanted {
				want = append(want, fmt.Sprint(i+1, " ", rule))
			}
		}
		saved, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		for _, data := range []string{text, saved} {
			findings := Sort(CloudFormation(name, []byte(data), nil, nodeconfig.Launch{}, false))
			var got []string
			for _, f := range findings {
				if got = append(got, fmt.Sprint(f.Line, " ", f.Rule)); f.Hint == "" || f.Column == 0 || strings.Contains(f.String(), "liftoffref") {
					t.Errorf("unfit to show: %v", f)
				}
			}
			if !slices.Equal(got, want) {
				t.Fatalf("want %q, got\n%v", want, findings)
			}
		}
	}
}

func TestTemplateSizeCountsOnlyWhatIsKnown(t *testing.T) {
	for filler, want := range map[string]bool{strings.Repeat("${AWS::Region}", 2000): false, strings.Repeat("x", 17000) + "${AWS::Region}": true} {
		text := `{"Resources": {"C": {"Type": "AWS::AutoScaling::LaunchConfiguration", "Properties": {"UserData": {"Fn::Base64": {"Fn::Sub": "#!/bin/sh\necho ` + filler + `"}}}}}}`
		if findings := CloudFormation("t", []byte(text), nil, nodeconfig.Launch{}, false); findings.HasErrors() != want || !want && len(findings) > 0 {
			t.Errorf("%.20s: %v", filler, findings)
		}
	}
}

func TestPublicTemplates(t *testing.T) {
	const folder, unreachable = "../../../../shared/corpus/templates", "signal-unreachable-on-failure"
	if _, err := os.Stat(folder); err != nil {
		t.Skip("the corpus is not beside this checkout")
	}
	for name, rule := range map[string]string{
		"AutoScalingRollingUpdates.yaml": unreachable, "AutoScalingRollingUpdates.json": unreachable, "private-vpc.yaml": unreachable,
		"ELBStickinessSample.yaml": unreachable, "VSCodeServer-pkg.yaml": unreachable,
		"InstanceWithCfnInit.json": "signal-wrong-status", "efs_with_automount_to_ec2.yaml": "no-marker",
		"ubuntu.yaml": "signal-ignores-failure", "ec2_with_waitcondition_template.yaml": "signal-ignores-failure",
		"AutoScalingMultiAZWithNotifications.yaml": "", "InstanceWithCfnInit.yaml": "", "windows.yaml": "",
	} {
		data, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			t.Fatal(err)
		}
		findings := CloudFormation(name, data, nil, nodeconfig.Launch{}, false)
		found := slices.ContainsFunc(findings, func(f diag.Finding) bool { return f.Rule == rule })
		if harmless := rule == "" || rule == "signal-ignores-failure"; found != (rule != "") || findings.HasErrors() == harmless {
			t.Errorf("%s: want %q, got\n%v", name, rule, findings)
		}
	}
}

func FuzzCloudFormation(f *testing.F) {
	for _, text := range annotatedTemplates(f) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, finding := range CloudFormation("t", []byte(text), nil, nodeconfig.Launch{}, true) {
			if finding.File != "t" || finding.Line < 1 {
				t.Errorf("no place in the template: %v", finding)
			}
		}
	})
}
