package cli

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/signal"
)

func newSignalCommand() *cobra.Command {
	var (
		exitCode int
		stack    signal.Stack
		region   string
		timeout  time.Duration
	)
	cmd := &cobra.Command{
		Use:     "signal",
		Short:   "Tell CloudFormation how a script ended",
		Example: "  liftoff signal -e $? --stack web --resource WebGroup",
		Args:    cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			if stack.Name == "" || stack.Resource == "" {
				return usageErrorf("give --stack and --resource")
			}
			status := signal.Success
			if exitCode != 0 {
				status = signal.Failure
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
			defer cancel()
			sender := signal.New(signal.Options{Region: region, Logger: newLogger(cmd.ErrOrStderr(), slog.LevelWarn)})
			err := sender.Send(ctx, signal.Signal{Status: status}, stack)
			if errors.Is(err, signal.ErrNotWaiting) {
				return exitError{cause: err}
			}
			return err
		}),
	}
	cmd.Flags().IntVarP(&exitCode, "exit-code", "e", 0, "send FAILURE unless `CODE` is 0")
	cmd.Flags().StringVar(&stack.Name, "stack", "", "the stack's name or ARN")
	cmd.Flags().StringVar(&stack.Resource, "resource", "", "the logical id of the resource that waits")
	cmd.Flags().StringVar(&region, "region", "", "the stack's region (default: the instance's)")
	cmd.Flags().DurationVar(&timeout, "timeout", 5*time.Minute, "give up after this long")
	return cmd
}
