package lint

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/format/plan"
)

// lintInit checks a JSON template with one resource, Box, whose Init key starts on line 2.
func lintInit(init, userData string) diag.Findings {
	if !strings.HasPrefix(userData, "{") {
		quoted, _ := json.Marshal(userData)
		userData = fmt.Sprintf(`{"Fn::Sub": %s}`, quoted)
	}
	return Sort(CloudFormation("t.json", fmt.Appendf(nil, `{"Parameters": {"P": {"Type": "String"}}, "Conditions": {"C": {"Fn::Equals": [{"Ref": "P"}, "x"]}},
"Resources": {"Box": {"Type": "AWS::AutoScaling::LaunchConfiguration", "Metadata": {"AWS::CloudFormation::Init": %s},
"Properties": {"UserData": {"Fn::Base64": %s}}}}}`, init, userData), nil, nodeconfig.Launch{}, false))
}

func TestInitMistakesAreErrorsOnlyWhereABootMeetsThem(t *testing.T) {
	const (
		top, call = "#!/bin/bash -e\n", "cfn-init --region eu-west-1 -s ${AWS::StackId} -r Box"
		broken    = `{"config": {"files": {"/a": {}}}}`
		sets      = `{"configSets": {"good": "a", "bad": "b"}, "a": {}, "b": {"files": {"/a": {}}}}`
	)
	for _, c := range []struct{ init, userData, want string }{
		{broken, top + call, "error init-invalid"},
		{broken, top + "(\n" + call + " || exit 1\n)", "error init-invalid"},
		{broken, top + call + " || true", "warning init-invalid"},
		{broken, top + "if [ -f /a ]; then " + call + "; fi", "warning init-invalid"},
		{broken, top + "cfn-init --region eu-west-1 -s other -r Box", "warning init-invalid"},
		{broken, top + "true", "warning init-not-run, warning init-invalid"},
		{sets, top + call + " -c good", "warning init-invalid"},
		{sets, top + call + " -c good,bad", "error init-invalid"},
		{sets, top + call, "warning init-invalid, error init-not-found"},
		{sets, top + call + " -c ${P}", "warning init-invalid"},
		{`{"configSets": {"default": "a", "unused": "b"}, "a": {}}`, top + call, "error init-config-set"},
		{`{"config": {"commands": {"a": {"command": "if x"}}}}`, top + call, "error shell-syntax"},
		{`{"config": {"commands": {"a": {"command": "if x", "ignoreErrors": true}}}}`, top + call, "warning shell-syntax"},
		{`{"config": {"commands": {"a": {"command": "x", "test": "if x"}}}}`, top + call, "warning shell-syntax"},
		{`{"config": {}}`, top + call + "x", "error init-not-found"},
		{`{"config": {}}`, top + "cfn-init --region eu-west-1 -s other -r Theirs", "warning init-not-found"},
		{`{"config": {}}`, top + "cfn-init -v", "warning init-not-found"},
		{`{"config": {}}`, top + call + " -c default, other", "error init-not-found"},
		{`{"config": {}}`, top + call + " -c default, other, third || true", "warning init-not-found"},
		{`{"config": {}}`, top + call + " --config-sets default", "warning init-not-found"},
		{`{"config": {}}`, top + call + " --configset default", ""},
		{`{"config": {}}`, top + call + " ${P}", ""},
		{`{"config": {}}`, top + call + " ${P} default", ""},
		{`{"config": {"sources": {"/a": "s3://b/k"}}}`, top + call, "error init-invalid"},
		{`{"config": {"sources": {"/a": "https://s3.${AWS::Region}.example.com/k"}}}`, top + call, "warning unsubstituted-reference"},
		{`{"config": {"files": {"/a": {"source": "https://s3.${AWS::Region}.example.com/k"}}}}`, top + call, "warning unsubstituted-reference"},
		{`{"config": {"files": {"/a": {"content": "region=${AWS::Region}"}}}}`, top + call, "warning unsubstituted-reference"},
		{`{"config": {"files": {"/a": {"content": {"Fn::Sub": "${AWS::Region} ${!Box} ${!HOME}"}}, "/b": {"content": {"a": ["${HOME}"]}}}}}`, top + call, ""},
		{`{"config": {"files": {"/a": {"content": "{{#a}}", "context": {"a": 1}}, "/b": {"content": "{{#a}}"}}}}`, top + call, "warning init-invalid"},
		{`{}`, top + call, "warning init-not-found"},
		{`{"Fn::Transform": {"Name": "AWS::Include"}}`, top + call + " -c any", "note not-evaluated"},
		// The call and the mistake are never in the same deployment.
		{`{"Fn::If": ["C", {"config": {}}, ` + broken + `]}`, `{"Fn::If": ["C", {"Fn::Sub": "#!/bin/sh\n` + call + `"}, "#!/bin/sh\ntrue"]}`, "warning init-invalid"},
		{`{"Fn::If": ["C", {"config": {}}, ` + broken + `]}`, top + call, "error init-invalid"},
	} {
		var got []string
		for _, f := range lintInit(c.init, c.userData) {
			got = append(got, fmt.Sprint(f.Severity, " ", f.Rule))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s\n%s\nwant %q, got %q", c.init, c.userData, c.want, got)
		}
	}
}

func TestInitFindingsInJSONHaveTheirOwnLinesAndColumns(t *testing.T) {
	findings := lintInit(`{"config": {"commands": {"a": {"command": {"Fn::Join": ["", [
"set -e; echo ", {"Ref": "P"},
"\nyum install jq"]]},
"Cwd": "/"}}}}`, "#!/bin/sh\ncfn-init --region eu-west-1 -s ${AWS::StackId} -r Box")
	if len(findings) != 2 || findings[0].Position.String() != "t.json:4:4" || findings[1].Position.String() != "t.json:5:1" || !strings.Contains(findings[1].Hint, "did you mean") {
		t.Errorf("got\n%v", findings)
	}
}

func TestTheNameOfALogDoesNotRunInit(t *testing.T) {
	for text, runs := range map[string]bool{
		"/var/log/cfn-init.log": false, "/var/log/cfn-init-cmd.log": false, "/var/lib/cfn-init/data": false,
		"/opt/aws/bin/cfn-init -s a -r Box": true, "cfn-init.exe -s a -r Box": true, "/opt/aws/bin/cfn-init": true,
	} {
		findings := CloudFormation("t.yaml", fmt.Appendf(nil, `Resources:
  Other: {Type: "AWS::SSM::Parameter", Properties: {Value: %q}}
  Box:
    Type: AWS::AutoScaling::LaunchConfiguration
    Metadata: {"AWS::CloudFormation::Init": {config: {}}}
    Properties: {UserData: {"Fn::Base64": "#!/bin/sh\ntrue"}}
`, text), nil, nodeconfig.Launch{}, false)
		if strings.Contains(findings.String(), "init-not-run") == runs {
			t.Errorf("%s: got\n%v", text, findings)
		}
	}
}

func TestAPlansStepRunsInit(t *testing.T) {
	// A step may wait for cloud-init, which has finished by then.
	const init = `{"config": {"commands": {"a": {"command": "cloud-init status --wait"}}}}`
	for step, want := range map[string]string{
		"cfn-init -s ${AWS::StackId} -r Box":  "",
		"cfn-init -s ${AWS::StackId} -r Boxx": "init-not-found",
		"true":                                "init-not-run",
	} {
		boothook, err := plan.Plan{Version: 1, Steps: []plan.Step{{Name: "init", Run: step}}}.Boothook()
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, f := range lintInit(init, "#cloud-boothook\n"+strings.NewReplacer("${AWS::", "${AWS::", "${", "${!").Replace(string(boothook))) {
			got += f.Rule
		}
		if got != want {
			t.Errorf("%s: want %q, got %q", step, want, got)
		}
	}
}
