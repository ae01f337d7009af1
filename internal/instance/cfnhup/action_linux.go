package cfnhup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/format/hupconf"
)

const (
	// drainTime is ample to empty a pipe that a background child keeps open.
	drainTime = 250 * time.Millisecond
	// maxVariable is Linux's limit on one entry of the environment.
	maxVariable = 128<<10 - 1
)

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
	reader, writer, err := os.Pipe()
	if err != nil {
		return failureOf(err), ""
	}
	end, drained := &logtail.Buffer{Limit: logtail.Window}, make(chan struct{})
	lines := p.log.Lines()
	masked := redact.NewWriter(io.MultiWriter(end, lines), p.secrets)
	p.readers.Go(func() {
		defer close(drained)
		_, _ = io.Copy(masked, reader)
		_ = errors.Join(masked.Close(), lines.Close(), reader.Close())
	})

	cmd := exec.Command("/bin/sh", "-c", a.Action)
	if a.RunAs != "" {
		cmd = exec.Command("su", a.RunAs, "-c", a.Action)
		// Opening /dev/stdout checks the pipe's mode.
		_ = writer.Chmod(0o622)
	}
	cmd.Env, cmd.Stdout, cmd.Stderr = p.environment(a), writer, writer
	// A script's `kill 0` must not reach the poller.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	own := syscall.Umask(p.Main.Umask)
	err = cmd.Start()
	syscall.Umask(own)
	writer.Close()
	if err == nil {
		err = cmd.Wait()
	}
	select {
	case <-drained:
	case <-time.After(drainTime):
	}
	return failureOf(err), end.String()
}

func failureOf(err error) string {
	exit, ran := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return ""
	case !ran:
		return "could not start: " + err.Error()
	}
	if status, _ := exit.Sys().(syscall.WaitStatus); status.Signaled() {
		return "was killed by " + unix.SignalName(status.Signal())
	}
	return fmt.Sprintf("exited with status %d", exit.ExitCode())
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
