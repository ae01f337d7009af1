package provider

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/mime"
)

const newUserData = "#!/bin/sh\necho new\n"

// reportStores is a bucket and a log group, and an apply that began a minute ago.
type reportStores struct {
	t      *testing.T
	cloud  *fakeaws.Cloud
	bucket *fakeaws.Bucket
	logs   *fakeaws.LogGroup
	keys   fakeaws.Credentials
	began  time.Time
	// skew is how far AWS's clock is ahead of this machine's.
	skew time.Duration
}

func newReportStores(t *testing.T, skew time.Duration) reportStores {
	t.Helper()
	cloud := fakeaws.New(fakeaws.Config{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Date", time.Now().Add(skew).UTC().Format(http.TimeFormat))
		cloud.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	isolateFromAWS(t, server.URL)
	keys := cloud.CreateUser("deployer", fakeaws.Permission{Action: "s3:ListBucket"}, fakeaws.Permission{Action: "s3:GetObject"}, fakeaws.Permission{Action: "logs:FilterLogEvents"})
	return reportStores{t, cloud, cloud.CreateBucket("reports"), cloud.CreateLogGroup("/boot/web"), keys, time.Now().Add(-time.Minute), skew}
}

// put stores a report at a time that is counted from the start of the apply.
func (s reportStores) put(after time.Duration, r report.Report) {
	document, err := json.Marshal(r)
	if err != nil {
		s.t.Error(err)
	}
	at := s.began.Add(s.skew + after)
	s.bucket.PutAt(at, "web/"+r.Instance+".json", document)
	s.logs.Put(fakeaws.LogEvent{Stream: r.Instance, Time: at, Message: string(document)})
}

func (s reportStores) await(c bootConfig) ([]string, error) {
	s.t.Helper()
	c.UserData = inBase64(newUserData)
	if c.From.IsNull() {
		c.From = types.StringValue("s3://reports/web")
	}
	if c.Timeout.IsNull() {
		c.Timeout = types.StringValue("1m")
	}
	var diagnostics tfdiag.Diagnostics
	wait := c.wait(&diagnostics)
	if diagnostics.HasError() {
		s.t.Fatal(diagnostics)
	}
	settings := awsSettings{Region: new(s.cloud.Region()), AccessKey: &s.keys.AccessKeyID, SecretKey: &s.keys.SecretAccessKey}
	return (&boot{apply{began: s.began}}).await(s.t.Context(), settings, wait)
}

func inBase64(data string) types.String {
	return types.StringValue(base64.StdEncoding.EncodeToString([]byte(data)))
}

func reportOf(instance string, verdict report.Verdict, userData string) report.Report {
	return report.Report{Version: report.Version, Instance: instance, Verdict: verdict, Origin: report.Origin{UserDataID: userdata.Identify([]byte(userData))}}
}

func expectError(t *testing.T, err error, pieces ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("want an error with %q", pieces)
	}
	ended, _ := errors.AsType[bootError](err)
	for _, piece := range pieces {
		if said := ended.summary + "\n" + err.Error(); !strings.Contains(said, piece) {
			t.Errorf("want %q in:\n%s", piece, said)
		}
	}
}

func TestOnlyReportsOfThisApplyCount(t *testing.T) {
	for _, from := range []string{"s3://reports/web", "/boot/web"} {
		for _, skew := range []time.Duration{0, 4 * time.Minute, -4 * time.Minute} {
			s := newReportStores(t, skew)
			s.put(-time.Millisecond, reportOf("i-before", report.Success, newUserData))
			s.put(-time.Millisecond, reportOf("i-failed-before", report.Failure, newUserData))
			s.put(30*time.Second, reportOf("i-old-fleet", report.Success, "#!/bin/sh\necho old\n"))
			s.put(30*time.Second, reportOf("i-failed-old-fleet", report.Failure, "#!/bin/sh\necho old\n"))
			s.put(30*time.Second, reportOf("i-old-agent", report.Success, ""))
			s.put(10*time.Second, reportOf("i-fast", report.Success, newUserData))
			if ids, err := s.await(bootConfig{From: types.StringValue(from)}); err != nil || !slices.Equal(ids, []string{"i-fast"}) {
				t.Errorf("%s with a clock that is off by %v gave %v, %v", from, skew, ids, err)
			}
		}
	}
}

func TestWaitOutlastsFaultsUntilEnoughSucceed(t *testing.T) {
	s := newReportStores(t, 0)
	s.cloud.Inject(fakeaws.Fault{Kind: fakeaws.Throttle, Service: fakeaws.S3, Times: 1})
	s.put(10*time.Second, reportOf("i-b", report.Success, newUserData))
	defer time.AfterFunc(500*time.Millisecond, func() { s.put(time.Minute, reportOf("i-a", report.Success, newUserData)) }).Stop()
	if ids, err := s.await(bootConfig{Instances: types.Int64Value(2)}); err != nil || !slices.Equal(ids, []string{"i-a", "i-b"}) {
		t.Errorf("got %v, %v", ids, err)
	}
}

func TestFailureOutranksEnoughSuccesses(t *testing.T) {
	s := newReportStores(t, 0)
	s.put(10*time.Second, reportOf("i-good", report.Success, newUserData))
	failed := reportOf("i-bad", report.Failure, newUserData)
	failed.Fail(report.Finding{Rule: "step-failed", Summary: "step migrate exited 1", LogTail: []string{"connecting", "no \x1b[2Jroute"}})
	s.put(20*time.Second, failed)
	s.put(30*time.Second, reportOf("i-worse", report.Failure, newUserData))
	_, err := s.await(bootConfig{})
	expectError(t, err, "The boot of i-bad failed", "step migrate exited 1 [step-failed]", "Last output:\n  connecting\n", "1 other instance failed")
	if strings.Contains(err.Error(), "\x1b") {
		t.Errorf("an escape reaches the terminal: %q", err)
	}
}

func TestFiltersTellFleetsOfOneUserDataApart(t *testing.T) {
	s := newReportStores(t, 0)
	put := func(instance string, verdict report.Verdict, group, image, version string) {
		r := reportOf(instance, verdict, newUserData)
		r.Origin.Group, r.Origin.Image, r.Origin.LaunchTemplateVersion = group, image, version
		s.put(10*time.Second, r)
	}
	put("i-1", report.Success, "web", "ami-new", "2")
	put("i-10", report.Failure, "other", "ami-new", "2")
	put("i-3", report.Success, "web", "ami-old", "2")
	put("i-4", report.Success, "web", "ami-new", "1")
	put("i-5", report.Success, "", "ami-new", "")
	fleet := bootConfig{Group: types.StringValue("web"), Image: types.StringValue("ami-new"), TemplateVersion: types.StringValue("2")}
	for _, c := range []bootConfig{fleet, {Instance: types.StringValue("i-1")}} {
		if ids, err := s.await(c); err != nil || !slices.Equal(ids, []string{"i-1"}) {
			t.Errorf("%v gave %v, %v", c, ids, err)
		}
	}

	s.put(-time.Minute, reportOf("i-6", report.Success, newUserData))
	tooMany := fleet
	tooMany.Instances, tooMany.Timeout = types.Int64Value(2), types.StringValue("2s")
	_, err := s.await(tooMany)
	expectError(t, err, "Too few instances reported within 2s", "1 of 2 instances reported SUCCESS to s3://reports/web", "1 report from before this apply",
		"from another group", "from another image", "from another launch template version", "with no group; set instance_metadata_tags")

	put("i-unplaced", report.Failure, "", "", "")
	_, err = s.await(fleet)
	expectError(t, err, "The boot of i-unplaced failed")
}

func TestManagedNodeCounts(t *testing.T) {
	s := newReportStores(t, 0)
	merged := "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"//\"\n\n--//\nContent-Type: application/node.eks.aws\n\n" +
		"spec:\n  cluster:\n    apiServerEndpoint: https://example.com\n--//\nContent-Type: text/x-shellscript\n\n" + newUserData + "\n--//--\n"
	s.put(10*time.Second, reportOf("i-node", report.Success, merged))
	if ids, err := s.await(bootConfig{}); err != nil || !slices.Equal(ids, []string{"i-node"}) {
		t.Errorf("got %v, %v", ids, err)
	}
}

func TestStoreThatCannotBeReadEndsTheWait(t *testing.T) {
	s := newReportStores(t, 0)
	_, err := s.await(bootConfig{From: types.StringValue("s3://misspelt/web")})
	expectError(t, err, "NoSuchBucket")
	s.keys = s.cloud.CreateUser("guest")
	_, err = s.await(bootConfig{})
	expectError(t, err, "s3:ListBucket")
}

func TestNoInstancesMeansNoCall(t *testing.T) {
	s := newReportStores(t, 0)
	if ids, err := s.await(bootConfig{Instances: types.Int64Value(0)}); err != nil || len(ids) > 0 || len(s.cloud.Calls()) > 0 {
		t.Errorf("got %v and %v, after the calls %v", ids, err, s.cloud.Calls())
	}
}

func TestBootArguments(t *testing.T) {
	later, given := types.StringUnknown(), types.StringValue
	for _, test := range []struct {
		config bootConfig
		want   string
	}{
		{bootConfig{UserData: later, Group: later, Timeout: later, TemplateVersion: later, Instances: types.Int64Unknown()}, ""},
		{bootConfig{UserData: inBase64(newUserData), From: later}, ""},
		{bootConfig{UserData: inBase64(newUserData)}, "The user data names no report store"},
		{bootConfig{UserData: given(newUserData)}, "Invalid user_data_base64"},
		{bootConfig{UserData: given("")}, "Invalid user_data_base64"},
		{bootConfig{UserData: later, From: given("reports")}, "Invalid from"},
		{bootConfig{UserData: later, From: given("s3://reports/i-1.json")}, "Invalid from"},
		{bootConfig{UserData: later, Group: given("")}, "Invalid group"},
		{bootConfig{UserData: later, Timeout: given("15")}, "Invalid timeout"},
		{bootConfig{UserData: later, TemplateVersion: given("$Latest")}, "Invalid launch_template_version"},
		{bootConfig{UserData: later, Instances: types.Int64Value(-1)}, "Invalid instances"},
		{bootConfig{UserData: later, Instances: types.Int64Value(2), Instance: given("i-1")}, "Invalid instances"},
	} {
		var diagnostics tfdiag.Diagnostics
		test.config.wait(&diagnostics)
		var got strings.Builder
		for _, d := range diagnostics {
			got.WriteString(d.Summary())
		}
		if got.String() != test.want {
			t.Errorf("%v gave %q, want %q", test.config, &got, test.want)
		}
	}
}

func TestStoreIsFoundInBuiltUserData(t *testing.T) {
	const inS3, large = "report: {s3: \"s3://reports/web\"}\n", 2 * mime.MaxSize
	long := "parts: [{content: \"#!/bin/sh\\n# " + strings.Repeat("x", large) + "\\n\"}]\n"
	for name, test := range map[string]struct{ spec, want string }{
		"a log group":       {"report: {log_group: boots}", "log group boots"},
		"both":              {`report: {s3: "s3://reports/web", log_group: boots}`, "s3://reports/web"},
		"gzipped":           {inS3 + long, "s3://reports/web"},
		"for EKS":           {inS3 + "target: eks-managed", "s3://reports/web"},
		"with assets":       {inS3 + long + "assets: s3://boot/web", "s3://reports/web"},
		"with a plan in S3": {inS3 + "assets: s3://boot/web\nsteps: [{name: a, run: \"true " + strings.Repeat("x", large) + "\"}]", "s3://reports/web"},
	} {
		built, diagnostics := config{Spec: specOf(test.spec)}.build(t.Context())
		wait := bootConfig{UserData: inBase64(string(built.userData))}.wait(&diagnostics)
		if diagnostics.HasError() || wait.store.String() != test.want {
			t.Errorf("%s gave %v: %.500v", name, wait.store, show(diagnostics))
		}
	}
}
