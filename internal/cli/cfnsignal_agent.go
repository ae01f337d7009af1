package cli

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/signal"
)

// agentRoot stands for / in the files by which a script's own signal is made known to the agent.
var agentRoot = "/"

func leaveForAgent(name, text string) {
	// Where no agent runs there is no such folder, and nobody to tell.
	_ = os.WriteFile(filepath.Join(agentRoot, name), []byte(text), 0o600)
}

// tellAgent keeps the agent from calling a boot a SUCCESS that a script has called a FAILURE.
func tellAgent(status signal.Status) {
	if status == signal.Failure {
		leaveForAgent(journal.SentFailure, "")
	}
}

// tellAgentUnsent keeps the agent from leaving the signal to a call that has sent none.
func tellAgentUnsent(program string, cause error) {
	// Scripts try --version to see whether the program is there.
	if unknown, ok := errors.AsType[*pflag.NotExistError](cause); !ok || unknown.GetSpecifiedName() != "version" {
		leaveForAgent(journal.UnsentSignal, program+": "+printable.Line(maskHandles(cause.Error())))
	}
}

// tellAgentIfHeard makes up for an earlier call, if each target has the signal or no longer waits.
func tellAgentIfHeard(sent error) {
	failures := []error{sent}
	if several, ok := sent.(interface{ Unwrap() []error }); ok {
		failures = several.Unwrap()
	}
	if !slices.ContainsFunc(failures, func(err error) bool { return err != nil && !errors.Is(err, signal.ErrNotWaiting) }) {
		_ = os.Remove(filepath.Join(agentRoot, journal.UnsentSignal))
	}
}

// signalAction is action for a command that signals. Once it has tried to, it
// explains itself, so an error that is still to be printed has come before that.
func signalAction(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		err := action(run)(cmd, args)
		if exit, _ := errors.AsType[exitError](err); exit.cause != nil {
			tellAgentUnsent(cmd.CommandPath(), exit.cause)
		}
		return err
	}
}

func signalFlagError(cmd *cobra.Command, err error) error {
	tellAgentUnsent(cmd.CommandPath(), err)
	return err
}
