package host_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/liftoff/liftoff/internal/instance/host"
)

var live = host.Host{Root: "/"}

func script(text string, args ...string) host.Tool {
	return host.Tool{Args: append([]string{"sh", "-c", text, "sh"}, args...)}
}

func TestRunGivesInputAndEnvironment(t *testing.T) {
	t.Setenv("NOTIFY_SOCKET", "unit")
	t.Setenv("LC_ALL", "de_DE.UTF-8")
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	tool := script(`echo "$(cat) $LC_ALL $EXTRA ${NOTIFY_SOCKET-unset} $PWD"; echo warning >&2`)
	tool.Input, tool.Env, tool.Log = []byte("input"), []string{"EXTRA=extra"}, log
	const want = "input C extra unset /\n"
	if got, err := live.Run(t.Context(), tool); got != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if logged, _ := os.ReadFile(log.Name()); !strings.Contains(string(logged), want) || !strings.Contains(string(logged), "warning") {
		t.Errorf("the log has %q", logged)
	}
}

func TestRunKeepsTheLinesOfBothStreamsWhole(t *testing.T) {
	for _, status := range []string{"0", "100"} {
		tool := script(`printf Reading...; echo "E: absent" >&2; printf done; exit "$1"`, status)
		tool.WithStderr = true
		if got, err := live.Run(t.Context(), tool); got != "Reading...done\nE: absent\n" || (err == nil) != (status == "0") {
			t.Errorf("with status %s: got %q, %v", status, got, err)
		}
	}
}

func TestRunSaysHowAToolFailed(t *testing.T) {
	for _, c := range []struct {
		host   host.Host
		tool   host.Tool
		text   string
		status int
		output []string
	}{
		{live, script("printf out; printf err >&2; exit 3"), "sh exited with status 3", 3, []string{"out", "err"}},
		{live, script("kill -9 $$"), "sh: signal: killed", -1, nil},
		{live, host.Tool{Args: []string{"no-such-tool"}}, "no-such-tool is not installed", -1, nil},
		{host.Host{Root: t.TempDir()}, script("true"), "sh: unsupported operation", -1, nil},
	} {
		_, err := c.host.Run(t.Context(), c.tool)
		failure, ok := errors.AsType[*host.ToolError](err)
		if !ok || failure.Error() != c.text || failure.Status != c.status || !slices.Equal(failure.Output, c.output) {
			t.Errorf("%v: got %#v (%[2]v)", c.tool.Args, err)
		}
	}
	if !live.Has("sh") || live.Has("no-such-tool") || (host.Host{Root: t.TempDir()}).Has("sh") {
		t.Error("only a live host has tools, and only those installed")
	}
}

func TestRunDoesNotWaitForADaemon(t *testing.T) {
	t.Parallel()
	output, err := live.Run(t.Context(), script("sleep 600 & echo $!"))
	pid, _ := strconv.Atoi(strings.TrimSpace(output))
	if err != nil || pid <= 0 {
		t.Fatalf("got %q, %v", output, err)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Errorf("the daemon did not outlive the tool: %v", err)
	}
}

// cancelling ends a context at a tool's first output.
type cancelling context.CancelFunc

func (c cancelling) Write(p []byte) (int, error) { c(); return len(p), nil }

func TestTheDeadlineEndsAToolAndItsChildren(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		`(trap 'echo ended; exit' TERM; echo ready; for i in $(seq 100); do sleep 0.1; done) & wait`: "ready\nended\n",
		`trap '' TERM; echo ready; exec sleep 600`:                                                   "ready\n",
	} {
		ctx, cancel := context.WithCancel(t.Context())
		tool := script(text)
		tool.Log = cancelling(cancel)
		if got, err := live.Run(ctx, tool); got != want || err == nil {
			t.Errorf("%s: got %q, %v", text, got, err)
		}
	}
}
