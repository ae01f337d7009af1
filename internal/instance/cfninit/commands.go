//go:build linux

package cfninit

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/shell"
	"github.com/liftoff/liftoff/internal/instance/initrecord"
)

// defaultPath is where a program is looked for when the environment has no PATH.
const defaultPath = "/bin:/usr/bin"

// commandError is a command's own failure. Its text quotes neither the command nor its output.
type commandError struct{ ending, output string }

func (e commandError) Error() string { return e.ending }

func (r *run) runCommand(command initmeta.Command) (_ initrecord.Outcome, err error) {
	if command.Defaults != nil {
		if command, err = r.withDefaults(command); err != nil {
			return 0, err
		}
	}
	dir, err := r.workingDirectory(command.Cwd)
	if err != nil {
		return 0, err
	}
	if command.Test != nil {
		if err := r.execute("Test for command "+command.Name, newProcess(command.Test.Args(), command.Env, dir)); err != nil {
			r.Log.Info(fmt.Sprintf("Command %s is skipped, as its test %v", command.Name, err))
			return initrecord.Skipped, nil
		}
	}
	err = r.execute("Command "+command.Name, newProcess(argsOf(command), command.Env, dir))
	switch {
	case err == nil:
		r.Log.Info("Command " + command.Name + " succeeded")
	case command.IgnoreErrors:
		r.Log.Info(fmt.Sprintf("Command %s %v; it has ignoreErrors, so the build goes on", command.Name, err))
		return initrecord.Ignored, nil
	}
	return initrecord.Ran, err
}

// argsOf puts text after su's -c unquoted, since templates that use runas quote it themselves.
func argsOf(command initmeta.Command) []string {
	switch {
	case command.RunAs == "":
		return command.Run.Args()
	case command.Run.Argv == nil:
		return (&initmeta.Program{Script: "su " + shell.Quote(command.RunAs) + " -c " + command.Run.Script}).Args()
	}
	return []string{"su", command.RunAs, "-c", shell.Quote(command.Run.Argv...)}
}

func (r *run) withDefaults(command initmeta.Command) (initmeta.Command, error) {
	dir, _ := r.workingDirectory("")
	process, stderr := newProcess(command.Defaults.Args(), nil, dir), r.CommandLog.Lines()
	defer stderr.Close()
	process.Stderr, process.WaitDelay = stderr, time.Second
	output, err := process.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return command, fmt.Errorf("has defaults that failed: %w", err)
	}
	command, findings := command.WithDefaults(output)
	r.hide(redact.InEnv(command.Env))
	return command, r.judge(findings)
}

// execute logs a process's output as it comes. Its error is a commandError.
func (r *run) execute(title string, process *exec.Cmd) error {
	r.CommandLog.Info(title)
	failure, output := r.CommandLog.Run(process)
	r.CommandLog.Info(title + " " + cmp.Or(failure, "succeeded"))
	if failure == "" {
		return nil
	}
	return commandError{failure, output}
}

// workingDirectory fails for one that is missing, which must not pass for a test that failed.
func (r *run) workingDirectory(cwd string) (string, error) {
	if cwd == "" && r.Host.IsLive() {
		return "", nil
	}
	dir := r.Host.Path(r.absolute(expandHome(cwd)))
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("could not start: its cwd, %s, is not a folder", cwd)
	}
	return dir, nil
}

// expandHome leaves a path alone if it names a user who does not exist.
func expandHome(name string) string {
	first, rest, _ := strings.Cut(name, "/")
	who, tilde := strings.CutPrefix(first, "~")
	if !tilde {
		return name
	}
	if home := os.Getenv("HOME"); who == "" && home != "" {
		return filepath.Join(home, rest)
	}
	account, err := user.Lookup(who)
	if who == "" {
		account, err = user.Current()
	}
	if err != nil {
		return name
	}
	return filepath.Join(account.HomeDir, rest)
}

// newProcess looks for the program on the PATH that it will have, and not on cfn-init's own.
// A nil env is inherited.
func newProcess(args, env []string, dir string) *exec.Cmd {
	process := &exec.Cmd{Path: args[0], Args: args, Env: env, Dir: dir, Stdin: os.Stdin}
	if strings.Contains(args[0], "/") {
		return process
	}
	search := defaultPath
	for _, variable := range process.Environ() {
		if value, found := strings.CutPrefix(variable, "PATH="); found {
			search = value
		}
	}
	for _, folder := range filepath.SplitList(search) {
		if !filepath.IsAbs(folder) {
			folder, _ = filepath.Abs(filepath.Join(dir, folder))
		}
		if found, err := exec.LookPath(filepath.Join(folder, args[0])); err == nil {
			process.Path = found
			return process
		}
	}
	process.Err = exec.ErrNotFound
	return process
}
