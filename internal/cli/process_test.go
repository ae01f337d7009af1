package cli

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

// world is an instance of the stack "web", whose Group waits for one signal.
type world struct {
	*fakeaws.Cloud
	t        *testing.T
	stack    *fakeaws.Stack
	instance *fakeaws.Instance
	url      string
	env      []string
}

type setup struct {
	stack    fakeaws.StackConfig
	instance fakeaws.InstanceConfig
}

func (s setup) start(t *testing.T) *world {
	t.Helper()
	w := &world{Cloud: fakeaws.New(fakeaws.Config{}), t: t}
	if s.stack.Name = "web"; s.stack.Resources == nil {
		s.stack.Resources = []fakeaws.Resource{{LogicalID: "Group"}}
	}
	w.stack = w.CreateStack(s.stack)
	if s.instance.Stack == nil {
		s.instance.Stack = w.stack
	}
	w.instance = w.Launch(s.instance)
	server := httptest.NewServer(w.instance)
	server.Config.SetKeepAlivesEnabled(false) // An idle connection would stop runSkippingPauses's clock.
	t.Cleanup(server.Close)
	w.url = server.URL
	w.env = append(fakeaws.Env(server.URL), "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(), "GOCOVERDIR="+os.Getenv("GOCOVERDIR"))
	return w
}

type outcome struct {
	status         int
	stdout, stderr string
}

// command is one of the programs that TestMain puts on the PATH.
func (w *world) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.t.Context(), name, args...)
	cmd.Env = w.env
	return cmd
}

func (w *world) run(name string, args ...string) outcome {
	w.t.Helper()
	var stdout, stderr strings.Builder
	cmd := w.command(name, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		w.t.Fatal(err)
	}
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// want checks the exit status, and that standard error has each of the texts.
func (o outcome) want(t *testing.T, status int, texts ...string) {
	t.Helper()
	if o.status != status {
		t.Errorf("exit status %d, want %d\n%s", o.status, status, o.stderr)
	}
	for _, text := range texts {
		if !strings.Contains(o.stderr, text) {
			t.Errorf("standard error lacks %q:\n%s", text, o.stderr)
		}
	}
}

// wantSignal checks that the stack has accepted exactly one signal, and returns it.
func (w *world) wantSignal(status string) fakeaws.Signal {
	w.t.Helper()
	var accepted []fakeaws.Signal
	for _, signal := range w.stack.Signals() {
		if signal.Refusal == "" {
			accepted = append(accepted, signal)
		}
	}
	if len(accepted) != 1 || accepted[0].Status != status {
		w.t.Fatalf("the stack accepted %+v, want one %s", accepted, status)
	}
	return accepted[0]
}
