package cli

import (
	"encoding/base64"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

var (
	toGroup   = []string{"--stack", "web", "--resource", "Group"}
	maySignal = fakeaws.Permission{Action: "cloudformation:SignalResource", Resource: "arn:aws:cloudformation:eu-west-1:123456789012:stack/web/*"}
)

func with(base []string, more ...string) []string { return slices.Concat(base, more) }

func TestCFNSignalStatus(t *testing.T) {
	for flags, status := range map[string]string{
		"": "SUCCESS", "-e 0": "SUCCESS", "-e 00": "SUCCESS", "-e 0x0": "SUCCESS", "-s true": "SUCCESS",
		"-e1": "FAILURE", "-e -1": "FAILURE", "-e 010": "FAILURE", "--exit-code=99999999999999999999": "FAILURE",
		"--exit 2": "FAILURE", "--su false": "FAILURE", "-sfalse": "FAILURE", "-e 0 -s false": "FAILURE", "-e 1 -s true": "FAILURE",
		"-e 1 -e 0": "SUCCESS", "-e 1 -r dropped -d dropped": "FAILURE",
	} {
		w := setup{}.start(t)
		if got := w.run("cfn-signal", with(strings.Fields(flags), "--sta=web", "--res", "Group")...); got != (outcome{}) {
			t.Errorf("%s: %+v, want no output and status 0", flags, got)
		}
		w.wantSignal(status)
	}
}

func TestCFNSignalSendsNothingAfterAMistake(t *testing.T) {
	for _, c := range []struct {
		status int
		text   string
		args   []string
	}{
		{2, "Usage:", with(toGroup, "-s", "True")},
		{2, "Usage:", with(toGroup, "-e", "08")},
		{2, "Usage:", with(toGroup, "-e", "")},
		{2, "Usage:", with(toGroup, "-e")},
		{2, "Usage:", with(toGroup, "-u", "http://127.0.0.1:1")},
		{2, "Usage:", with(toGroup, "--re", "ambiguous")},
		{2, "Usage:", with(toGroup, "--timeout", "1m")},
		{1, "Error: cannot specify both", with(toGroup, "http://127.0.0.1:1/handle")},
		{1, "Error: no WaitConditionHandle", []string{"--stack", "web"}},
		{1, "Error: you must specify a stack", []string{"--resource", "Group"}},
		{2, `"http://127.0.0.1:1/handle?***"`, []string{"-e", "http://127.0.0.1:1/handle?X-Amz-Signature=secret"}},
		{2, `"***"`, []string{"-e", base64.StdEncoding.EncodeToString([]byte("http://127.0.0.1:1/handle?X-Amz-Signature=secret"))}},
		{1, "Error: the wait condition handle", []string{"aHR0cHM6Ly9hLmV4YW1wbGU"}},
		{1, "Error: the wait condition handle", []string{"ftp://127.0.0.1/handle"}},
		{1, "Error: the wait condition handle", []string{base64.StdEncoding.EncodeToString([]byte("no URL"))}},
	} {
		// Its tags could name the stack, but cfn-signal never discovers one.
		w := setup{instance: fakeaws.InstanceConfig{TagsInMetadata: true}}.start(t)
		w.run("cfn-signal", c.args...).want(t, c.status, c.text)
		if calls := w.Calls(); len(calls) > 0 {
			t.Errorf("%q made calls: %+v", c.args, calls)
		}
	}
}

func TestHelpTouchesNoNetwork(t *testing.T) {
	w := setup{}.start(t)
	for _, command := range [][]string{{"cfn-signal", "--help"}, {"cfn-signal", "-h"}, {"cfn-signal", "--he"}, {"liftoff", "signal", "--help"}} {
		if got := w.run(command[0], command[1:]...); got.status != 0 || !strings.Contains(got.stdout, "--credential-file") || len(w.Calls()) > 0 {
			t.Errorf("%q: %+v, and calls %v", command, got, w.Calls())
		}
	}
}

func TestCFNSignalReportsRefusalsAsAWSDoes(t *testing.T) {
	w := setup{stack: fakeaws.StackConfig{Status: fakeaws.CreateComplete}}.start(t)
	if got, want := w.run("cfn-signal", toGroup...), (outcome{1, "", "ValidationError: Stack " + w.stack.ID() + " is in CREATE_COMPLETE state and cannot be signaled\n"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}

	w = setup{instance: fakeaws.InstanceConfig{Role: &fakeaws.Role{Name: "node", Allow: []fakeaws.Permission{{Action: "*"}}}}}.start(t)
	w.CreateStack(fakeaws.StackConfig{Name: "other", Resources: []fakeaws.Resource{{LogicalID: "Group"}}})
	w.run("cfn-signal", "--stack", "other", "--resource", "Group").want(t, 1, "AccessDenied: Instance "+w.instance.ID()+" is not allowed")
	w.run("cfn-signal", "--stack", "web", "--resource", "Typo").want(t, 1, "ValidationError: Resource Typo does not exist")
	w.run("cfn-signal", with(toGroup, "--access-key", w.CreateUser("nobody").AccessKeyID, "--secret-key", "wrong")...).want(t, 1, "SignatureDoesNotMatch: ")
	if calls := w.CallsTo(fakeaws.CloudFormation); len(calls) != 3 {
		t.Errorf("a refusal was retried, or fell back on the other scheme: %+v", calls)
	}
}

func TestCFNSignalChoosesItsCredentials(t *testing.T) {
	start := func() (*world, fakeaws.Credentials, string) {
		w := setup{instance: fakeaws.InstanceConfig{Role: &fakeaws.Role{Name: "node", Allow: []fakeaws.Permission{maySignal}}}}.start(t)
		keys, file := w.CreateUser("deployer", maySignal), filepath.Join(t.TempDir(), "keys")
		// As Notepad saves it.
		if err := os.WriteFile(file, []byte("\ufeff\r\nAWSAccessKeyId="+keys.AccessKeyID+"\r\nAWSSecretKey = "+keys.SecretAccessKey+"\r\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		w.env = append(w.env, "AWS_ACCESS_KEY_ID="+keys.AccessKeyID, "AWS_SECRET_ACCESS_KEY="+keys.SecretAccessKey, "AWS_REGION=us-east-1")
		return w, keys, file
	}
	for flags, scheme := range map[string]string{
		"":                                     fakeaws.AuthCFNV1,
		"--access-key KEY --secret-key SECRET": fakeaws.AuthSigV4,
		"--role node --access-key wrong --secret-key wrong": fakeaws.AuthSigV4,
		"-f FILE --role wrong":                              fakeaws.AuthSigV4,
	} {
		w, keys, file := start()
		flags = strings.NewReplacer("KEY", keys.AccessKeyID, "SECRET", keys.SecretAccessKey, "FILE", file).Replace(flags)
		w.run("cfn-signal", with(toGroup, strings.Fields(flags)...)...).want(t, 0)
		if got := w.wantSignal("SUCCESS"); got.Auth != scheme || got.UniqueID != w.instance.ID() {
			t.Errorf("%s: %+v", flags, got)
		}
	}

	w, _, file := start()
	w.run("cfn-signal", with(toGroup, "--role", "other")...).want(t, 1, `no IAM role named "other"`)
	if err := os.Chmod(file, 0o610); err != nil {
		t.Fatal(err)
	}
	w.run("cfn-signal", with(toGroup, "-f", file)...).want(t, 1, "Error: ", "chmod 600")
}

func TestCFNSignalOffAnInstance(t *testing.T) {
	t.Parallel()
	w := setup{stack: fakeaws.StackConfig{Resources: []fakeaws.Resource{{LogicalID: "Group", Count: 2}}}}.start(t)
	w.Inject(fakeaws.Fault{Kind: fakeaws.IMDSDisabled})
	w.env = append(w.env, "AWS_ENDPOINT_URL="+deadEndpoint)
	keys := w.CreateUser("deployer", maySignal)
	args := []string{"--stack", w.stack.ID(), "--resource", "Group", "--url", w.url, "--region", w.Region(), "--access-key", keys.AccessKeyID, "--secret-key", keys.SecretAccessKey}
	w.run("cfn-signal", args...).want(t, 0)
	w.run("cfn-signal", with(args, "-i", strings.Repeat("x", 65))...).want(t, 1, "ValidationError")
	w.run("cfn-signal", with(args, "-i", "한글 & more")...).want(t, 0)
	host, _ := os.Hostname()
	if got := w.stack.Signals(); len(got) != 2 || !strings.HasPrefix(got[0].UniqueID, host) || got[1].UniqueID != "한글 & more" {
		t.Errorf("got %+v", got)
	}
	w.run("cfn-signal", toGroup...).want(t, 1, "IMDS is turned off")
}

func TestCFNSignalToAHandle(t *testing.T) {
	w := setup{}.start(t)
	handle := w.stack.NewHandle("Group")
	plain := handle.URL(w.url)
	// Flags may follow the URL, and further arguments are ignored.
	if got := w.run("cfn-signal", plain, "ignored", "-d", "a<b", "-i", "first"); got != (outcome{stdout: "CloudFormation signaled successfully with SUCCESS.\n"}) {
		t.Errorf("got %+v", got)
	}
	if got := w.run("cfn-signal", "-e", "1", base64.StdEncoding.EncodeToString([]byte(plain))); got != (outcome{stdout: "CloudFormation signaled successfully with FAILURE.\n"}) {
		t.Errorf("got %+v", got)
	}
	got := handle.Messages()
	if len(got) != 2 || got[0].Data != "a<b" || got[0].Reason != "" || got[0].UniqueID != "first" ||
		got[1].Reason != "Configuration failed." || got[1].UniqueID != w.instance.ID() {
		t.Errorf("got %+v", got)
	}

	handle.Expire()
	refused := w.run("cfn-signal", plain)
	refused.want(t, 1, "Error signaling CloudFormation: ", "expired")
	if strings.Contains(refused.stderr, "X-Amz") {
		t.Errorf("the URL shows: %s", refused.stderr)
	}
}

func TestProxyCarriesAllButIMDS(t *testing.T) {
	for name, configure := range map[string]func(w *world, proxy string) []string{
		"flag":     func(_ *world, proxy string) []string { return []string{"--http-proxy", proxy} },
		"variable": func(w *world, proxy string) []string { w.env = append(w.env, "http_proxy=http://"+proxy); return nil },
	} {
		w := setup{}.start(t)
		var seen []string
		proxy := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			seen = append(seen, r.URL.Host+" "+r.Header.Get("Proxy-Authorization"))
			w.instance.ServeHTTP(rw, r)
		}))
		// Go's own rule exempts loopback addresses from a proxy, but not this name for them.
		metadata, _ := url.Parse(w.url)
		w.env = append(w.env, "AWS_EC2_METADATA_SERVICE_ENDPOINT=http://LOCALHOST:"+metadata.Port(), "AWS_ENDPOINT_URL=http://cloudformation.invalid")
		flags := configure(w, "user:pass@"+proxy.Listener.Addr().String())
		w.run("cfn-signal", with(toGroup, flags...)...).want(t, 0)
		proxy.Close()
		if w.wantSignal("SUCCESS"); !slices.Equal(seen, []string{"cloudformation.invalid Basic dXNlcjpwYXNz"}) {
			t.Errorf("%s: the proxy saw %q", name, seen)
		}
	}
}

func TestHTTPSProxyIsAskedToConnect(t *testing.T) {
	w := setup{}.start(t)
	asked := make(chan string, 100)
	proxy := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		asked <- r.Method + " " + r.Host
		rw.WriteHeader(http.StatusForbidden)
	}))
	defer proxy.Close()
	w.run("liftoff", with([]string{"signal", "--timeout", "2s", "--url", "https://cloudformation.invalid", "--https-proxy", proxy.URL}, toGroup...)...).want(t, 1, "cloudformation.invalid")
	if len(asked) == 0 || <-asked != "CONNECT cloudformation.invalid:443" {
		t.Error("the proxy was not asked to connect")
	}
}

func TestCFNSignalRetriesAsAWSDoes(t *testing.T) {
	type retryCase struct {
		fault         fakeaws.Fault
		calls, status int
	}
	api, handle := fakeaws.CloudFormation, fakeaws.WaitHandle
	inTurn(t, map[string]retryCase{
		"throttling has no limit": {fakeaws.Fault{Service: api, Kind: fakeaws.Throttle, Times: 5}, 6, 0},
		"503 has no limit":        {fakeaws.Fault{Service: api, Kind: fakeaws.ServerError, Status: 503, Times: 5}, 6, 0},
		"500":                     {fakeaws.Fault{Service: api, Kind: fakeaws.ServerError}, 5, 1},
		"reset":                   {fakeaws.Fault{Service: api, Kind: fakeaws.Reset}, 5, 1},
		"handle 503 has no limit": {fakeaws.Fault{Service: handle, Kind: fakeaws.ServerError, Status: 503, Times: 5}, 6, 0},
		"handle 500":              {fakeaws.Fault{Service: handle, Kind: fakeaws.ServerError}, 5, 1},
		"handle reset":            {fakeaws.Fault{Service: handle, Kind: fakeaws.Reset}, 5, 1},
		"handle 404":              {fakeaws.Fault{Service: handle, Kind: fakeaws.ServerError, Status: 404}, 5, 1},
		"handle 408":              {fakeaws.Fault{Service: handle, Kind: fakeaws.ServerError, Status: 408}, 5, 1},
		"handle 400":              {fakeaws.Fault{Service: handle, Kind: fakeaws.ServerError, Status: 400}, 1, 1},
	}, func(t *testing.T, c retryCase) {
		w := setup{}.start(t)
		w.Inject(c.fault)
		args := toGroup
		if c.fault.Service == handle {
			args = []string{w.stack.NewHandle("Group").URL(w.url)}
		}
		w.runSkippingPauses("cfn-signal", args...).want(t, c.status)
		if calls := len(w.CallsTo(c.fault.Service)); calls != c.calls {
			t.Errorf("%d calls, want %d", calls, c.calls)
		}
	})
}

func TestOddAnswersAreRetriedAsAWSDoes(t *testing.T) {
	type oddCase struct {
		program, body string
		tls           bool
		connections   int32
	}
	refusal := func(code string) string { return `{"Error":{"Type":"Sender","Code":"` + code + `","Message":"m"}}` }
	inTurn(t, map[string]oddCase{
		"unknown key has no limit":       {"cfn-signal", refusal("InvalidAccessKeyId"), false, 6},
		"unknown token has no limit":     {"cfn-signal", refusal("InvalidClientTokenId"), false, 6},
		"unparsable body":                {"cfn-signal", "<html>", false, 5},
		"untrusted certificate":          {"cfn-signal", "", true, 5},
		"liftoff stops at a certificate": {"liftoff signal", "", true, 1},
	}, func(t *testing.T, c oddCase) {
		var connections atomic.Int32
		api := httptest.NewUnstartedServer(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) {
			if connections.Load() < 6 {
				http.Error(rw, c.body, http.StatusBadRequest)
			}
		}))
		api.Config.ErrorLog = log.New(io.Discard, "", 0)
		api.Config.ConnState = func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				connections.Add(1)
			}
		}
		map[bool]func(){false: api.Start, true: api.StartTLS}[c.tls]()
		defer api.Close()
		command := with(strings.Fields(c.program), with(toGroup, "--url", api.URL)...)
		got := setup{}.start(t).runSkippingPauses(command[0], command[1:]...)
		if connections.Load() != c.connections || (got.status == 0) != (c.connections == 6) {
			t.Errorf("%d connections, then %+v", connections.Load(), got)
		}
	})
}

func TestCFNSignalWaitsForIMDSAndForASlowAnswer(t *testing.T) {
	guesttest.Slow(t) // The answer really takes longer than liftoff's own limit on an attempt.
	t.Parallel()
	w := setup{}.start(t)
	w.Inject(fakeaws.Fault{Kind: fakeaws.IMDSDown, Times: 5})
	w.Inject(fakeaws.Fault{Kind: fakeaws.Delay, Service: fakeaws.CloudFormation, Delay: 17 * time.Second})
	w.run("cfn-signal", toGroup...).want(t, 0)
	if calls := w.CallsTo(fakeaws.CloudFormation); len(calls) != 1 {
		t.Errorf("calls: %+v", calls)
	}
}

func FuzzParseCredentials(f *testing.F) {
	f.Add([]byte("AWSAccessKeyId=a\r\nAWSSecretKey=b=c\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if access, secret := parseCredentials(data); strings.Contains(access+secret, "\n") {
			t.Errorf("a key spans lines: %q %q", access, secret)
		}
	})
}
