package cli

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/agent"
)

// exitNotEC2 is the status after which the unit does not restart the agent.
const exitNotEC2 = 69

func instanceCommands() []*cobra.Command {
	return []*cobra.Command{newAgentCommand(), newInstallCommand(), newCleanCommand(), newExecCommand(), newBoothookCommand(), newAssetCommand(), newCFNHupCommand(), newVerifyCommand()}
}

func newAgentCommand() *cobra.Command {
	var options agent.Options
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "See this instance's boot through and signal how it ended",
		Long: `This is what liftoff.service runs. It reads the plan from user data, follows
cloud-init to its end or takes its place, runs the plan's steps, and signals once.
A broken boot is a verdict and not an error: see liftoff status.`,
		Example: "  systemctl status liftoff\n  journalctl -u liftoff",
		Args:    cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM, os.Interrupt)
			defer stop()
			options.Logger = agentLogger(cmd.ErrOrStderr())
			err := agent.Run(ctx, options)
			if errors.Is(err, agent.ErrNotEC2) {
				return exitError{status: exitNotEC2, cause: err}
			}
			return err
		}),
	}
	rootFlag(cmd, &options.Root, "keep state and start steps in `DIR` (a trial, not a sandbox)")
	return cmd
}
