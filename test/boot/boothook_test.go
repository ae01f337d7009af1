package boot

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

const (
	mirrorPort = 8170
	mirrorURL  = "http://127.0.0.1:8170/liftoff?token=hunter2"
)

func agentBytes(t *testing.T) []byte {
	t.Helper()
	binary, err := os.ReadFile(guesttest.Binary(t))
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

func agentFrom(url string, binary []byte) string {
	return fmt.Sprintf("{url: %q, sha256: %X}", url, sha256.Sum256(binary))
}

// bareGuest has a mirror, a sleep that cuts the boothook's pauses short, and a
// curl that records its command lines.
func bareGuest(mirror http.HandlerFunc) container.Config {
	return container.Config{
		Handlers: map[int]http.Handler{mirrorPort: mirror},
		Files: map[string]container.File{
			"/usr/local/bin/sleep": {Data: []byte("#!/bin/sh\nexec /bin/sleep 0.05\n"), Mode: 0o755},
			"/usr/local/bin/curl":  {Data: []byte("#!/bin/sh\necho \"$*\" >>/srv/curl\nexec /usr/bin/curl \"$@\"\n"), Mode: 0o755},
		},
	}
}

func serving(file []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(file) }
}

// wantBoothookFailure checks the one signal and the recorded cause, and returns that.
func (m machine) wantBoothookFailure(words string) string {
	m.t.Helper()
	m.must(m.WaitCloudInit(guesttest.Context(m.t)))
	m.wantSignal(report.Failure)
	cause := strings.TrimSpace(m.sh("cat " + journal.BoothookFailure(m.Instance().ID())))
	console := m.Console() + m.sh("[ ! -f /dev/console ] || cat /dev/console")
	if !strings.Contains(cause, words) || !strings.Contains(console, "liftoff: FAILURE: "+cause) {
		m.t.Errorf("the cause is %q; want %q, on the console too", cause, words)
	}
	exposed := cause + m.sh("cat /srv/curl /var/log/cloud-init*.log; ls -A /usr/bin")
	for _, secret := range []string{"hunter2", "CFN_V1", "X-Amz-Signature", "Security-Token", "metadata-token:", "\n.liftoff\n"} {
		if strings.Contains(exposed, secret) {
			m.t.Errorf("%q is on a command line, in a log or left behind", secret)
		}
	}
	m.t.Log(cause)
	return cause
}

func TestBoothookSignalsOnceWithNoAgentAndNoRole(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		account := newAccount()
		account.cloud.Inject(fakeaws.Fault{Kind: fakeaws.Reset, Action: "SignalResource", Times: 2})
		spec := fmt.Sprintf("signal: {stack: %q, resource: WebGroup}", account.stack.ID())
		m := launch{noAgent: true, account: account, guest: bareGuest(http.NotFound), userData: buildSpec(t, spec)}.boot(t, image)
		m.wantBoothookFailure("this image has no liftoff agent")
		calls := len(m.cloud.Calls())
		m.restart()
		m.must(m.WaitCloudInit(guesttest.Context(t)))
		if later := m.cloud.Calls()[calls:]; len(later) > 0 {
			t.Errorf("the second boot called %+v", later)
		}
	})
}

func TestBoothookTellsEveryTarget(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		const hook = `it's "$(a)" & é`
		account := newAccount()
		handle := account.stack.NewHandle("Ready")
		m := launch{
			noAgent: true, account: account, guest: bareGuest(http.NotFound),
			instance: fakeaws.InstanceConfig{
				Role: mayDoAll, Group: &fakeaws.Group{Name: "web & asg", Hook: hook},
				// One image finds the tags in IMDS, and the other through the role.
				TagsInMetadata: image.Name == container.Debian12,
			},
			userData: buildSpec(t, fmt.Sprintf("signal: {discover: true, handle: %q, lifecycle_hook: %q, mark_unhealthy: true}\nagent: %s",
				handle.URL(container.Endpoint), hook, agentFrom(mirrorURL, nil))),
		}.boot(t, image)
		cause := m.wantBoothookFailure("cannot download the liftoff agent: curl: (22) The requested URL returned error: 404")
		if got := handle.Messages(); len(got) != 1 || strings.TrimSpace(got[0].Reason) != cause {
			t.Errorf("the handle got %+v", got)
		}
		if state := m.Instance().Lifecycle(); !state.Unhealthy || fmt.Sprint(state.Results) != "[ABANDON]" {
			t.Errorf("the instance is %+v", state)
		}
	})
}

func TestBoothookRefusesABadAgent(t *testing.T) {
	image := onOne(t)
	foreign := []byte("\x7fELF\x00 for another machine")
	for cause, agent := range map[string]string{
		"has the wrong sha256":           agentFrom(mirrorURL, nil),
		"the liftoff agent cannot start": agentFrom(mirrorURL, foreign),
	} {
		m := launch{noAgent: true, guest: bareGuest(serving(foreign)), userData: buildSpec(t, signalsWeb+"agent: "+agent)}.boot(t, image)
		m.wantBoothookFailure(cause)
	}
}

func TestBoothookDownloadsThroughTheProxyWithRetries(t *testing.T) {
	image, binary := onOne(t), agentBytes(t)
	var requests atomic.Int32
	proxy := func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) < 3 || r.RequestURI != "http://127.0.0.2:1/liftoff" {
			http.Error(w, "", http.StatusBadGateway)
			return
		}
		serving(binary)(w, r)
	}
	m := launch{noAgent: true, guest: bareGuest(proxy), userData: buildSpec(t, signalsWeb+`
proxy: {https: "http://127.0.0.1:8170"}
agent: `+agentFrom("http://127.0.0.2:1/liftoff", binary)+`
parts:
- content: "#cloud-boothook\n#!/bin/sh\n. /etc/liftoff/env\ntest -e /run/liftoff/journal.json && echo $HTTPS_PROXY >/srv/proxy\n"
`)}.boot(t, image)
	m.wantVerdict(report.Success)
	m.wantFile("/srv/proxy", "http://127.0.0.1:8170\n")
}

func TestBoothookDownloadsFromS3(t *testing.T) {
	guesttest.Quick(t)
	onBoth(t, func(t *testing.T, image container.Image) {
		account, binary := newAccount(), agentBytes(t)
		account.cloud.CreateBucket("tools").Put("v1+2/lift off", binary)
		agent := agentFrom("s3://tools/v1+2/lift off", binary)
		m := launch{noAgent: true, account: account, instance: fakeaws.InstanceConfig{Role: mayDoAll}, guest: bareGuest(http.NotFound),
			userData: buildSpec(t, signalsWeb+"agent: {amd64: "+agent+", arm64: "+agent+"}")}.boot(t, image)
		if r := m.wantVerdict(report.Success); len(r.Notes) > 0 {
			t.Error(r.Notes)
		}
		m.sh("! grep WARNING /var/log/cloud-init.log")
	})
}

func TestBoothookDownloadsUnderNoexec(t *testing.T) {
	onBoth(t, func(t *testing.T, image container.Image) {
		binary := agentBytes(t)
		guest := bareGuest(serving(binary))
		guest.NoExec = []string{"/tmp", "/run", "/var"}
		m := launch{noAgent: true, guest: guest,
			userData: buildSpec(t, signalsWeb+"steps: [{name: one, run: echo ran >/srv/a}]\nagent: "+agentFrom(mirrorURL, binary))}.boot(t, image)
		m.wantVerdict(report.Success)
		m.wantFile("/srv/a", "ran\n")
	})
}
