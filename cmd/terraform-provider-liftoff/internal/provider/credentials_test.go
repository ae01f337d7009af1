package provider

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/aws/reportstore"
)

// isolateFromAWS leaves no credentials to be found, and sends every call to url. It returns the home folder.
func isolateFromAWS(t *testing.T, url string) string {
	t.Helper()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	home := t.TempDir()
	for name, value := range map[string]string{
		"HOME": home, "USERPROFILE": home, "AWS_CONFIG_FILE": filepath.Join(home, "config"), "AWS_SHARED_CREDENTIALS_FILE": filepath.Join(home, "credentials"),
		"AWS_ENDPOINT_URL": url, "AWS_EC2_METADATA_SERVICE_ENDPOINT": url,
	} {
		t.Setenv(name, value)
	}
	return home
}

// serveSTS gives out keys whose id tells who asked for which role, and with what.
func serveSTS(w http.ResponseWriter, r *http.Request) {
	action := r.FormValue("Action")
	if action == "" {
		http.NotFound(w, r)
		return
	}
	caller := r.FormValue("WebIdentityToken")
	if signer := regexp.MustCompile(`Credential=([^/]+)`).FindStringSubmatch(r.Header.Get("Authorization")); signer != nil {
		caller = signer[1]
	}
	fmt.Fprintf(w, `<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
<SessionToken>t</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials></%[1]sResult></%[1]sResponse>`,
		action, caller+"."+r.FormValue("RoleArn")+r.FormValue("ExternalId")+r.FormValue("Tags.member.1.Value"))
}

func TestCredentialsComeFromWhereTheAWSProviderFindsThem(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(serveSTS))
	defer server.Close()
	home := isolateFromAWS(t, server.URL)
	for name, content := range map[string]string{
		"credentials": "[work]\naws_access_key_id=profile\naws_secret_access_key=s\n",
		"elsewhere":   "[work]\naws_access_key_id=elsewhere\naws_secret_access_key=s\n",
		"token":       "filed",
	} {
		if err := os.WriteFile(filepath.Join(home, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	bucket, _ := reportstore.ParseLocation("s3://reports")
	logs, _ := reportstore.ParseLocation("/boot/web")
	refused := func(settings awsSettings, store reportstore.Location, want string) {
		_, err := settings.reach(t.Context(), store)
		expectError(t, err, want)
	}
	role := func(arn string) roleSession { return roleSession{ARN: &arn} }
	refused(awsSettings{}, bucket, "got no AWS credentials")
	refused(awsSettings{}, logs, "needs a region")
	refused(awsSettings{Profile: new("missing")}, bucket, "missing")
	refused(awsSettings{AccessKey: new("half")}, bucket, "go together")
	refused(awsSettings{WebIdentity: &webIdentity{}}, bucket, "needs role_arn")
	refused(awsSettings{Roles: []assumedRole{{roleSession: roleSession{ARN: new("a"), Duration: new("soon")}}}}, bucket, `invalid duration "soon"`)

	t.Setenv("AWS_ACCESS_KEY_ID", "environment")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "s")
	for want, settings := range map[string]awsSettings{
		"environment": {Profile: new(""), Roles: []assumedRole{{roleSession: role("")}}},
		"profile":     {Profile: new("work")},
		"elsewhere":   {Profile: new("work"), CredentialsFiles: []string{"~/elsewhere"}},
		"block":       {Profile: new("work"), AccessKey: new("block"), SecretKey: new("s")},
		"environment.a-id.b-tag": {Roles: []assumedRole{
			{roleSession: role("a"), ExternalID: new("-id")}, {roleSession: role("b"), Tags: map[string]string{"team": "-tag"}},
		}},
		"given.ci.a": {WebIdentity: &webIdentity{roleSession: role("ci"), Token: new("given")}, Roles: []assumedRole{{roleSession: role("a")}}},
		"filed.ci":   {WebIdentity: &webIdentity{roleSession: role("ci"), TokenFile: new(filepath.Join(home, "token"))}},
	} {
		access, err := settings.reach(t.Context(), bucket)
		if err != nil {
			t.Fatalf("%s: %v", want, err)
		}
		if keys, err := access.Credentials.Retrieve(t.Context()); err != nil || keys.AccessKeyID != want {
			t.Errorf("got the key %q and %v, want %q", keys.AccessKeyID, err, want)
		}
	}

	t.Setenv("AWS_ENDPOINT_URL_S3", server.URL+"/s3")
	settings := awsSettings{Region: new("eu-west-1"), Endpoints: &endpoints{Logs: new(server.URL + "/logs")}}
	for want, store := range map[string]reportstore.Location{"/s3": bucket, "/logs": logs} {
		if access, err := settings.reach(t.Context(), store); err != nil || access.Endpoint != server.URL+want {
			t.Errorf("%s is at %q, with the error %v", store, access.Endpoint, err)
		}
	}
}
