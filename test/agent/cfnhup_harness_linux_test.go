package agent

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/liftoff/liftoff/internal/base/wait"
	"github.com/liftoff/liftoff/internal/instance/cfnhup"
	"github.com/liftoff/liftoff/internal/instance/cfnlog"
	"github.com/liftoff/liftoff/internal/instance/proctree"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

const (
	hupState = cfnhup.StateDir + "/data/metadata_db.json"
	// noteChange is an action that writes down both sides of a change.
	noteChange = `echo "${CFN_OLD_METADATA-unset} > ${CFN_NEW_METADATA-unset}" >>$ROOT/ran`
)

// hupTrial is a trial of cfn-hup, whose hooks find the trial's folder in $ROOT.
type hupTrial struct{ *trial }

func newHupTrial(t *testing.T, config fakeaws.InstanceConfig, hooks string) hupTrial {
	t.Helper()
	t.Parallel()
	r := hupTrial{newTrial(t, config)}
	r.env = append(r.env, "ROOT="+r.root)
	r.write("/etc/cfn/cfn-hup.conf", "[main]\nstack=web\n")
	r.write("/etc/cfn/hooks.conf", hooks)
	r.set(`{"app": "one"}`)
	return r
}

// hupWith has one hook, which watches the key app of the resource Web.
func hupWith(t *testing.T, triggers, action string) hupTrial {
	t.Helper()
	return newHupTrial(t, fakeaws.InstanceConfig{}, hookOn("app", triggers, "Resources.Web.Metadata.app", action))
}

func hookOn(name, triggers, path, action string) string {
	return "[" + name + "]\ntriggers=" + triggers + "\npath=" + path + "\naction=" + action + "\n"
}

func (r hupTrial) set(metadata string) { r.stack.SetMetadata("Web", metadata) }

// hup runs cfn-hup, and returns its output and exit status.
func (r hupTrial) hup(args ...string) (string, int) {
	cmd := r.command(append([]string{"cfn-hup"}, args...)...)
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

// poll makes one pass after each change of the metadata, or else just one.
func (r hupTrial) poll(changes ...string) (output string) {
	r.t.Helper()
	for i := range max(len(changes), 1) {
		if i < len(changes) {
			r.set(changes[i])
		}
		out, status := r.hup("--no-daemon")
		if output += out; status != 0 {
			r.t.Fatalf("cfn-hup exits %d: %s", status, out)
		}
	}
	return output
}

func (r hupTrial) wantLog(words ...string) {
	r.t.Helper()
	for _, word := range words {
		if log := r.read(cfnlog.Hup); !strings.Contains(log, word) {
			r.t.Errorf("the log lacks %q:\n%s", word, log)
		}
	}
}

func (r hupTrial) awaitLog(text string, times int) {
	r.t.Helper()
	r.eventually("the log has "+text, func() bool { return strings.Count(r.read(cfnlog.Hup), text) >= times })
}

// daemon starts one, which ends with the test.
func (r hupTrial) daemon() *os.Process {
	r.t.Helper()
	if out, status := r.hup(); status != 0 || out != "" {
		r.t.Fatalf("cfn-hup exits %d: %s", status, out)
	}
	pid, err := strconv.Atoi(strings.TrimSpace(r.read(cfnhup.PIDFile)))
	r.must(err)
	process, err := os.FindProcess(pid)
	r.must(err)
	r.t.Cleanup(func() { r.stop(process) })
	return process
}

func (r hupTrial) stop(daemon *os.Process) {
	r.t.Helper()
	_ = daemon.Signal(syscall.SIGTERM) // It may have ended already.
	// The test's own context has ended by the time of its cleanup.
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	r.must(wait.Poll(ctx, wait.Steady(5*time.Millisecond), func() bool {
		stat, _ := os.ReadFile("/proc/" + strconv.Itoa(daemon.Pid) + "/stat")
		return proctree.LiveFields(stat) == nil
	}))
}

// withProgram lets hooks run cfn-hup in the trial, as $HUP.
func (r hupTrial) withProgram() hupTrial {
	r.env = append(r.env, "HUP="+strings.Join(r.command("cfn-hup").Args, " "))
	return r
}

func (r hupTrial) describes() (calls []fakeaws.Call) {
	for _, call := range r.Calls() {
		if call.Action == fakeaws.DescribeStackResource {
			calls = append(calls, call)
		}
	}
	return calls
}

// under is the command by the name of a link to it.
func (r hupTrial) under(name string, args ...string) *exec.Cmd {
	cmd := r.command(args...)
	cmd.Args[0] = filepath.Join(r.root, name)
	return cmd
}
