package diff

import (
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
)

const fleet = `Parameters: {Env: {Type: String}, Other: {Type: String}}
Conditions: {Prod: !Equals [!Ref Env, prod]}
Resources:
  One:
    Type: AWS::EC2::Instance
    Properties: {UserData: {"Fn::Base64": !Sub "#!/bin/sh\necho one ${Env}\n"}}
  Config:
    Type: AWS::AutoScaling::LaunchConfiguration
    Properties: {UserData: !If [Prod, !Base64 "#!/bin/sh\necho live\n", !Base64 "#!/bin/sh\necho test\n"]}
  Blue:
    Type: AWS::AutoScaling::AutoScalingGroup
    UpdatePolicy: {AutoScalingReplacingUpdate: {WillReplace: true}, AutoScalingRollingUpdate: {}}
    Properties: {LaunchConfigurationName: !Ref Config}
  Embedded:
    Type: AWS::EC2::Instance
    Properties: {UserData: !Rain::Embed a.sh}
  T:
    Type: AWS::EC2::LaunchTemplate
    Properties: {LaunchTemplateData: {UserData: !Base64 "#cloud-config\npackages: [jq]\n"}}
  Rolls:
    Type: AWS::AutoScaling::AutoScalingGroup
    UpdatePolicy: {AutoScalingRollingUpdate: {WaitOnResourceSignals: true}}
    Properties: {LaunchTemplate: &latest {LaunchTemplateId: !Ref T, Version: !GetAtt T.LatestVersionNumber}}
  Stays: {Type: "AWS::AutoScaling::AutoScalingGroup", Properties: {LaunchTemplate: *latest}}
  Single: {Type: "AWS::EC2::Instance", Properties: {LaunchTemplate: *latest}}
  Pinned:
    Type: AWS::AutoScaling::AutoScalingGroup
    UpdatePolicy: {AutoScalingRollingUpdate: {}}
    Properties: {LaunchTemplate: {LaunchTemplateId: !Ref T, Version: "3"}}
  Fleet: {Type: "AWS::EC2::EC2Fleet", Properties: {LaunchTemplateConfigs: [{LaunchTemplateSpecification: *latest}]}}
  Spot: {Type: "AWS::EC2::SpotFleet", Properties: {SpotFleetRequestConfigData: {LaunchTemplateConfigs: [{LaunchTemplateSpecification: {LaunchTemplateId: !Ref T, Version: "1"}}]}}}
  Batch: {Type: "AWS::Batch::ComputeEnvironment", Properties: {ComputeResources: {LaunchTemplate: *latest}}}
  PCS: {Type: "AWS::PCS::ComputeNodeGroup", Properties: {CustomLaunchTemplate: {TemplateId: !Ref T, Version: !GetAtt T.LatestVersionNumber}}}
  Copy: {Type: "AWS::AutoScaling::AutoScalingGroup", Properties: {InstanceId: !Ref Single}}
  Mixed:
    Type: AWS::AutoScaling::AutoScalingGroup
    UpdatePolicy: {AutoScalingRollingUpdate: {}}
    Properties: {MixedInstancesPolicy: {LaunchTemplate: {LaunchTemplateSpecification: {LaunchTemplateId: lt-1, Version: "1"}, Overrides: [{LaunchTemplateSpecification: *latest}]}}}
`

func TestTemplates(t *testing.T) {
	const launchers = "T:new-version Rolls:rolling Stays:none Single:replace Copy:unknown Pinned:none Fleet:replace Spot:none Batch:replace PCS:rolling Mixed:rolling"
	for _, c := range []struct {
		from, to      string
		outcome       Outcome
		effects, text string
	}{
		{`!Sub "#!/bin/sh\necho one ${Env}\n"`, `!Join ["", ["#!/bin/sh\necho one ", !Ref Env, "\n"]]`, Identical, "", "Not compared: t:16:28: Rain::Embed"},
		{"one ${Env}", "one ${Other}", Different, "One:restart", "+echo one ${Other}"},
		{"one ${Env}", "one ${!Env}", Different, "One:restart", "-echo one ${Env}\n        +echo one ${!Env}"},
		{"echo test", "echo trial", Different, "Config:replace Blue:replace", "When not Prod"},
		{"Env, prod", "Env, production", Different, "Config:replace Blue:replace", "+echo live"},
		{"[jq]", "[jq, git]", Different, launchers, "+ packages[1]: git"},
		{"[jq]", "[git]", Different, launchers, "The fleet Fleet is replaced, and its instances with it."},
		{"[jq]", "[jq] # why", BytesOnly, launchers, "Only the bytes differ"},
		{"a.sh", "b.sh", Different, "Embedded:restart", "cannot be evaluated"},
		{"One:", "Two:", Different, "One:delete Two:create", "+ Two"},
	} {
		before, _ := cfntemplate.Parse("t", []byte(fleet))
		after, _ := cfntemplate.Parse("t", []byte(strings.Replace(fleet, c.from, c.to, 1)))
		result, err := CompareTemplates(before, after, nil)
		var effects []string
		for _, resource := range result.Resources {
			for _, effect := range resource.Effects {
				effects = append(effects, effect.LogicalID+":"+string(effect.Update))
			}
		}
		if text := result.Text(false); err != nil || result.Outcome != c.outcome || strings.Join(effects, " ") != c.effects || !strings.Contains(text, c.text) {
			t.Errorf("%s: %v, %s, %v\n%s", c.to, err, result.Outcome, effects, text)
		}
	}
}

func TestTemplateValues(t *testing.T) {
	const old = `Parameters: {Release: {Type: String, Default: v1}, Word: {Type: String, NoEcho: true}}
Resources:
  One:
    Type: AWS::EC2::Instance
    Properties:
      UserData: !Base64
        Fn::Sub: ["#!/bin/sh\necho ${Release} ${Word} ${A} ${B}\n", {A: !ImportValue first, B: !ImportValue kept}]
`
	for _, c := range []struct{ from, to, want string }{
		{"first", "second", "+echo ${Release} ${Word} ${Fn::ImportValue at new:7} ${Fn::ImportValue}\n"},
		{"v1", "v2", "Not compared: new:1:47: the new Default of Release"},
	} {
		before, _ := cfntemplate.Parse("old", []byte(old))
		after, _ := cfntemplate.Parse("new", []byte(strings.Replace(old, c.from, c.to, 1)))
		result, err := CompareTemplates(before, after, map[string]string{"Word": "hunter2"})
		if text := result.Text(false); err != nil || !strings.Contains(text, c.want) {
			t.Errorf("%s: %v\n%s", c.to, err, text)
		}
	}
}
