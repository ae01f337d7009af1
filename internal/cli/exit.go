package cli

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/base/redact"
)

const (
	exitFailed  = 1
	exitUsage   = 2
	exitPending = 3
)

// exitError ends a command with a chosen status. With no cause it prints
// nothing: the command has already explained itself.
type exitError struct {
	status int
	cause  error
}

func (e exitError) Error() string {
	if e.cause == nil {
		return fmt.Sprintf("exit status %d", e.status)
	}
	return e.cause.Error()
}

func (e exitError) Unwrap() error { return e.cause }

func exitWith(status int) error { return exitError{status: status} }

func usageErrorf(format string, args ...any) error {
	return exitError{status: exitUsage, cause: fmt.Errorf(format, args...)}
}

// action marks a command's own errors as failures, which leaves every other
// error (cobra's, about flags and arguments) to count as a usage error.
func action(run func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		err := run(cmd, args)
		if _, chosen := errors.AsType[exitError](err); err == nil || chosen {
			return err
		}
		return exitError{status: exitFailed, cause: err}
	}
}

func exitStatus(cmd *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	exit, chosen := errors.AsType[exitError](err)
	if !chosen {
		exit = exitError{status: exitUsage, cause: err}
	}
	if exit.cause != nil {
		cmd.PrintErrln("liftoff:", printable.Text(maskHandles(exit.cause.Error())))
		if exit.status == exitUsage {
			cmd.PrintErrf("Run '%s --help' for usage.\n", cmd.CommandPath())
		}
	}
	return exit.status
}

// maskHandles is for errors that quote an argument. With an unset variable,
// `-e $RC "$HANDLE"` makes the handle's URL a bad exit code.
func maskHandles(text string) string {
	const httpInBase64 = `aHR0c[A-Za-z0-9+/=]{16,}`
	return regexp.MustCompile(httpInBase64).ReplaceAllString(redact.URLs(text), redact.Mark)
}
