package iam_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/iam"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

const stackText = `Parameters:
  Either: {Type: String}
  ByARN: {Type: String, AllowedPattern: "^arn:.*"}
  ByName: {Type: String, Default: prod/db}
  Public: {Type: String, Default: "https://example.com/x"}
Resources:
  Secret: {Type: "AWS::SecretsManager::Secret"}
  Sealed: {Type: "AWS::SecretsManager::Secret", Properties: {KmsKeyId: !Ref Key}}
  Key: {Type: "AWS::KMS::Key"}
  Path: {Type: "AWS::SSM::Parameter", Properties: {Name: !Sub "/${AWS::StackName}/a"}}
  Unnamed: {Type: "AWS::SSM::Parameter"}
`

// deployed is what a stack's policy comes to, once CloudFormation has filled it with the values.
func deployed(t *testing.T, stack iam.Stack, p plan.Plan, values map[string]string) (allow []fakeaws.Permission) {
	t.Helper()
	template, findings := cfntemplate.Parse("t", []byte(stackText))
	if err := findings.Err(); err != nil {
		t.Fatal(err)
	}
	stack.Template = template
	statements, _ := stack.Statements(p)
	for _, statement := range statements {
		for _, action := range statement.Get("Action").Items {
			for _, resource := range statement.Get("Resource").Items {
				filled := template.Evaluator(cfntemplate.Inputs{Values: values}).Text(template.Resources[0], resource)
				allow = append(allow, fakeaws.Permission{Action: action.Text, Resource: string(filled[0].Data)})
			}
		}
	}
	return allow
}

func TestAStacksPolicyIsEnoughAndEachPermissionIsUsed(t *testing.T) {
	unfilled := planOf(t, strings.NewReplacer("Secret}", "Either}", "Parameter}", "Path}").Replace(everything), nil)
	values := filled()
	values["Either"], values["Path"] = values["Secret"], values["Parameter"]
	values["AWS::Partition"], values["AWS::Region"], values["AWS::AccountId"] = "aws-cn", "cn-north-1", "123456789012"
	p, allow := planOf(t, everything, filled()), deployed(t, iam.Stack{}, unfilled, values)
	if _, err := boot(t, p, allow); err != nil {
		t.Fatal(err, allow)
	}
	for i, dropped := range allow {
		if _, err := boot(t, p, slices.Delete(slices.Clone(allow), i, i+1)); err == nil {
			t.Errorf("%v is not needed", dropped)
		}
	}
}

func TestAStacksResources(t *testing.T) {
	const (
		foreign   = "arn:aws:secretsmanager:eu-west-1:2:secret:db-AbC123"
		secret    = "arn:aws:secretsmanager:r:1:secret:"
		parameter = "arn:aws:ssm:r:1:parameter"
	)
	ref, text := func(name string) plan.Value { return plan.Value{Ref: name} }, func(text string) plan.Value { return plan.Value{Text: text} }
	inFile := func(s plan.Secret) plan.Plan {
		return plan.Plan{Secrets: map[string]plan.Secret{"A": s}, Files: []plan.File{{Secret: "A"}}}
	}
	managed := func(id plan.Value) plan.Plan { return inFile(plan.Secret{SecretsManager: id}) }
	ssm := func(name plan.Value) plan.Plan { return inFile(plan.Secret{SSM: name}) }
	file := func(url plan.Value) plan.Plan {
		return plan.Plan{Files: []plan.File{{Download: plan.Download{URL: url}}}}
	}
	for _, test := range []struct {
		plan        plan.Plan
		value, want string
	}{
		{managed(ref("Secret")), foreign, foreign},
		{managed(ref("Sealed")), foreign, foreign + " arn:key"},
		{managed(ref("ByARN")), foreign, foreign},
		{managed(ref("ByName")), "db", secret + "db-??????"},
		{managed(ref("Either")), foreign, foreign},
		{managed(ref("Either")), "learn", secret + "learn-??????"},
		{managed(plan.Concat(ref("Either"), text("/${x}*"))), "prod", secret + "prod/${$}{x}${*}-??????"},
		{ssm(ref("Path")), "/web/a", parameter + "/web/a"},
		{ssm(ref("Unnamed")), "CFN-a", parameter + "/CFN-a"},
		{ssm(ref("Either")), "/a", parameter + "/a " + parameter + "//a"},
		{ssm(text("/aws/reference/secretsmanager/db:AWSCURRENT")), "", "arn:aws:ssm:r:*:parameter/aws/reference/secretsmanager/db " + secret + "db-??????"},
		{plan.Plan{Secrets: map[string]plan.Secret{"A": {SSM: text("a")}}, Files: []plan.File{{Secrets: []string{"A"}}}}, "", parameter + "/a"},
		{file(ref("Either")), "s3://b/k", "arn:aws:s3:::b/k"},
		{file(plan.Concat(ref("Either"), text("/k"))), "s3://b", "arn:aws:s3:::b/k"},
		{file(plan.Concat(text("s3://"), ref("Either"), text("/k"))), "b", "arn:aws:s3:::b/k"},
		{file(plan.Concat(text("https://"), ref("Either"))), "b", ""},
		{file(ref("Public")), "", ""},
		{plan.Plan{Assets: ref("Either")}, "s3://b/boot/", "arn:aws:s3:::b/boot/*"},
		{plan.Plan{Assets: text("s3://b")}, "", "arn:aws:s3:::b/*"},
		{plan.Plan{Checks: []plan.Check{{TargetGroup: ref("Either")}}}, "", "*"},
		{plan.Plan{Signal: plan.Signal{Stack: ref("AWS::StackName")}}, "", "arn:own"},
		{plan.Plan{Signal: plan.Signal{Stack: text("other")}}, "", "arn:aws:cloudformation:r:1:stack/other/*"},
	} {
		values := map[string]string{"AWS::Partition": "aws", "AWS::Region": "r", "AWS::AccountId": "1", "AWS::StackId": "arn:own", "Key.Arn": "arn:key"}
		for name := range strings.FieldsSeq("Either ByARN ByName Secret Sealed Path Unnamed") {
			values[name] = test.value
		}
		var got []string
		for _, permission := range deployed(t, iam.Stack{SignalsWithRole: test.plan.Signal.HasTarget()}, test.plan, values) {
			got = append(got, permission.Resource)
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("got %q, want %s", got, test.want)
		}
	}
}
