package agent

import (
	"bytes"
	"encoding/json"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/liftoff/liftoff/compose"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

const signalsWeb = "signal: {stack: web, resource: Group, timeout: 2m}\n"

// trial is an instance of the stack "web" whose disk is a temporary folder.
type trial struct {
	*fakeaws.Cloud
	t         *testing.T
	stack     *fakeaws.Stack
	instance  *fakeaws.Instance
	root, url string
	env       []string
	log       bytes.Buffer
}

func newTrial(t *testing.T, config fakeaws.InstanceConfig) *trial {
	t.Helper()
	r := &trial{Cloud: fakeaws.New(fakeaws.Config{}), t: t, root: t.TempDir()}
	r.stack = r.CreateStack(fakeaws.StackConfig{Name: "web", Resources: []fakeaws.Resource{{LogicalID: "Group"}}})
	config.Stack = r.stack
	r.instance = r.Launch(config)
	server := httptest.NewServer(r.instance)
	t.Cleanup(server.Close)
	r.url, r.env = server.URL, append(fakeaws.Env(server.URL), "PATH=/usr/bin:/bin")
	return r
}

func withRole(actions ...string) fakeaws.InstanceConfig {
	role := &fakeaws.Role{Name: "node"}
	for _, action := range actions {
		role.Allow = append(role.Allow, fakeaws.Permission{Action: action})
	}
	return fakeaws.InstanceConfig{Role: role}
}

// given builds a spec, without its version line, as the instance's user data.
func (r *trial) given(spec string) *trial {
	r.t.Helper()
	userData, findings := compose.Spec(compose.File{Name: "spec.yaml", Data: []byte("version: 1\n" + spec)}, fstest.MapFS{}, compose.Options{})
	r.must(findings.Err())
	r.instance.SetUserData(userData)
	return r
}

func trialOf(t *testing.T, spec string) *trial {
	t.Helper()
	return newTrial(t, fakeaws.InstanceConfig{}).given(spec)
}

func (r *trial) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatalf("%v\n%s", err, &r.log)
	}
}

func (r *trial) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(guesttest.Context(r.t), guesttest.Binary(r.t), append(args, "--root", r.root)...)
	cmd.Env = r.env
	return cmd
}

func (r *trial) start() *exec.Cmd {
	r.t.Helper()
	agent := r.command("agent")
	agent.Stderr = &r.log
	r.must(agent.Start())
	return agent
}

// run lets the agent run to its end.
func (r *trial) run() report.Report {
	r.t.Helper()
	r.must(r.start().Wait())
	return r.status()
}

func kill(agent *exec.Cmd) {
	// It may have ended already.
	_ = agent.Process.Kill()
	_ = agent.Wait()
}

// reboot forgets what a reboot forgets.
func (r *trial) reboot() { r.must(os.RemoveAll(filepath.Join(r.root, "run"))) }

func (r *trial) status() (status report.Report) {
	r.t.Helper()
	// The exit status repeats the verdict.
	out, _ := r.command("status", "--json").Output()
	r.must(json.Unmarshal(out, &status))
	return status
}

// want runs the agent, and checks the one signal and that the cause has each of the words.
func (r *trial) want(verdict report.Verdict, words ...string) report.Report {
	r.t.Helper()
	status := r.run()
	if signals := r.stack.Signals(); status.Verdict != verdict || len(signals) != 1 || signals[0].Status != string(verdict) {
		r.t.Errorf("want one %s, but the stack got %+v after\n%s", verdict, signals, status.Text())
	}
	for _, word := range words {
		if !strings.Contains(status.Cause, word) {
			r.t.Errorf("the cause lacks %q:\n%s", word, status.Text())
		}
	}
	return status
}

func (r *trial) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.root, name))
	return string(data)
}

func (r *trial) write(name, text string) {
	r.t.Helper()
	r.must(os.MkdirAll(filepath.Dir(filepath.Join(r.root, name)), 0o755))
	r.must(os.WriteFile(filepath.Join(r.root, name), []byte(text), 0o600))
}

func (r *trial) wantFile(name, text string) {
	r.t.Helper()
	if got := r.read(name); got != text {
		r.t.Errorf("%s has %q, want %q", name, got, text)
	}
}

func (r *trial) eventually(what string, holds func() bool) {
	r.t.Helper()
	for ctx := guesttest.Context(r.t); !holds(); time.Sleep(5 * time.Millisecond) {
		if ctx.Err() != nil {
			r.t.Fatal("never happened: ", what)
		}
	}
}

func (r *trial) awaitFile(name, text string) {
	r.t.Helper()
	r.eventually(name+" has "+text, func() bool { return r.read(name) == text })
}
