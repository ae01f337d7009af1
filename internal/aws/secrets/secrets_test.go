package secrets

import (
	"encoding/json"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

func text(s string) plan.Value { return plan.Value{Text: s} }

func launch(t *testing.T, cloud *fakeaws.Cloud, role *fakeaws.Role) *awsapi.Client {
	t.Helper()
	server := httptest.NewServer(cloud.Launch(fakeaws.InstanceConfig{Role: role}))
	t.Cleanup(server.Close)
	return awsapi.New(awsapi.Config{Endpoint: server.URL, MetadataEndpoint: server.URL, RoleWait: time.Second})
}

func reader() *fakeaws.Role {
	return &fakeaws.Role{Name: "web", Allow: []fakeaws.Permission{{Action: "secretsmanager:GetSecretValue"}, {Action: "ssm:GetParameter"}}}
}

func TestFetch(t *testing.T) {
	cloud := fakeaws.New(fakeaws.Config{})
	first := cloud.PutSecret("db", "old")
	cloud.PutSecret("db", `{"password": "a\"\u00e9", "port": 1.50e3, "tls": true, "empty": ""}`)
	cloud.PutBinarySecret("binary", []byte{0xff, 1})
	parameter := cloud.PutParameter("/prod/key", "one", "stable")
	cloud.PutParameter("/prod/key", "two")
	cloud.Inject(fakeaws.Fault{Kind: fakeaws.Throttle, Service: fakeaws.SecretsManager, Times: 1})
	cloud.Inject(fakeaws.Fault{Kind: fakeaws.Reset, Service: fakeaws.SSM, Times: 1})
	cloud.Inject(fakeaws.Fault{Kind: fakeaws.NoRoleYet, Times: 2})
	client := launch(t, cloud, reader())
	for secret, want := range map[plan.Secret]string{
		{SecretsManager: text("db"), Key: "password"}:              `a"é`,
		{SecretsManager: text("db"), Key: "port"}:                  "1.50e3",
		{SecretsManager: text("db"), Key: "tls"}:                   "true",
		{SecretsManager: text("db"), Key: "empty"}:                 "",
		{SecretsManager: text("db"), Version: text("AWSPREVIOUS")}: "old",
		{SecretsManager: text(first.ARN), Version: text(first.ID)}: "old",
		{SecretsManager: text("binary")}:                           "\xff\x01",
		{SSM: text("/prod/key")}:                                   "two",
		{SSM: text("/prod/key"), Version: text("stable")}:          "one",
		{SSM: text(parameter.ARN), Version: text("1")}:             "one",
	} {
		from := client
		if strings.HasPrefix(secret.SecretsManager.Text+secret.SSM.Text, "arn:") {
			from = client.In("us-west-2")
		}
		if got, err := Fetch(t.Context(), from, secret); err != nil || got != want {
			t.Errorf("%+v: got %q, %v", secret, got, err)
		}
	}
}

func TestFailuresStopAtOnceAndQuoteNoValue(t *testing.T) {
	cloud := fakeaws.New(fakeaws.Config{})
	cloud.PutSecret("plain", "ZZZ")
	cloud.PutSecret("json", `{"ZZZ": "ZZZ", "nul": "ZZZ\u0000", "null": null}`)
	cloud.PutParameter("large", strings.Repeat("Z", maxValueSize+1))
	allowed := launch(t, cloud, reader())
	for _, c := range []struct {
		client *awsapi.Client
		secret plan.Secret
		want   string
	}{
		{allowed, plan.Secret{SecretsManager: text("plain"), Key: "a"}, "not a JSON object"},
		{allowed, plan.Secret{SecretsManager: text("json"), Key: "a"}, `no key "a"`},
		{allowed, plan.Secret{SecretsManager: text("json"), Key: "null"}, "is null"},
		{allowed, plan.Secret{SecretsManager: text("json"), Key: "nul"}, "NUL byte"},
		{allowed, plan.Secret{SecretsManager: text("none")}, "secret none: ResourceNotFoundException"},
		{allowed, plan.Secret{SSM: text("large")}, "too large"},
		{allowed, plan.Secret{SSM: text("large"), Version: text("2")}, "ParameterVersionNotFound"},
		{launch(t, cloud, &fakeaws.Role{Name: "bare"}), plan.Secret{SSM: text("large")}, "needs ssm:GetParameter"},
		{launch(t, cloud, nil), plan.Secret{SecretsManager: text("plain")}, "no IAM role (the caller needs secretsmanager:GetSecretValue"},
	} {
		calls := func() int { return len(cloud.CallsTo(fakeaws.SSM)) + len(cloud.CallsTo(fakeaws.SecretsManager)) }
		before := calls()
		_, err := Fetch(t.Context(), c.client, c.secret)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "Z") || calls() > before+1 {
			t.Errorf("%+v: got %v after %d calls", c.secret, err, calls()-before)
		}
	}
}

func TestAnyMemberComesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key, want := rapid.String().Draw(t, "key"), rapid.String().Draw(t, "value")
		document, _ := json.Marshal(map[string]string{key: want})
		if got, err := member(string(document), key); err != nil || got != want {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func FuzzVariable(f *testing.F) {
	f.Add(`{"a": "\u0000"}`, "a")
	f.Fuzz(func(t *testing.T, value, key string) {
		if got, _ := variable(value, key); strings.ContainsRune(got, 0) {
			t.Error("a NUL got through")
		}
	})
}
