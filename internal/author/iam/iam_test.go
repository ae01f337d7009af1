package iam_test

import (
	"context"
	"errors"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/iam"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/aws/reportstore"
	"github.com/liftoff/liftoff/internal/aws/secrets"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/s3url"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/signal"
)

const everything = `version: 1
env: {ref: plain, url: {ref: Group}}
ssh_authorized_keys: [{ref: Key}]
secrets:
  DB: {secretsmanager: {ref: Secret}, key: password}
  API: {ssm: {ref: Parameter}, version: 1}
  UNUSED: {ssm: /prod/unused}
steps:
  - {name: app, url: {ref: App}, sha256: {ref: Digest}, secrets: [DB, API]}
checks: [{tcp: {ref: Address}}, {http: {ref: Health}}]
signal: {discover: true, handle: {ref: Handle}, lifecycle_hook: {ref: Hook}, mark_unhealthy: true}
report: {s3: {ref: Reports}, log_group: {ref: Group}}
`

func filled() map[string]string {
	return map[string]string{"Secret": "prod/db", "Parameter": "/prod/api", "App": "s3://files/app.sh", "Reports": "s3://files/web", "Group": "/boot/web"}
}

func planOf(t *testing.T, text string, set map[string]string) plan.Plan {
	t.Helper()
	built := build.Spec(spec.Load("web.yaml", []byte(text)), nil, build.Options{Set: set}, build.Leave)
	if err := built.Findings.Err(); err != nil {
		t.Fatal(err)
	}
	return built.Plan
}

func permissions(p plan.Plan) (allow []fakeaws.Permission) {
	policy, _ := iam.For(p)
	for _, statement := range policy.Statement {
		for _, action := range statement.Action {
			for _, resource := range statement.Resource {
				allow = append(allow, fakeaws.Permission{Action: action, Resource: resource})
			}
		}
	}
	return allow
}

// boot makes every call that the agent makes for the plan, under a role.
func boot(t *testing.T, p plan.Plan, allow []fakeaws.Permission) (*awsapi.Client, error) {
	t.Helper()
	cloud := fakeaws.New(fakeaws.Config{Region: "cn-north-1"})
	cloud.CreateBucket("files").Put("app.sh", nil)
	cloud.CreateLogGroup("/boot/web")
	cloud.PutSecret("prod/db", `{"password": "x"}`)
	cloud.PutParameter("/prod/api", "x")
	stack := cloud.CreateStack(fakeaws.StackConfig{Name: "web", Resources: []fakeaws.Resource{{LogicalID: "Group"}}})
	instance := cloud.Launch(fakeaws.InstanceConfig{Stack: stack, Group: &fakeaws.Group{Name: "web", Hook: "launching"}, Role: &fakeaws.Role{Name: "web", Allow: allow}})
	server := httptest.NewServer(instance)
	t.Cleanup(server.Close)
	ctx, client := t.Context(), awsapi.New(awsapi.Config{Endpoint: server.URL, MetadataEndpoint: server.URL})

	errs := reportstore.Publish(ctx, client, p.Report, report.Report{Instance: instance.ID()})
	errs = append(errs, reportstore.PublishDrift(ctx, client, p.Report, report.Drift{Instance: instance.ID()})...)
	for _, name := range p.Steps[0].Secrets {
		_, err := secrets.Fetch(ctx, client, p.Secrets[name])
		errs = append(errs, err)
	}
	body, err := client.OpenObject(ctx, p.Steps[0].URL.Text)
	if err == nil {
		err = body.Close()
	}
	errs = append(errs, err)

	sender, hook := signal.New(signal.Options{Endpoint: server.URL, MetadataEndpoint: server.URL}), signal.LifecycleHook{Name: "launching"}
	beating, stop := context.WithCancel(ctx)
	go func() {
		for beating.Err() == nil && instance.Lifecycle().Heartbeats == 0 {
			time.Sleep(time.Millisecond)
		}
		stop()
	}()
	errs = append(errs, sender.Heartbeat(beating, hook))
	stop()
	errs = append(errs, sender.Send(ctx, signal.Signal{Status: signal.Failure}, signal.Stack{}, signal.InstanceHealth{}, hook))
	// A denial counts even where the caller has a way round it.
	for _, call := range cloud.Calls() {
		if call.Service != fakeaws.IMDS && call.Code != "" {
			errs = append(errs, errors.New(call.Action+": "+call.Code))
		}
	}
	return client, errors.Join(errs...)
}

func TestThePolicyIsEnoughAndEachPermissionIsUsed(t *testing.T) {
	p := planOf(t, everything, filled())
	allow := permissions(p)
	client, err := boot(t, p, allow)
	if err != nil {
		t.Fatal(err)
	}
	for i, dropped := range allow {
		if _, err := boot(t, p, slices.Delete(slices.Clone(allow), i, i+1)); err == nil {
			t.Errorf("%v is not needed", dropped)
		}
	}

	_, unused := secrets.Fetch(t.Context(), client, p.Secrets["UNUSED"])
	_, sibling := secrets.Fetch(t.Context(), client, plan.Secret{SecretsManager: plan.Value{Text: "prod/db-admin"}})
	_, other := client.OpenObject(t.Context(), "s3://files/app.sh.old")
	overwrite := client.PutObject(t.Context(), s3url.Object{Bucket: "files", Key: "app.sh"}, []byte("{}"))
	for i, err := range []error{unused, sibling, other, overwrite} {
		if !awsapi.Denied(err) {
			t.Errorf("call %d was not denied: %v", i, err)
		}
	}
}

func TestWildcardsCoverWhateverFillsTheRefs(t *testing.T) {
	if _, err := boot(t, planOf(t, everything, filled()), permissions(planOf(t, everything, nil))); err != nil {
		t.Error(err)
	}
}

func TestResources(t *testing.T) {
	const secretARN, parameterARN = "arn:aws:secretsmanager:us-west-2:1:secret:db", "arn:aws:ssm:us-west-2:1:parameter/a"
	for secret, want := range map[plan.Secret]string{
		{SecretsManager: plan.Value{Text: secretARN + "-AbC123"}}: secretARN + "-AbC123",
		{SecretsManager: plan.Value{Text: secretARN}}:             secretARN + "-??????",
		{SecretsManager: plan.Value{Text: "*"}}:                   "arn:*:secretsmanager:*:*:secret:${*}-??????",
		{SSM: plan.Value{Text: parameterARN + ":3"}}:              parameterARN,
		{SSM: plan.Value{Text: "flat:stable"}}:                    "arn:*:ssm:*:*:parameter/flat",
	} {
		got := permissions(plan.Plan{Secrets: map[string]plan.Secret{"A": secret}, Steps: []plan.Step{{Secrets: []string{"A", "A"}}}})
		if len(got) != 1 || got[0].Resource != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}
