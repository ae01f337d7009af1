package terraform

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

const repo = "../.."

// tool is terraform or tofu, with the provider's mirror as its only source.
type tool struct{ path, settings string }

// buildMirror returns a CLI configuration that names it.
func buildMirror(t *testing.T) string {
	t.Helper()
	mirror := t.TempDir()
	out, err := exec.CommandContext(t.Context(), "make", "-C", repo, "provider", "MIRROR="+mirror).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return settingsFor(t, mirror)
}

func settingsFor(t *testing.T, mirror string) string {
	t.Helper()
	settings := filepath.Join(t.TempDir(), "mirror.tfrc")
	must(t, os.WriteFile(settings, fmt.Appendf(nil, "provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", mirror), 0o644))
	return settings
}

func findTool(t *testing.T, name string) string {
	t.Helper()
	return findInstalled(t, "terraform/bin/"+name)
}

func findInstalled(t *testing.T, name string) string {
	t.Helper()
	home, _ := os.UserHomeDir()
	path := filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "liftoff", "tools", name)
	if _, err := os.Stat(path); err != nil {
		guesttest.Skip(t, name+" is not installed: run scripts/install-tools.sh with micromamba on the PATH")
	}
	return path
}

// module is an initialised working directory, with an AWS account of its own.
type module struct {
	t         *testing.T
	tool, dir string
	env       []string
	cloud     *fakeaws.Cloud
}

func (tool tool) open(t *testing.T, source string) module {
	t.Helper()
	m := module{t: t, tool: tool.path, dir: t.TempDir(), cloud: fakeaws.New(fakeaws.Config{})}
	must(t, os.CopyFS(m.dir, os.DirFS(source)))
	server := httptest.NewServer(m.cloud.Launch(fakeaws.InstanceConfig{}))
	t.Cleanup(server.Close)
	m.env = append(fakeaws.Env(server.URL), "HOME="+t.TempDir(), "CHECKPOINT_DISABLE=1", "TF_INPUT=0", "TF_CLI_CONFIG_FILE="+tool.settings)
	m.run(0, "init")
	return m
}

func (m module) run(status int, args ...string) string {
	m.t.Helper()
	cmd := exec.CommandContext(m.t.Context(), m.tool, args...)
	cmd.Dir, cmd.Env = m.dir, m.env
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || cmd.ProcessState.ExitCode() != status {
		m.t.Fatalf("%s: want status %d, got %v\n%s", args, status, err, out)
	}
	return string(out)
}

func (m module) read(name string) string {
	m.t.Helper()
	data, err := os.ReadFile(filepath.Join(m.dir, name))
	must(m.t, err)
	return string(data)
}

func (m module) write(name, text string) {
	m.t.Helper()
	must(m.t, os.WriteFile(filepath.Join(m.dir, name), []byte(text), 0o644))
}

// liftoff runs the CLI in the module's folder.
func (m module) liftoff(args ...string) []byte {
	m.t.Helper()
	return m.liftoffExits(0, args...)
}

func (m module) liftoffExits(status int, args ...string) []byte {
	m.t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(m.t.Context(), guesttest.Binary(m.t), args...)
	cmd.Dir, cmd.Env, cmd.Stderr = m.dir, m.env, &stderr
	out, err := cmd.Output()
	if cmd.ProcessState == nil || cmd.ProcessState.ExitCode() != status {
		m.t.Fatalf("liftoff %s: want status %d, got %v\n%s%s", args, status, err, out, &stderr)
	}
	return out
}

type result struct {
	Rendered *string
	Base64   []byte
	SHA256   string
	Size     int
	Notes    []string
}

// results has each liftoff_user_data of the state, by name.
func (m module) results() map[string]result {
	m.t.Helper()
	var state struct {
		Resources []struct {
			Type, Name string
			Instances  []struct{ Attributes result }
		}
	}
	must(m.t, json.Unmarshal([]byte(m.read("terraform.tfstate")), &state))
	results := map[string]result{}
	for _, resource := range state.Resources {
		if resource.Type == "liftoff_user_data" {
			results[resource.Name] = resource.Instances[0].Attributes
		}
	}
	return results
}

type diagnostic struct {
	Severity, Summary, Detail string
	// Snippet has the lines of the configuration at which it points.
	Snippet struct{ Code string }
}

func diagnosticsIn(t *testing.T, log string) (found []diagnostic) {
	t.Helper()
	for line := range strings.Lines(log) {
		var event struct{ Diagnostic *diagnostic }
		must(t, json.Unmarshal([]byte(line), &event))
		if event.Diagnostic != nil {
			found = append(found, *event.Diagnostic)
		}
	}
	return found
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
