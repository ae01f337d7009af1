//go:build linux

package cfninit

import (
	"errors"
	"strings"

	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/instance/cfnlog"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/initrecord"
)

// fail logs and records why the run has ended, and returns that for the caller.
func (r *run) fail(err error) error {
	message, failure := err.Error(), initrecord.Failure{Reason: strings.ReplaceAll(strings.ReplaceAll(err.Error(), "\n  hint:", "; hint:"), "\n", "; ")}
	if step, ok := errors.AsType[stepError](err); ok {
		failure.Entry, failure.Reason = step.entry, step.cause.Error()
	}
	if command, ok := errors.AsType[commandError](err); ok {
		// Scripts and people know this wording.
		message, failure.Output = capitalized(failure.Entry)+" failed", command.output
	} else if tool, ok := errors.AsType[*host.ToolError](err); ok {
		failure.Output = strings.Join(tool.Output, "\n")
	}
	message = redact.Values(message, r.secrets)
	failure.Reason, failure.Output = redact.Values(failure.Reason, r.secrets), redact.Values(failure.Output, r.secrets)
	r.Record.Fail(failure)

	if message != err.Error() && failure.Entry != "" {
		r.Log.Error(err.Error())
	}
	// Anyone may read this log, so it leaves out what looks like a secret too.
	lines := logtail.Lines(failure.Output)
	for i, inBlock := range redact.Blocks(lines) {
		if inBlock || !redact.MayShow(lines[i]) {
			lines[i] = "(a line that is only in " + cfnlog.Commands + ")"
		}
		r.Log.Error("Output: " + lines[i])
	}
	r.Log.Error("Error occurred during build: " + message)
	r.Log.Error("-----------------------BUILD FAILED!------------------------")
	return errors.New(message)
}

// stepError is the failure of one entry of a config, such as "file /etc/motd".
type stepError struct {
	entry string
	cause error
}

func (e stepError) Error() string { return capitalized(e.entry) + ": " + e.cause.Error() }

func (e stepError) Unwrap() error { return e.cause }

func capitalized(entry string) string { return strings.ToUpper(entry[:1]) + entry[1:] }
