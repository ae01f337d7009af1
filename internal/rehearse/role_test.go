package rehearse

import (
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/format/plan"
)

const policedTemplate = `Parameters: {Given: {Type: String}}
Resources:
  Files: {Type: "AWS::S3::Bucket"}
  Password: {Type: "AWS::SecretsManager::Secret"}
  Profile: {Type: "AWS::IAM::InstanceProfile", Properties: {Roles: [!Ref Role]}}
  Role:
    Type: AWS::IAM::Role
    Properties:
      Policies:
      - PolicyDocument:
          Statement:
          - {Effect: Allow, Action: "s3:GetObject", Resource: !Sub "${Files.Arn}/*"}
          - {Effect: Deny, Action: "s3:*", Resource: !Sub "${Files.Arn}/private"}
          - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref Password}
          - {Effect: Allow, Action: "ssm:GetParameter", Resource: !Ref Given}
  Server:
    Type: AWS::EC2::Instance
    Properties: {IamInstanceProfile: !Ref Profile, UserData: {"Fn::Base64": !Sub "${Files} ${Password}"}}
`

func TestTheRoleIsTheTemplates(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"", "", "object secret parameter"},
		{"Resource: !Ref Password", `Resource: !Sub "arn:aws:secretsmanager:*:*:secret:other-??????"`, "object parameter"},
		{"Effect: Deny", "Effect: Deny, Condition: {Bool: {a: b}}", "object private secret parameter"},
		{"      Policies:", "      ManagedPolicyArns: [a]\n      Policies:", "object other secret parameter"},
		{"IamInstanceProfile: !Ref Profile,", "", ""},
	} {
		template, _ := cfntemplate.Parse("t", []byte(strings.Replace(policedTemplate, c.from, c.to, 1)))
		userData, stack, err := FromTemplate(template, "", nil)
		if err != nil {
			t.Fatal(err)
		}
		bucket, secret, _ := strings.Cut(string(userData), " ")
		role := (&Rehearsal{config: Config{Template: stack}, plan: plan.Plan{Version: 1}}).role()
		var allowed []string
		for _, call := range [][3]string{
			{"object", "s3:GetObject", "arn:aws:s3:::" + bucket + "/a"},
			{"private", "s3:GetObject", "arn:aws:s3:::" + bucket + "/private"},
			{"other", "s3:GetObject", "arn:aws:s3:::other/a"},
			{"secret", "secretsmanager:GetSecretValue", secretARN(plan.Secret{SecretsManager: plan.Value{Text: secret}})},
			{"parameter", "ssm:GetParameter", secretARN(plan.Secret{SSM: plan.Value{Text: "/a:3"}})},
		} {
			if role.Allows(call[1], call[2]) {
				allowed = append(allowed, call[0])
			}
		}
		if got := strings.Join(allowed, " "); got != c.want {
			t.Errorf("with %q the role may have: %s", c.to, got)
		}
	}
}
