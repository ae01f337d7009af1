//go:build linux

package supervise

import (
	"errors"
	"io"
	"io/fs"
	"os/exec"
	"syscall"
)

// Logged runs cmd, and gives log both of its streams as they come. It returns when the
// command ends. A daemon that the command started lives on, and its later output is dropped.
// The Failure completes a sentence that starts with the command.
func Logged(cmd *exec.Cmd, log io.Writer) Ending {
	output, err := relayTo(cmd, log)
	if err != nil {
		return Ending{Status: statusNotExecutable, Failure: notStarted(err).Error()}
	}
	// A command may become another user, and opening /dev/stdout checks the pipe's mode.
	_ = output.streams[0].writer.Chmod(0o622)
	err = cmd.Start()
	output.started()
	if err == nil {
		_ = cmd.Wait() // ProcessState says it all.
	}
	tail := output.finish()
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return Ending{Status: statusNotFound, Failure: "could not start: it, or the program in its #! line, was not found"}
	} else if err != nil {
		return Ending{Status: statusNotExecutable, Failure: notStarted(err).Error()}
	}
	status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus)
	ending := endingOf(status, 0)
	ending.Tail = tail
	return ending
}
