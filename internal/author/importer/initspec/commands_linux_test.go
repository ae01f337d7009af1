package initspec_test

import (
	"os"
	"os/exec"
	"testing"
)

// Each step runs as the agent would run it, and must end as cfn-init's command does.
func TestCommandsMeanTheSame(t *testing.T) {
	t.Parallel()
	const value = `a "b" 'c' $d \e *`
	for _, c := range []struct {
		command, output string
		fails           bool
	}{
		{command: `command: "false; printf after"`, output: "after"},
		{command: `command: "false | true"`},
		{command: `command: exit 3`, fails: true},
		{command: `command: exit 3, ignoreErrors: true`},
		{command: `command: "false # why", ignoreErrors: true`},
		{command: `command: "set -e; false; printf after", ignoreErrors: true`},
		{command: `command: "", ignoreErrors: true`},
		{command: `command: printf ran, test: "false"`},
		{command: `command: printf ran, test: exit 0`, output: "ran"},
		{command: `command: printf ran, test: "set -e; false; true"`},
		{command: `command: pwd, test: cd /usr, cwd: /etc`, output: "/etc\n"},
		{command: `command: pwd, cwd: "~/bin"`, output: "/usr/bin\n"},
		{command: `command: printf ran, cwd: /no/such, ignoreErrors: true`, fails: true},
		{command: `command: [echo, "a\\nb", "$HOME", "", !Ref Stage]`, output: `a\nb $HOME  ` + value + "\n"},
		{command: `command: 'printf %s "$A$B"', env: {A: "'$x ", B: !Sub "$(${Stage})"}`, output: "'$x $(" + value + ")"},
		{command: `command: !Sub "printf %s '<${Stage}>'"`, output: "<" + value + ">"},
		{command: `command: !Sub "cat <<'E'\n$x ${Stage}\nE\n", ignoreErrors: true`, output: "$x " + value + "\n"},
	} {
		r := translate("{config: {commands: {a: {" + c.command + "}}}}")
		if r.Kept {
			t.Errorf("%s is kept: %v", c.command, r.Notes)
			continue
		}
		cmd := exec.CommandContext(t.Context(), "sh", "-c", r.Steps[0].Script)
		if r.Steps[0].Run != "" {
			cmd = exec.CommandContext(t.Context(), "bash", "-eo", "pipefail", "-c", r.Steps[0].Run)
		}
		cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "HOME=/usr", "STAGE=" + value}
		if output, err := cmd.Output(); string(output) != c.output || (err != nil) != c.fails {
			t.Errorf("%s gives %q and %v, from\n%s", c.command, output, err, outline(r))
		}
	}
}
