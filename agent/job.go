//go:build linux

package agent

import (
	"fmt"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/install"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/instance/supervise"
)

// strictShell runs inline commands, so that no failure in them goes unnoticed.
var strictShell = []string{"/bin/bash", "-o", "errexit", "-o", "pipefail"}

// unitVariables would let a step's daemons pose as the agent's unit.
var unitVariables = []string{"NOTIFY_SOCKET", "JOURNAL_STREAM", "INVOCATION_ID", "SYSTEMD_EXEC_PID", "MEMORY_PRESSURE_WATCH", "MEMORY_PRESSURE_WRITE", install.PauseVariable}

// jobs prepares the programs of one instance to run, and reads what they have written.
type jobs struct {
	host     host.Host
	instance string
	// secrets are masked in all output.
	secrets map[string]string
}

// job is what steps and command checks have in common. The caller writes its Program.
func (a *agent) job(name, userName string, variables map[string]string) (supervise.Job, error) {
	all := assigned(a.plan.Proxy.Environment())
	maps.Copy(all, texts(a.plan.Env))
	maps.Copy(all, variables)
	return a.jobs.bare(name, userName, all)
}

func assigned(assignments []string) map[string]string {
	variables := map[string]string{}
	for _, assignment := range assignments {
		if name, value, _ := strings.Cut(assignment, "="); !slices.Contains(unitVariables, name) {
			variables[name] = value
		}
	}
	return variables
}

// bare has nothing of the plan in its environment, as a script under cloud-init has not.
func (j jobs) bare(name, userName string, variables map[string]string) (supervise.Job, error) {
	job := supervise.Job{
		Program: j.host.Path(journal.Program(j.instance, name)),
		Dir:     j.host.Root,
		Log:     j.beginLog(name),
		Secrets: slices.Collect(maps.Values(j.secrets)),
	}
	env := map[string]string{"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
	maps.Copy(env, assigned(os.Environ()))
	account, err := user.Current()
	if userName != "" {
		if account, job.User, err = lookUpUser(userName); err != nil {
			return job, err
		}
	}
	if err == nil {
		env["HOME"], env["USER"], env["LOGNAME"] = account.HomeDir, account.Username, account.Username
	}
	env["INSTANCE_ID"] = j.instance
	maps.Copy(env, variables)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		job.Env = append(job.Env, name+"="+env[name])
	}
	return job, os.MkdirAll(filepath.Dir(job.Program), 0o755)
}

func texts(values map[string]plan.Value) map[string]string {
	plain := map[string]string{}
	for name, value := range values {
		plain[name] = value.Text
	}
	return plain
}

func lookUpUser(name string) (*user.User, *syscall.Credential, error) {
	account, err := user.Lookup(name)
	if err != nil {
		if account, _ = user.LookupId(name); account == nil {
			return nil, nil, fmt.Errorf("there is no user %q", name)
		}
	}
	groups, err := account.GroupIds()
	if err != nil {
		return nil, nil, err
	}
	var ids []uint32
	for _, text := range slices.Concat([]string{account.Uid, account.Gid}, groups) {
		id, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return nil, nil, err
		}
		ids = append(ids, uint32(id))
	}
	return account, &syscall.Credential{Uid: ids[0], Gid: ids[1], Groups: ids[2:]}, nil
}

// writeProgram writes in place, because attempts lock the file to keep apart.
func writeProgram(path, text string) error {
	return os.WriteFile(path, []byte(text), 0o600)
}

func (j jobs) logOf(name string) string { return j.host.Path(journal.LogDir + "/" + name + ".log") }

// beginLog returns the path of a log, from which it has set aside what an earlier
// boot or the image's builder left there.
func (j jobs) beginLog(name string) string {
	if begun := journal.RunDir + "/logs/" + name; !j.host.Exists(begun) {
		supervise.SetAside(j.logOf(name))
		_ = j.host.WriteFile(begun, nil, 0o600) // Without it, only more is set aside.
	}
	return j.logOf(name)
}

func (j jobs) tail(name string) []string {
	lines := supervise.Tail(j.logOf(name))
	for i, line := range lines {
		lines[i] = j.mask(line)
	}
	return lines
}

func (j jobs) mask(text string) string {
	return redact.Values(text, slices.Collect(maps.Values(j.secrets)))
}
