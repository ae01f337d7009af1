package cfntemplate_test

import (
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
)

func TestLogicalIDOf(t *testing.T) {
	template, findings := cfntemplate.Parse("t", []byte(`Resources:
  Role1: {Type: AWS::IAM::Role}
  Launch1: {Type: AWS::EC2::LaunchTemplate, Properties: {LaunchTemplateData: {UserData: eA==}}}
  Group1: {Type: AWS::AutoScaling::AutoScalingGroup, Properties: {LaunchTemplate: {LaunchTemplateId: !Ref Launch1}}}
  Server1: {Type: AWS::EC2::Instance, Properties: {UserData: eA==}, Metadata: {"aws:cdk:path": Prod/Web/Server/Resource}}
  Options1: {Type: AWS::EC2::LaunchTemplate}
  Server2: {Type: AWS::EC2::Instance, Properties: {UserData: eA==}}
`))
	if findings.HasErrors() {
		t.Fatal(findings)
	}
	template.Constructs = map[string]string{
		"Role1": "Prod/Web/Fleet/InstanceRole/Resource", "Launch1": "Prod/Web/Fleet/LaunchTemplate/Resource", "Group1": "Prod/Web/Fleet/ASG",
		"Options1": "Prod/Web/Server/LaunchTemplate", "Server2": "Prod/Web/Tools/Server/Resource",
	}
	for name, want := range map[string]string{
		"": "", "Role1": "Role1", "Absent": "Absent",
		"Prod/Web/Fleet": "Group1", "/Prod/Web/Fleet/": "Group1", "Web/Fleet": "Group1", "Fleet": "Group1", "Fleet/ASG": "Group1",
		"Fleet/LaunchTemplate": "Launch1", "Web/Server": "Server1", "Prod/Web/Server/Resource": "Server1", "Tools": "Server2",
	} {
		if got, err := template.LogicalIDOf(name); got != want || err != nil {
			t.Errorf("%q is %q (%v), want %q", name, got, err, want)
		}
	}
	for name, want := range map[string]string{
		"Server":             "any of Prod/Web/Server, Prod/Web/Tools/Server",
		"Prod/Web":           "any of Prod/Web/Fleet/ASG, Prod/Web/Server, Prod/Web/Tools/Server",
		"Prod/Web/Sever":     `did you mean "Prod/Web/Server"?`,
		"Web/Flee":           "no construct",
		"Fleet/InstanceRole": "no construct",
	} {
		if got, err := template.LogicalIDOf(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q is %q (%v), want %q", name, got, err, want)
		}
	}
}
