package cfntemplate

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const sections = `Parameters:
  Env: {Type: String, Default: dev}
  Hosts: {Type: CommaDelimitedList}
Mappings:
  M: {a: {k: one, same: s}, b: {k: two, same: s}}
  Loop: {a: {k: !FindInMap [Loop, a, k]}}
Conditions:
  Prod: !Equals [!Ref Env, prod]
  Dev: {"Fn::Equals": [dev, {Ref: Env}]}
  NotProd: !Not [!Condition Prod]
  Either: !Or [{Condition: Prod}, !Condition Dev]
  Never: !And [!Condition Prod, !Equals [a, b]]
  Cycle: !Not [!Condition Cycle]
`

func withUserData(expression string) string {
	return sections + "Resources:\n  Bucket: {Type: B}\n  Web:\n    Type: AWS::EC2::Instance\n    Properties:\n      UserData: " + expression + "\n"
}

func mustParse(t *testing.T, text string) *Template {
	t.Helper()
	template, findings := Parse("t", []byte(text))
	if len(findings) > 0 {
		t.Fatal(findings)
	}
	return template
}

func evaluated(t *testing.T, text string, inputs Inputs) (shown []string) {
	t.Helper()
	template := mustParse(t, text)
	e := template.Evaluator(inputs)
	for _, v := range e.UserData(template.UserData()[0]) {
		switch {
		case v.Gap != nil:
			shown = append(shown, "skipped "+v.Gap.What)
		case v.Absent:
			shown = append(shown, "absent")
		case v.NotBase64:
			shown = append(shown, "plain "+e.Restore(string(v.Data)))
		default:
			shown = append(shown, e.Restore(string(v.Data)))
		}
	}
	return shown
}

func TestEvaluate(t *testing.T) {
	for expression, want := range map[string]string{
		`!Sub "${Env} ${Bucket.Arn} ${!HOME} $x ${AWS::NoValue}${"`:           "${Env} ${Bucket.Arn} ${HOME} $x ${",
		`!Sub ["${Env}${B}", {Env: "${B}", B: !Base64 hi}]`:                   "${B}aGk=",
		`!Join [-, [a, !Ref AWS::NoValue, "", 0644, !GetAtt [Bucket, Arn]]]`:  "a--0644-${Bucket.Arn}",
		`!Join [" ", !Ref Hosts]`:                                             "${Fn::Join}",
		`!Select [1, !Split [", ", "a, b, c"]]`:                               "b",
		`!Select [0, !GetAZs ""]`:                                             "${Fn::Select}",
		`!Select [3, [a]]`:                                                    "skipped Fn::Select with such arguments",
		`!FindInMap [M, b, k]`:                                                "two",
		`!FindInMap [M, !Ref Env, same]`:                                      "s",
		`!FindInMap [M, !Ref Env, k]`:                                         "${Fn::FindInMap}",
		`!FindInMap [M, c, k, {DefaultValue: d}]`:                             "d",
		`!FindInMap [Loop, a, k]`:                                             "${Fn::FindInMap}",
		`!Join ["", ["{{resolve:ssm:/", !Ref Env, "}}!"]]`:                    "{{resolve:ssm:/${Env}}}!",
		`{"Fn::GetStackOutput": {StackName: Data, OutputName: !Ref Env}}`:     "${Fn::GetStackOutput}",
		`!If [Prod, a, !If [Dev, b, c]]`:                                      "a|b|c",
		`!If [Never, a, b]`:                                                   "b",
		`!If [Cycle, a, a]`:                                                   "a",
		`!Join ["", [!If [Prod, P, p], !If [NotProd, N, n]]]`:                 "Pn|pN",
		`!Join ["", [!If [Prod, P, p], !If [Dev, D, d], !If [Either, E, e]]]`: "PdE|pDE|pde",
		`!If [Prod, !Rain::Embed x.sh, b]`:                                    "skipped Rain::Embed|b",
		`{"Fn::Transform": {Name: X}}`:                                        "skipped Fn::Transform",
	} {
		if got := strings.Join(evaluated(t, withUserData("{'Fn::Base64': "+expression+"}"), Inputs{}), "|"); got != want {
			t.Errorf("%s\n got %s\nwant %s", expression, got, want)
		}
	}
}

func TestEncodings(t *testing.T) {
	for expression, want := range map[string]string{
		"aGk=":            "hi",
		`"#!/bin/sh"`:     "plain #!/bin/sh",
		`!Sub "#!${Env}"`: "plain #!${Env}",
		"!Ref Env":        "skipped user data that is given at deploy time",
		"!If [Prod, !Base64 a, !Ref AWS::NoValue]": "a|absent",
	} {
		if got := strings.Join(evaluated(t, withUserData(expression), Inputs{}), "|"); got != want {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
}

func TestInputsGiveExactBytes(t *testing.T) {
	text := withUserData(`{"Fn::Base64": !Join ["|", [!If [Dev, d, p], !Join [+, !Ref Hosts], !Base64 {Ref: Bucket}, !Sub "${Bucket.Arn}"]]}`)
	got := evaluated(t, text, Inputs{Defaults: true, Values: map[string]string{"Hosts": "a, b", "Bucket": "'\n", "Bucket.Arn": "${Env}한"}})
	if want := []string{"d|a+b|Jwo=|${Env}한"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestIndependentBranchesTakeTwoCases(t *testing.T) {
	var items []string
	for i := range 200 {
		items = append(items, fmt.Sprintf("!If [C%d, a, b]", i))
	}
	got := evaluated(t, withUserData(`{"Fn::Base64": !Join ["", [`+strings.Join(items, ",")+"]]}"), Inputs{})
	if want := []string{strings.Repeat("a", 200), strings.Repeat("b", 200)}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func doubling(levels int) string {
	return withUserData(`{"Fn::Base64": ` + strings.Repeat(`!Sub ["${A}${A}${A}${A}", {A: `, levels) + "some text" + strings.Repeat("}]", levels) + "}")
}

func TestExpansionIsBounded(t *testing.T) {
	if got := evaluated(t, doubling(25), Inputs{}); len(got) != 1 || !strings.Contains(got[0], "more than") {
		t.Errorf("got %.80q", got)
	}
}

func TestLaunchers(t *testing.T) {
	template := mustParse(t, `Resources:
  T: {Type: "AWS::EC2::LaunchTemplate", Properties: {LaunchTemplateName: web}}
  C: {Type: "AWS::AutoScaling::LaunchConfiguration"}
  ByName: {Type: "AWS::AutoScaling::AutoScalingGroup", Properties: {LaunchTemplate: {LaunchTemplateName: web}}}
  Mixed: {Type: "AWS::AutoScaling::AutoScalingGroup", Properties: {MixedInstancesPolicy: {LaunchTemplate: {LaunchTemplateSpecification: {LaunchTemplateId: !Ref T}}}}}
  Old: {Type: "AWS::AutoScaling::AutoScalingGroup", Properties: {LaunchConfigurationName: !If [X, !Ref C, !Ref AWS::NoValue]}}
  Inherits: {Type: "AWS::EC2::Instance", Properties: {LaunchTemplate: {LaunchTemplateId: !Sub "${T}"}}}
  Own: {Type: "AWS::EC2::Instance", Properties: {UserData: aGk=, LaunchTemplate: {LaunchTemplateId: !Ref T}}}
  U: {Type: "AWS::EC2::LaunchTemplate", Properties: {LaunchTemplateName: !Sub "${P}-u"}}
  Override: {Type: "AWS::AutoScaling::AutoScalingGroup", Properties: {MixedInstancesPolicy: {LaunchTemplate: {Overrides: [{}, {LaunchTemplateSpecification: {LaunchTemplateName: {"Fn::Sub": "${P}-u"}}}]}}}}
  Nodes: {Type: "AWS::EKS::Nodegroup", Properties: {LaunchTemplate: {Id: !Select [0, [!Ref U]]}}}
  Fleet: {Type: "AWS::EC2::EC2Fleet", Properties: {LaunchTemplateConfigs: [&config {LaunchTemplateSpecification: {LaunchTemplateId: !Ref U}}, *config]}}
  Spot: {Type: "AWS::EC2::SpotFleet", Properties: {SpotFleetRequestConfigData: {LaunchTemplateConfigs: [*config]}}}
  Batch: {Type: "AWS::Batch::ComputeEnvironment", Properties: {ComputeResources: {LaunchTemplate: {Overrides: [{LaunchTemplateId: !Ref U}]}}}}
  PCS: {Type: "AWS::PCS::ComputeNodeGroup", Properties: {CustomLaunchTemplate: {TemplateId: !Ref U}}}
  CopiesOwn: {Type: "AWS::AutoScaling::AutoScalingGroup", Properties: {InstanceId: !Ref Own}}
  CopiesHeir: {Type: "AWS::AutoScaling::AutoScalingGroup", Properties: {InstanceId: !Ref Inherits}}
`)
	var got []string
	for _, u := range template.UserData() {
		for _, launcher := range u.Launchers {
			got = append(got, u.Owner.ID+">"+launcher.ID)
		}
	}
	if want := "T>ByName T>Mixed T>Inherits T>CopiesHeir C>Old Own>Own Own>CopiesOwn U>Override U>Nodes U>Fleet U>Spot U>Batch U>PCS"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestIs(t *testing.T) {
	for text, want := range map[string]bool{
		"\ufeff\r\n# why\r\n---\r\nResources:\r\n": true, "  Description: x\n  Resources: {\n": true, `{"Resources":{}}`: true,
		"#!/bin/sh\ncat <<E\nResources:\nE\n": false, "version: 1\nparts:\n- content: |\n    Resources:\n": false, "": false,
		`{"version": 1, "env": {"Resources": "x"}}`: false,
	} {
		if Is([]byte(text)) != want {
			t.Errorf("Is(%q) is not %v", text, want)
		}
	}
}

// However a text is cut into fragments, each of its letters is found where it was written.
func TestLocateFollowsFragments(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		fragments := make([]string, 1+random.IntN(6))
		for i := range fragments {
			for range random.IntN(8) {
				fragments[i] += []string{"a", "b", "한", "\n", " ", `"`, "<", "\t"}[random.IntN(8)]
			}
		}
		list, _ := json.MarshalIndent(fragments, "", " ")
		text := `{"Resources": {"Web": {"Type": "AWS::EC2::Instance", "Properties": {"UserData": {"Fn::Base64": {"Fn::Join": ["", ` + string(list) + `]}}}}}}`
		template := mustParse(t, text)
		v := template.Evaluator(Inputs{}).UserData(template.UserData()[0])[0]
		if string(v.Data) != strings.Join(fragments, "") {
			t.Fatalf("%q gave %q", fragments, v.Data)
		}
		for i, line := range strings.Split(string(v.Data), "\n") {
			for j, letter := range []rune(line) {
				if at := v.Locate(i+1, j+1); letter >= 'a' && []rune(strings.Split(text, "\n")[at.Line-1])[at.Column-1] != letter {
					t.Fatalf("%c of line %d is not at %v in %s", letter, i+1, at, text)
				}
			}
		}
	}
}

func FuzzEvaluate(f *testing.F) {
	f.Add(doubling(3))
	f.Add(withUserData(`{"Fn::Base64": !Join ["\n", [!If [Either, !Sub "${Env} ${!x} ${y}", !Select [0, !Split [a, "{{resolve:ssm:a}}"]]], !FindInMap [M, !Ref Env, k]]]}`))
	f.Add(`{"Resources": {"A": {"Type": "AWS::EC2::Instance", "CreationPolicy": {"ResourceSignal": {}}, "Properties": {"UserData": {"Fn::Base64": "\u00e9\n"}}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		Is([]byte(text))
		template, findings := Parse("t", []byte(text))
		if template == nil {
			if !findings.HasErrors() {
				t.Fatal("refused with no error")
			}
			return
		}
		e := template.Evaluator(Inputs{})
		for _, u := range template.UserData() {
			u.Owner.Waits()
			values := e.UserData(u)
			if len(values) == 0 || len(values) > MaxCases+1 {
				t.Fatalf("%d cases", len(values))
			}
			for _, v := range values {
				if len(v.Data) > maxWork || v.Locate(2, 3).Line < 1 {
					t.Fatalf("%d bytes, located at %v", len(v.Data), v.Locate(2, 3))
				}
				for _, ref := range slices.Concat(v.References, v.Undefined) {
					if ref.At().Line < 1 {
						t.Fatalf("%s has no place", ref.Name)
					}
				}
			}
		}
	})
}
