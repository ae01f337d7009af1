package cfntemplate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/ref"
)

const withRole = `Parameters: {Bucket: {Type: String}}
Resources:
  Group: {Type: "AWS::AutoScaling::AutoScalingGroup", Properties: {LaunchTemplate: {LaunchTemplateId: !Ref Launch}}}
  Launch: {Type: "AWS::EC2::LaunchTemplate", Properties: {LaunchTemplateData: {IamInstanceProfile: {Arn: !GetAtt Profile.Arn}}}}
  Profile: {Type: "AWS::IAM::InstanceProfile", Properties: {Roles: [!Ref Role]}}
  Role:
    Type: AWS::IAM::Role
    Properties:
      Policies: [{PolicyDocument: {Statement: {Effect: Allow, Action: "s3:Get*", Resource: !Sub "arn:aws:s3:::${Bucket}/*"}}}]
  More:
    Type: AWS::IAM::RolePolicy
    Properties: {RoleName: !Ref Role, PolicyDocument: {Statement: [{Effect: Deny, Action: [a, b], Resource: ["*"]}]}}
`

func TestRights(t *testing.T) {
	const inline, attached = " false[s3:Get*][arn:aws:s3:::tools/*]", " true[a b][*]"
	for _, c := range []struct{ from, to, want string }{
		{"", "", "known" + inline + attached},
		{"RoleName: !Ref Role", "RoleName: other", "known" + inline},
		{"      Policies:", "      ManagedPolicyArns: [arn]\n      Policies:", "unknown" + inline + attached},
		{"      Policies:", "      ManagedPolicyArns: [!Sub 'arn:${AWS::Partition}:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']\n      Policies:", "known" + inline + " false[ecr:*][*]" + attached},
		{"      Policies:", "      ManagedPolicyArns: ['arn:aws:iam::123456789012:policy/AmazonEC2ContainerRegistryReadOnly']\n      Policies:", "unknown" + inline + attached},
		{`Action: "s3:Get*"`, "NotAction: x", "unknown" + attached},
		{"!GetAtt Profile.Arn", "!Ref Bucket", "unknown"},
		{"!Ref Launch", "lt-1", "unknown"},
		{"IamInstanceProfile", "Other", "none"},
	} {
		template, _ := Parse("t", []byte(strings.Replace(withRole, c.from, c.to, 1)))
		rights := template.Evaluator(Inputs{Values: map[string]string{"Bucket": "tools"}}).Rights(template.Resource("Group"))
		got := map[[2]bool]string{{}: "known", {true, false}: "unknown", {false, true}: "none"}[[2]bool{rights.Unknown, rights.NoProfile}]
		for _, grant := range rights.Grants {
			got += fmt.Sprintf(" %v%v%v", grant.Deny, grant.Actions, grant.Resources)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.to, got, c.want)
		}
	}
}

func TestGrantMayCover(t *testing.T) {
	const object = "arn:*:s3:::tools/agent"
	for pattern, want := range map[string]bool{
		"*": true, "arn:aws:s3:::tools/*": true, "arn:aws:s3:::tools/a?ent": true, ref.Unknown + "/*": true, "arn:aws:s3:::${aws:PrincipalTag/b}/*": true,
		"arn:aws:s3:::tools": false, "arn:" + ref.Unknown + ":s3:::other/*": false, ref.Unknown + "/logs": false,
	} {
		grant := Grant{Actions: []string{"S3:get*"}, Resources: []string{pattern}}
		if grant.MayCover("s3:GetObject", object) != want || grant.MayCover("s3:PutObject", object) {
			t.Errorf("%s: want %v", pattern, want)
		}
	}
}
