package cli

import (
	"fmt"
	"io/fs"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/initrecord"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

// initTrial runs cfn-init and cfn-get-metadata, by those names, under a trial root.
type initTrial struct {
	*testing.T

	root, stdin string
	env         []string
}

type helperResult struct {
	status         int
	stdout, stderr string
}

func newInitTrial(t *testing.T) *initTrial {
	t.Helper()
	t.Parallel()
	// Loopback is never proxied, so the proxies keep a download from any other address.
	env := append(fakeaws.Env(deadEndpoint), "PATH="+os.Getenv("PATH"), "http_proxy="+deadEndpoint, "https_proxy="+deadEndpoint)
	return &initTrial{T: t, root: t.TempDir(), env: env}
}

// onInstance puts the trial on an instance of the stack web, whose resource is Server.
func (t *initTrial) onInstance(role *fakeaws.Role) (*fakeaws.Cloud, *fakeaws.Stack, string) {
	cloud := fakeaws.New(fakeaws.Config{})
	stack := cloud.CreateStack(fakeaws.StackConfig{Name: "web", Resources: []fakeaws.Resource{{LogicalID: "Server"}}})
	server := httptest.NewServer(cloud.Launch(fakeaws.InstanceConfig{Stack: stack, Role: role}))
	t.Cleanup(server.Close)
	t.env = append(t.env, fakeaws.Env(server.URL)...)
	return cloud, stack, server.URL
}

func (t *initTrial) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "liftoff", append([]string{"--root", t.root}, args...)...)
	cmd.Args[0], cmd.Env, cmd.Stdin = "/opt/aws/bin/"+program, t.env, strings.NewReader(t.stdin)
	return cmd
}

func (t *initTrial) run(program string, args ...string) helperResult {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := t.command(program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return helperResult{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// initOf is Metadata with the given members under the Init key.
func initOf(members string) string { return `{"AWS::CloudFormation::Init": {` + members + `}}` }

func (t *initTrial) apply(metadata string, args ...string) helperResult {
	t.Helper()
	t.stdin = metadata
	return t.run("cfn-init", append(args, "-")...)
}

// config applies one config with the given sections.
func (t *initTrial) config(sections string, values ...any) helperResult {
	t.Helper()
	if len(values) > 0 {
		sections = fmt.Sprintf(sections, values...)
	}
	return t.apply(initOf(`"config": {` + sections + `}`))
}

// succeeds wants exit status 0, and no output.
func (t *initTrial) succeeds(got helperResult) {
	t.Helper()
	if got != (helperResult{}) {
		t.Fatalf("got %+v, want silent success", got)
	}
}

func (t *initTrial) ends(got helperResult, status int, stderr string) {
	t.Helper()
	if got.status != status || got.stdout != "" || !strings.Contains(got.stderr, stderr) {
		t.Errorf("got %+v, want status %d and %q on standard error", got, status, stderr)
	}
}

func (t *initTrial) path(name string) string { return filepath.Join(t.root, name) }

func (t *initTrial) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t *initTrial) put(name, content string, mode fs.FileMode) {
	t.Helper()
	t.must(os.MkdirAll(filepath.Dir(t.path(name)), 0o755))
	t.must(os.WriteFile(t.path(name), []byte(content), mode))
	t.must(os.Chmod(t.path(name), mode))
}

func (t *initTrial) read(name string) string {
	t.Helper()
	data, err := os.ReadFile(t.path(name))
	t.must(err)
	return string(data)
}

func (t *initTrial) holds(name, want string) {
	t.Helper()
	if got := t.read(name); got != want {
		t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func (t *initTrial) mentions(name string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if got := t.read(name); !strings.Contains(got, want) {
			t.Errorf("%s lacks %q:\n%s", name, want, got)
		}
	}
}

func (t *initTrial) lacks(name string) {
	t.Helper()
	if _, err := os.Lstat(t.path(name)); err == nil {
		t.Errorf("%s exists", name)
	}
}

func (t *initTrial) stat(name string) (stat syscall.Stat_t) {
	t.Helper()
	t.must(syscall.Lstat(t.path(name), &stat))
	return stat
}

func (t *initTrial) hasMode(name string, want uint32) {
	t.Helper()
	if got := t.stat(name).Mode & 0o7777; got != want {
		t.Errorf("%s has mode %o, want %o", name, got, want)
	}
}

func (t *initTrial) hasOwner(name string, uid, gid uint32) {
	t.Helper()
	if got := t.stat(name); got.Uid != uid || got.Gid != gid {
		t.Errorf("%s belongs to %d:%d, want %d:%d", name, got.Uid, got.Gid, uid, gid)
	}
}

// withAccounts gives the trial root the user app, 1234, and the group staff, 2345.
func (t *initTrial) withAccounts() {
	t.Helper()
	if os.Geteuid() != 0 {
		if os.Getenv("CI") == "true" {
			t.Fatal("giving files away needs root")
		}
		t.Skip("giving files away needs root")
	}
	t.put("etc/passwd", "root:x:0:0::/root:/bin/sh\napp:x:1234:1234::/home/app:/bin/sh\n", 0o644)
	t.put("etc/group", "root:x:0:\nstaff:x:2345:\n", 0o644)
}

func (t *initTrial) lastRun() initrecord.Run {
	t.Helper()
	h, err := host.At(t.root)
	t.must(err)
	runs := initrecord.Runs(h)
	if len(runs) == 0 {
		t.Fatal("no run is on record")
	}
	return runs[len(runs)-1]
}
