package cfnhup

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/liftoff/liftoff/internal/format/hupconf"
)

// maxVariable is Linux's limit on one entry of the environment.
const maxVariable = 128<<10 - 1

// action is a hook that is due.
type action struct {
	hupconf.Hook

	trigger     hupconf.Trigger
	before, now value
}

// execute returns when the action's own process has ended, whatever it leaves behind.
// A failure completes a sentence that starts with the hook's name.
func (p *poll) execute(ctx context.Context, a action) (failure, output string) {
	if err := p.host.LeaveService(ctx, "cfn-hup-hook", "A hook of cfn-hup"); err != nil {
		p.log.Warn("The hook will end if cfn-hup's service is stopped: " + err.Error())
	}
	cmd := exec.Command("/bin/sh", "-c", a.Action)
	if a.RunAs != "" {
		cmd = exec.Command("su", a.RunAs, "-c", a.Action)
	}
	cmd.Env = p.environment(a)
	// A script's `kill 0` must not reach the poller.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	own := syscall.Umask(p.Main.Umask)
	defer syscall.Umask(own)
	return p.log.Run(cmd)
}

func (p *poll) environment(a action) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "CFN_OLD_") || strings.HasPrefix(entry, "CFN_NEW_")
	})
	for side, v := range map[string]value{"CFN_OLD_": a.before, "CFN_NEW_": a.now} {
		name := side + string(a.Path.Part)
		switch entry := name + "=" + v.text(); {
		case v == "":
		case len(entry) > maxVariable || strings.ContainsRune(entry, 0):
			p.log.Warn(name + " is left empty, since no variable can hold its value: use cfn-get-metadata")
			env = append(env, name+"=")
		default:
			env = append(env, entry)
		}
	}
	return env
}
