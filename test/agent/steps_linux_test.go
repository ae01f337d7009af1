package agent

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

func TestStepFailuresAreNamed(t *testing.T) {
	for step, cause := range map[string]string{
		`run: "false; touch went-on"`:            "step a exited with status 1",
		`run: "(exit 4) | cat"`:                  "step a exited with status 4",
		`run: "echo why >&2; exit 3"`:            "status 3; last output: why",
		`run: "sleep 600", timeout: 200ms`:       "step a timed out after 200ms",
		`run: "exit 5", retries: 1`:              "step a exited with status 5, on attempt 2",
		`run: "true", user: nobody-by-this-name`: `step a could not start: there is no user "nobody-by-this-name"`,
	} {
		r := trialOf(t, signalsWeb+"steps: [{name: a, "+step+"}, {name: b, run: echo ran >b}]")
		r.want(report.Failure, cause)
		r.wantFile("b", "")
	}
}

func TestStepIsRetriedAndGetsItsEnvironment(t *testing.T) {
	r := trialOf(t, signalsWeb+`
env: {A: plan, B: plan}
proxy: {https: "http://127.0.0.1:1", no_proxy: [.internal]}
steps:
  - {name: flaky, retries: 5, env: {B: "it's $x"}, run: 'echo "$A $B $https_proxy ${no_proxy##*,}" >>tries; [ $(wc -l <tries) = 2 ]'}
`)
	if status := r.want(report.Success); status.Entry(report.Step, "flaky").Attempts != 2 {
		t.Errorf("got\n%s", status.Text())
	}
	r.wantFile("tries", strings.Repeat("plan it's $x http://127.0.0.1:1 .internal\n", 2))
}

func TestIndependentStepsRunSideBySide(t *testing.T) {
	// Each of left and right ends only once the other has begun.
	r := trialOf(t, signalsWeb+`
steps:
  - {name: left, needs: [first], run: "touch l; until [ -e r ]; do sleep 0.01; done; sleep 0.2; echo left >>order"}
  - {name: right, needs: [first], run: "touch r; until [ -e l ]; do sleep 0.01; done"}
  - {name: first, needs: [], run: "echo first >>order"}
  - {name: last, run: "echo last >>order"}
`)
	r.want(report.Success)
	r.wantFile("order", "first\nleft\nlast\n")
}

func TestFirstFailureStopsTheRest(t *testing.T) {
	r := trialOf(t, signalsWeb+`
steps:
  - {name: slow, run: "trap 'echo stopped >slow' TERM; echo running >slow; sleep 600"}
  - {name: bad, needs: [], run: "until [ -s slow ]; do sleep 0.01; done; exit 2"}
`)
	if status := r.want(report.Failure, "step bad exited with status 2"); status.Entry(report.Step, "slow").State != report.Stopped {
		t.Errorf("got\n%s", status.Text())
	}
	r.awaitFile("slow", "stopped\n")
}

func TestDownloadedStepRunsOnlyWithItsDigest(t *testing.T) {
	const script = "#!/bin/sh\necho downloaded >ran\n"
	var requests atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/missing":
			http.NotFound(w, r)
		case requests.Add(1) == 1:
			w.Header().Set("Content-Length", "1000")
			fmt.Fprint(w, "cut off")
		default:
			fmt.Fprint(w, script)
		}
	}))
	defer server.Close()
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(script)))
	for _, c := range []struct{ url, digest, cause string }{
		{server.URL + "/app.sh?Signature=private", digest, ""},
		{"s3://assets/a b/app.sh", strings.ToUpper(digest), ""},
		{server.URL + "/app.sh", strings.Repeat("0", 64), "was not run: its download has sha256 " + digest},
		{server.URL + "/missing?Signature=private", digest, "/missing?*** (HTTP 404"},
	} {
		r := newTrial(t, withRole("s3:GetObject"))
		r.CreateBucket("assets").Put("a b/app.sh", []byte(script))
		// The CA arrives only while the agent runs, as one from user data does.
		r.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
		r.env = append(r.env, "SSL_CERT_FILE="+filepath.Join(r.root, "bundle.pem"))
		r.given(signalsWeb + fmt.Sprintf("steps: [{name: trust, run: cp ca.pem bundle.pem}, {name: app, url: %q, sha256: %q}]", c.url, c.digest))
		if c.cause == "" {
			r.want(report.Success)
			r.wantFile("ran", "downloaded\n")
		} else {
			r.want(report.Failure, c.cause)
			r.wantFile("ran", "")
		}
		if strings.Contains(r.log.String(), "private") {
			t.Errorf("the log shows the URL's query:\n%s", &r.log)
		}
	}
}

func TestGibibyteOfOutput(t *testing.T) {
	guesttest.Slow(t)
	// $PPID is the step's supervisor, and its parent the agent.
	r := newTrial(t, withRole("ssm:GetParameter"))
	r.PutParameter("/key", "a secret to look for")
	r.given(signalsWeb + `
secrets: {KEY: {ssm: /key}}
steps:
  - name: loud
    secrets: [KEY]
    run: |
      head -c 1G /dev/zero
      awk '/VmHWM/ && $2 > most {most = $2} END {print most}' /proc/$PPID/status /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/status >peak
`).want(report.Success)
	peak, err := strconv.Atoi(strings.TrimSpace(r.read("peak")))
	if t.Logf("the larger of agent and supervisor peaks at %d KiB", peak); err != nil || peak > 40<<10 {
		t.Errorf("that is over 40 MiB (%v)", err)
	}
	logs, _ := filepath.Glob(filepath.Join(r.root, "var/log/liftoff/*"))
	for _, log := range logs {
		if info, err := os.Stat(log); err != nil || len(logs) != 2 || info.Size() > 4<<20 {
			t.Errorf("%s of %q: %v, %v", log, logs, info, err)
		}
	}
}

func TestChecksAreRetriedUntilAllHold(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) < 3 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		http.Redirect(w, r, "http://127.0.0.1:1/", http.StatusFound)
	}))
	defer server.Close()
	trialOf(t, signalsWeb+fmt.Sprintf(`checks: [{http: %q}, {tcp: %q}, {command: "echo >>tries; [ $(wc -l <tries) -ge 4 ]"}]`, server.URL, server.Listener.Addr())).want(report.Success)
	if requests.Load() != 4 {
		t.Errorf("%d requests: the checks did not hold in one round", requests.Load())
	}
}

func TestCheckThatNeverHoldsIsNamed(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	trialOf(t, signalsWeb+fmt.Sprintf("checks: [{http: %q, timeout: 300ms}]", server.URL)).want(report.Failure, server.URL, "404 Not Found")
	trialOf(t, signalsWeb+`checks: [{tcp: "127.0.0.1:1", timeout: 300ms}]`).want(report.Failure, "127.0.0.1:1", "connection refused")
	status := trialOf(t, `
signal: {stack: web, resource: Group, timeout: 3s}
checks: [{command: "echo not yet; false"}]
`).want(report.Failure, "the deadline of 3s passed while check 1 (echo) did not hold: it exited with status 1")
	if !slices.Contains(status.LogTail, "not yet") {
		t.Errorf("the tail is %q", status.LogTail)
	}
}
