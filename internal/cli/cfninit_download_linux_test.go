package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

func serveText(t *initTrial, text string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }))
	t.Cleanup(server.Close)
	return server.URL + "/file"
}

func withAuthentication(entries, sections string) string {
	return `{"AWS::CloudFormation::Authentication": {` + entries + `}, "AWS::CloudFormation::Init": {"config": {` + sections + `}}}`
}

func TestCFNInitChoosesAuthentication(test *testing.T) {
	t := newInitTrial(test)
	// With a role at hand, an anonymous request shows that it is never a default.
	t.onInstance(&fakeaws.Role{Name: "web"})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, ok := r.BasicAuth(); ok {
			fmt.Fprintf(w, "%s:%s", user, password)
		} else {
			fmt.Fprintf(w, "none%s", r.Header.Get("Authorization"))
		}
	}))
	defer server.Close()
	t.env = append(t.env, "AWS_ENDPOINT_URL_S3="+server.URL)
	host := strings.TrimPrefix(server.URL, "http://")
	for _, c := range []struct{ kind, uris, name, source, want string }{
		{"BASIC", `"` + host + `"`, "", server.URL, "listed:pass"},
		{"basic", `["example.com", "` + host + `"]`, "", server.URL, "listed:pass"},
		{"basic", `"` + host + `"`, "named", server.URL, "named:word"},
		{"basic", `"` + host + `"`, "absent", server.URL, "listed:pass"},
		{"basic", `"` + server.URL + `"`, "", server.URL, "none"},
		{"basic", `"127.0.0.1"`, "", server.URL, "none"},
		{"digest", `"` + host + `"`, "", server.URL, "none"},
		{"basic", `[]`, "", "https://one.s3.amazonaws.com/key", "none"},
		{"basic", `[]`, "role", "https://one.s3.amazonaws.com/key?X-Amz-Signature=presigned", "none"},
	} {
		got := t.apply(withAuthentication(fmt.Sprintf(`"listed": {"type": %q, "username": "listed", "password": "pass", "uris": %s},
			"named": {"type": "basic", "username": "named", "password": "word"}, "role": {"type": "S3", "roleName": "web", "buckets": "one,two"}`, c.kind, c.uris),
			fmt.Sprintf(`"files": {"/who": {"source": %q, "authentication": %q}}`, c.source, c.name)))
		if got.status != 0 || t.read("who") != c.want {
			t.Errorf("%+v gave %+v and %q", c, got, t.read("who"))
		}
	}
}

func TestCFNInitSignsForS3(test *testing.T) {
	t := newInitTrial(test)
	read := fakeaws.Permission{Action: "s3:GetObject", Resource: "*"}
	cloud, _, _ := t.onInstance(&fakeaws.Role{Name: "web", Allow: []fakeaws.Permission{read}})
	user, bucket := cloud.CreateUser("ops", read), cloud.CreateBucket("my.assets")
	bucket.Put("a b=c", []byte("object"))
	bucket.Put("app.tar", []byte(tarOf(t, regular("a", "member"))))
	for _, keys := range []string{
		`"roleName": "web", "buckets": "my.assets"`,
		fmt.Sprintf(`"accessKeyId": %q, "secretKey": %q, "roleName": "unused", "buckets": ["other", "my.assets"]`, user.AccessKeyID, user.SecretAccessKey),
	} {
		got := t.apply(withAuthentication(`"a": {"type": "s3", `+keys+`}`, fmt.Sprintf(`"sources": {"/app": "https://s3.%s.amazonaws.com/my.assets/app.tar"},
			"files": {"/host": {"source": "https://my.assets.s3-%[1]s.amazonaws.com/a%%20b=c"}, "/global": {"source": "https://s3.amazonaws.com/my.assets/a b=c"}}`, cloud.Region())))
		if got.status != 0 {
			t.Fatalf("%s gave %+v", keys, got)
		}
		t.holds("app/a", "member")
		t.holds("host", "object")
		t.holds("global", "object")
	}
}

func TestCFNInitDownloadsFollowTheProxyVariables(test *testing.T) {
	t := newInitTrial(test)
	t.env = append(t.env, "http_proxy="+serveText(t, "proxied"))
	t.succeeds(t.config(`"files": {"/a": {"source": "http://files.invalid/a"}}`))
	t.holds("a", "proxied")
}
