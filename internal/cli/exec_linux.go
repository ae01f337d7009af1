package cli

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/supervise"
	"github.com/liftoff/liftoff/signal"
)

func newExecCommand() *cobra.Command {
	var delivery deliveryFlags
	var limit time.Duration
	cmd := &cobra.Command{
		Use:   "exec [flags] [HANDLE-URL] -- COMMAND [ARG...]",
		Short: "Run a command and signal how it ended",
		Long: `Runs the command, passing on its output and any signal, and then signals SUCCESS or
FAILURE as liftoff signal does. A handle gets the last lines of output as the reason,
and a launch hook gets heartbeats while the command runs.

It exits as the command did (124 after --timeout), or 1 if the command succeeded and
the signal was not delivered.`,
		Example: "  liftoff exec --stack web --resource WebGroup --timeout 10m -- /opt/app/install.sh",
		RunE: signalAction(func(cmd *cobra.Command, args []string) error {
			// Parsing stops at the first argument, so flags may still follow a handle.
			for len(args) > 0 && cmd.ArgsLenAtDash() != 0 && isHandle(args[0]) {
				delivery.handles = append(delivery.handles, args[0])
				if err := cmd.Flags().Parse(args[1:]); err != nil {
					return usageErrorf("%w", err)
				}
				args = cmd.Flags().Args()
			}
			if len(args) == 0 {
				return usageErrorf("name a command after --")
			} else if limit < 0 {
				return usageErrorf("--timeout must be a length of time such as 10m")
			}
			courier, err := delivery.courier(cmd)
			if err != nil {
				return err
			}
			return runAndSignal(cmd.Context(), courier, supervise.Command{Args: args, Limit: limit, Stdout: os.Stdout, Stderr: os.Stderr})
		}),
	}
	cmd.SetFlagErrorFunc(signalFlagError)
	cmd.Flags().SetInterspersed(false)
	delivery.register(cmd.Flags(), "signal-timeout")
	cmd.Flags().DurationVar(&limit, "timeout", 0, "end the command and signal FAILURE after this `TIME`")
	return cmd
}

func runAndSignal(ctx context.Context, c *courier, command supervise.Command) error {
	working, stopHeartbeat := context.WithCancel(ctx)
	defer stopHeartbeat()
	if c.hook.Name != "" {
		go func() {
			if err := c.sender.Heartbeat(working, c.hook); err != nil {
				c.cmd.PrintErrln("liftoff: no heartbeat:", printable.Line(err.Error()))
			}
		}()
	}
	ctx, ended := command.Run(ctx)
	stopHeartbeat()

	message := c.message
	message.Status = signal.Success
	if ended.Failure != "" {
		c.cmd.PrintErrln("liftoff:", printable.Line(ended.Failure))
		message.Status, message.Reason = signal.Failure, report.Reason(strings.TrimPrefix(message.Reason+": "+ended.Failure, ": "), ended.Tail)
	}
	err := c.send(ctx, message)
	if ended.Status != 0 {
		return exitWith(ended.Status)
	}
	return err
}

func isHandle(argument string) bool {
	_, err := signal.ParseHandle(argument)
	return err == nil
}
