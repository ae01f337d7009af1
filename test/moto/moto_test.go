package moto

import (
	"encoding/json"
	"errors"
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/aws/reportstore"
	"github.com/liftoff/liftoff/internal/aws/secrets"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

const fixtures = `
s3, ssm, vault = client("s3"), client("ssm"), client("secretsmanager")
s3.create_bucket(Bucket="boot.files", CreateBucketConfiguration={"LocationConstraint": "eu-west-1"})
s3.put_object(Bucket="boot.files", Key="a b+c/é%41?#&=.sh", Body=b"echo hello")
client("logs").create_log_group(logGroupName="/boot/web")
ssm.put_parameter(Name="/prod/key", Value="one", Type="SecureString")
ssm.put_parameter(Name="/prod/key", Value="two", Type="SecureString", Overwrite=True)
ssm.label_parameter_version(Name="/prod/key", ParameterVersion=1, Labels=["stable"])
vault.create_secret(Name="prod/binary", SecretBinary=b"\xff\x01")
print(vault.create_secret(Name="prod/db", SecretString='{"password": "old"}')["VersionId"])
vault.put_secret_value(SecretId="prod/db", SecretString='{"password": "new"}')
print(client("secretsmanager", region_name="us-west-2").create_secret(Name="far", SecretString="away")["ARN"])
`

func text(s string) plan.Value { return plan.Value{Text: s} }

func TestAgainstMoto(t *testing.T) {
	guesttest.Slow(t)
	moto := startMoto(t)
	firstVersion, farARN, _ := strings.Cut(moto.boto(t, fixtures), "\n")
	client := awsapi.New(awsapi.Config{
		Region: region, Endpoint: moto.url, MetadataEndpoint: "http://127.0.0.1:1",
		Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""),
	})

	t.Run("secrets", func(t *testing.T) {
		for secret, want := range map[plan.Secret]string{
			{SecretsManager: text("prod/db"), Key: "password"}:                               "new",
			{SecretsManager: text("prod/db"), Key: "password", Version: text("AWSPREVIOUS")}: "old",
			{SecretsManager: text("prod/db"), Key: "password", Version: text(firstVersion)}:  "old",
			{SecretsManager: text("prod/binary")}:                                            "\xff\x01",
			{SecretsManager: text(farARN)}:                                                   "away",
			{SSM: text("/prod/key")}:                                                         "two",
			{SSM: text("/prod/key"), Version: text("1")}:                                     "one",
			{SSM: text("/prod/key"), Version: text("stable")}:                                "one",
		} {
			if got, err := secrets.Fetch(t.Context(), client, secret); err != nil || got != want {
				t.Errorf("%+v: got %q, %v", secret, got, err)
			}
		}
		for secret, code := range map[plan.Secret]string{{SSM: text("/none")}: "ParameterNotFound", {SecretsManager: text("none")}: "ResourceNotFoundException"} {
			if _, err := secrets.Fetch(t.Context(), client, secret); !awsapi.HasCode(err, code) {
				t.Errorf("%+v: got %v", secret, err)
			}
		}
	})

	t.Run("download", func(t *testing.T) {
		body, err := client.OpenObject(t.Context(), "s3://boot.files/a b+c/é%41?#&=.sh")
		must(t, err)
		defer body.Close()
		if got, err := io.ReadAll(body); err != nil || string(got) != "echo hello" {
			t.Errorf("got %q, %v", got, err)
		}
		if _, err := client.OpenObject(t.Context(), "s3://boot.files/none"); !awsapi.HasCode(err, "NoSuchKey") {
			t.Errorf("got %v", err)
		}
	})

	t.Run("reports", func(t *testing.T) { testReports(t, moto, client) })
}

func testReports(t *testing.T, moto server, client *awsapi.Client) {
	t.Helper()
	where := plan.Report{S3: text("s3://boot.files/web tier+é"), LogGroup: text("/boot/web")}
	for _, r := range []report.Report{
		{Instance: "i-1", Verdict: report.Pending},
		{Instance: "i-1", Verdict: report.Failure, Cause: "step migrate exited 1"},
		{Instance: "i-2", Verdict: report.Success},
	} {
		r.Version = report.Version
		must(t, errors.Join(reportstore.Publish(t.Context(), client, where, r)...))
	}
	seen := moto.boto(t, `
print(client("s3").get_object(Bucket="boot.files", Key="web tier+é/i-1.json")["Body"].read().decode())
print(client("logs").get_log_events(logGroupName="/boot/web", logStreamName="i-1")["events"][-1]["message"])`)
	if strings.Count(seen, "step migrate exited 1") != 2 {
		t.Errorf("boto3 read:\n%s", seen)
	}

	for _, from := range []string{where.S3.Text, where.LogGroup.Text} {
		for _, c := range []struct {
			flag            string
			status, reports int
		}{{"--count=2", 1, 2}, {"--instance=i-2", 0, 1}, {"--instance=i-3", 3, 0}, {"--since=2999-01-01T00:00:00Z", 3, 0}} {
			cmd := exec.CommandContext(t.Context(), guesttest.Binary(t), "status", "--json", "--from", from, c.flag)
			cmd.Env = moto.env
			out, _ := cmd.CombinedOutput()
			var got reportstore.Overview
			if json.Unmarshal(out, &got) != nil || cmd.ProcessState.ExitCode() != c.status || len(got.Reports) != c.reports {
				t.Errorf("%s %s: %v\n%s", from, c.flag, cmd.ProcessState, out)
			}
		}
	}
}
