package diff

import (
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
)

const fragile = `Parameters: {Size: {Type: Number, Default: 2}}
Resources:
  A: {Type: "AWS::EC2::LaunchTemplate", Properties: {LaunchTemplateData: {UserData: !Base64 "#!/bin/sh\necho a\n"}}}
  B: {Type: "AWS::EC2::LaunchTemplate", Properties: {LaunchTemplateData: {UserData: !Base64 "#!/bin/sh\necho b\n"}}}
  Plain: {Type: "AWS::EKS::Nodegroup", Properties: {ClusterName: c}}
  Nodes: {Type: "AWS::EKS::Nodegroup", Properties: {LaunchTemplate: {Id: !Ref A, Version: !GetAtt A.LatestVersionNumber}}}
  Web:
    Type: AWS::AutoScaling::AutoScalingGroup
    UpdatePolicy: {AutoScalingRollingUpdate: {}}
    Properties: {LaunchTemplate: {LaunchTemplateId: !Ref B, Version: !GetAtt B.LatestVersionNumber}}
  Pool: {Type: "AWS::AutoScaling::WarmPool", Properties: {AutoScalingGroupName: !Ref Web}}
  Ready: {Type: "AWS::CloudFormation::WaitCondition", Properties: {Timeout: 900, Count: !Ref Size}}
`

func TestUpdatesThatFallShort(t *testing.T) {
	const added = `ClusterName: c, LaunchTemplate: {Id: !Ref C}}}
  C: {Type: "AWS::EC2::LaunchTemplate", Properties: {LaunchTemplateData: {UserData: !Base64 "#!/bin/sh\n"}}}`
	for _, c := range []struct{ from, to, effects, text string }{
		{"echo a", "echo c", "A:new-version Nodes:rolling", "drained and replaced by EKS"},
		{"echo b", "echo c", "B:new-version Web:rolling", "The warm pool Pool keeps the old user data"},
		{"Id: !Ref A", "Id: !Ref B", "Nodes:fails", "cannot change to another launch template"},
		{"ClusterName: c}}", added, "C:create Plain:fails", "was created without a launch template"},
		{"ClusterName: c}}", "DiskSize: 9, " + added, "C:create Plain:replace", "is replaced by a new node group"},
		{"900", "1500", "Ready:fails", "The change is to its Timeout. To make it, give the condition and its handle new logical ids."},
		{", Count: !Ref Size", "", "Ready:fails", "but the update would fail"},
		{"900", `"900"`, "", "No change to any user data"},
		{"Default: 2", "Default: 3", "", "the new Default of Size, which changes a wait condition"},
	} {
		before, _ := cfntemplate.Parse("t", []byte(fragile))
		after, _ := cfntemplate.Parse("t", []byte(strings.Replace(fragile, c.from, c.to, 1)))
		result, err := CompareTemplates(before, after, nil)
		var effects []string
		for _, resource := range result.Resources {
			for _, effect := range resource.Effects {
				effects = append(effects, effect.LogicalID+":"+string(effect.Update))
			}
		}
		text := result.Text(false)
		if err != nil || (result.Outcome == Identical) != (c.effects == "") || strings.Join(effects, " ") != c.effects || !strings.Contains(text, c.text) {
			t.Errorf("%s: %v, %s, %v\n%s", c.to, err, result.Outcome, effects, text)
		}
	}
}
